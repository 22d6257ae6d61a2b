"""The CI gate: evaluations against a policy, and against a baseline."""

from collections.abc import Iterator, Sequence
from math import sqrt
from statistics import fmean, stdev

from critiqor.errors import CritiqorError
from critiqor.history.checks import Check, PolicyResult, checks_of
from critiqor.history.policy import Policy
from critiqor.history.sources import Selection, Subject, by_agent
from critiqor.runs.evaluations import read_evaluations
from critiqor.wording import counted

DEFAULT_POLICY = Policy(minimum_trust_score=80, block_high_severity_failures=True)
DEFAULT_REGRESSION = 5.0
FEWEST_FOR_NOISE = 3
MOST_NOISE = 15.0
"""Or one bad run in the baseline would excuse any drop."""


def run_gate(selections: Sequence[Selection], policy: Policy, baseline: Selection | None) -> PolicyResult:
    if baseline is None and policy.maximum_regression is not None:
        raise CritiqorError("maximum_regression needs something to compare with. Add --baseline.")
    subjects = [subject for selection in selections for subject in selection.subjects]
    checks = [_unknown("input", problem) for selection in selections for problem in selection.problems]
    for subject in subjects:
        folder = subject.folder if policy.required_evaluations else None
        checks += checks_of(subject.record, policy, read_evaluations(folder).evaluations if folder else ())
    if baseline is not None:
        checks += [_unknown("baseline", problem) for problem in baseline.problems]
        checked = {(subject.record.run_id, subject.record.timestamp) for subject in subjects}
        earlier = [s for s in baseline.subjects if (s.record.run_id, s.record.timestamp) not in checked]
        checks += _regressions(subjects, earlier, policy.maximum_regression)
    return PolicyResult(
        checks or [_unknown("policy", "The policy has no rule. Add one, such as minimum_trust_score.")]
    )


def _unknown(subject: str, reason: str) -> Check:
    return Check(subject, "readable", "cannot_tell", reason)


def _regressions(subjects: list[Subject], baseline: list[Subject], given: float | None) -> Iterator[Check]:
    allowed = DEFAULT_REGRESSION if given is None else given
    now, before = by_agent(subjects), by_agent(baseline)
    if len(now) == len(before) == 1:  # two versions of one agent may go by two names
        before = dict.fromkeys(now, baseline)
    for agent, group in now.items():
        if agent not in before:
            yield Check(
                agent, "maximum_regression", "cannot_tell", f"The baseline has no evaluation of {agent}."
            )
            continue
        old, new = ([subject.record.trust_score for subject in side] for side in (before[agent], group))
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
        yield Check(agent, "maximum_regression", "fail" if worse else "pass", reason)
