"""The gate's rules that compare one agent's evaluations with its baseline."""

from collections.abc import Iterator
from math import sqrt
from statistics import fmean, stdev

from critiqor.errors import CritiqorError
from critiqor.history.checks import Check, Verdict
from critiqor.history.policy import Policy
from critiqor.history.sources import Subject
from critiqor.history.versions import VersionComparison, compare_versions, some_of
from critiqor.wording import counted, dollars

DEFAULT_REGRESSION = 5.0
FEWEST_FOR_NOISE = 3
MOST_NOISE = 15.0
"""Or one bad run in the baseline would excuse any drop."""


def regressions(agent: str, before: list[Subject], after: list[Subject], policy: Policy) -> Iterator[Check]:
    comparison = None
    if policy.compares_cases or len(after) > 1:
        try:
            comparison = compare_versions(before, after)
        except CritiqorError as error:
            if policy.compares_cases:
                yield Check(agent, "same_cases", "cannot_tell", str(error))
    trust = _mean_trust(before, after, policy.maximum_regression)
    yield Check(agent, "maximum_regression", *trust, _overview(comparison, policy) if comparison else ())
    if not comparison:
        return
    if policy.compares_cases and (missing := comparison.only_before):
        reason = f"The baseline has {counted(len(missing), 'case')} that did not run: {some_of(missing)}."
        yield Check(agent, "same_cases", "cannot_tell", f"{reason} Run them, or drop them from the baseline.")
    if (allowed := policy.maximum_newly_broken) is not None:
        verdict: Verdict = "fail" if len(comparison.broke) > allowed else "pass"
        reason = f"{comparison.headline()} At most {allowed} may break."
        yield Check(agent, "maximum_newly_broken", verdict, reason, tuple(comparison.lines()))
    if (percent := policy.maximum_cost_increase) is not None:
        yield Check(agent, "maximum_cost_increase", *_cost(comparison, percent))


def _overview(comparison: VersionComparison, policy: Policy) -> tuple[str, ...]:
    figures = [
        f"{name.capitalize()}: {old} to {new} ({change}; 95% interval: {interval})."
        for name, old, new, change, interval in comparison.rows()
        if change
    ]
    has_own_check = policy.maximum_newly_broken is not None
    return (*figures, *(() if has_own_check else (comparison.headline(), *comparison.lines())))


def _mean_trust(before: list[Subject], after: list[Subject], given: float | None) -> tuple[Verdict, str]:
    allowed = DEFAULT_REGRESSION if given is None else given
    old, new = ([subject.record.trust_score for subject in side] for side in (before, after))
    drop = fmean(old) - fmean(new)
    # The baseline's spread alone, or an agent that became erratic would excuse itself.
    noise = 2 * stdev(old) * sqrt(1 / len(old) + 1 / len(new)) if len(old) >= FEWEST_FOR_NOISE else 0
    noise = min(noise, MOST_NOISE) if given is None else 0
    limit = f"the baseline's noise of {noise:.1f}" if noise > allowed else f"the allowed {allowed:g}"
    worse = drop > max(allowed, noise)
    reason = (
        f"Mean trust went from {fmean(old):.1f} ({counted(len(old), 'evaluation')}) to {fmean(new):.1f} "
        f"({counted(len(new), 'evaluation')})."
    )
    if drop > 0:
        reason += f" The drop of {drop:.1f} is {'beyond' if worse else 'within'} {limit}."
    return "fail" if worse else "pass", reason


def _cost(comparison: VersionComparison, percent: float) -> tuple[Verdict, str]:
    if not (cost := comparison.cost):
        advice = "Record its tokens and model, and give any unknown model a price in the settings."
        return "cannot_tell", f"At least one run has no cost. {advice}"
    worse = round(cost.after - cost.before * (1 + percent / 100), 9) > 0
    rise = f" ({cost.after / cost.before - 1:+.0%})" if cost.before else ""
    return "fail" if worse else "pass", (
        f"The mean cost of a case went from {dollars(cost.before)} to {dollars(cost.after)}{rise}. "
        f"It may rise by {percent:g}%."
    )
