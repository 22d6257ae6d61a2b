"""The CI gate: evaluations against a policy, and against a baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from critiqor.errors import CritiqorError
from critiqor.history.checks import Check, PolicyResult, checks_of, gaps_in
from critiqor.history.policy import BASELINE_RULES, Policy
from critiqor.history.regressions import regressions
from critiqor.history.sources import Selection, Subject, by_agent
from critiqor.runs.evaluations import Evaluation, read_evaluations, stale_evaluators

DEFAULT_POLICY = Policy(minimum_trust_score=80, block_high_severity_failures=True)
_UNQUOTED_PROBLEM = (
    "An evaluation is unreadable or has too little evidence. Without --no-content, this says why."
)


def run_gate(
    selections: Sequence[Selection], policy: Policy, baseline: Selection | None, *, content: bool = True
) -> PolicyResult:
    """Without `content`, no check quotes a run."""
    if baseline is None and (rules := [rule for rule in BASELINE_RULES if getattr(policy, rule) is not None]):
        raise CritiqorError(f"{rules[0]} needs something to compare with. Add --baseline.")
    if not content:
        selections = [_without_content(selection) for selection in selections]
        baseline = baseline and _without_content(baseline)
    subjects = [subject for selection in selections for subject in selection.subjects]
    checks = [_unknown("input", problem) for selection in selections for problem in selection.problems]
    for subject in subjects:
        evaluations = _evaluations(subject, content) if policy.required_evaluations else ()
        checks += checks_of(subject.record, policy, evaluations)
    if baseline is not None:
        checks += _against(baseline, subjects, policy)
    return PolicyResult(
        checks or [_unknown("policy", "The policy has no rule. Add one, such as minimum_trust_score.")]
    )


def _unknown(subject: str, reason: str) -> Check:
    return Check(subject, "readable", "cannot_tell", reason)


def _evaluations(subject: Subject, content: bool) -> list[Evaluation]:
    """One that is out of date counts as not judged."""
    if not subject.folder:
        return []
    stored = read_evaluations(subject.folder).evaluations
    stale = stale_evaluators(subject.folder, stored)
    reason = f"The run has changed since it was evaluated. Run `critiqor eval {subject.folder.id}` again."
    return [
        Evaluation(evaluator=found.evaluator, status="not_judged", reason=reason)
        if found.evaluator in stale
        else Evaluation(
            evaluator=found.evaluator, status=found.status, reason=found.reason if content else ""
        )
        for found in stored
    ]


def _against(baseline: Selection, subjects: list[Subject], policy: Policy) -> Iterator[Check]:
    yield from (_unknown("baseline", problem) for problem in baseline.problems)
    checked = {(subject.record.run_id, subject.record.timestamp) for subject in subjects}
    earlier = [s for s in baseline.subjects if (s.record.run_id, s.record.timestamp) not in checked]
    for gap in dict.fromkeys(gap for subject in earlier for gap in gaps_in(subject.record, policy)):
        yield _unknown("baseline", gap)
    now, before = by_agent(subjects), by_agent(earlier)
    if len(now) == len(before) == 1:  # two versions of one agent may go by two names
        before = dict.fromkeys(now, earlier)
    for agent, group in now.items():
        if agent in before:
            yield from regressions(agent, before[agent], group, policy)
        else:
            reason = f"The baseline has no evaluation of {agent}."
            yield Check(agent, "maximum_regression", "cannot_tell", reason)
    for agent in before.keys() - now.keys() if policy.compares_cases else ():
        reason = f"No case of {agent} ran. Run them, or pick one agent with --agent-id."
        yield Check(agent, "same_cases", "cannot_tell", reason)


def _without_content(selection: Selection) -> Selection:
    def bare(subject: Subject) -> Subject:
        record = subject.record
        causes = record.failure_causes and [replace(cause, description="") for cause in record.failure_causes]
        caveat = "" if record.gaps else record.caveat  # that of a gap may quote the run
        return replace(subject, record=replace(record, failure_causes=causes, caveat=caveat))

    problems = [_UNQUOTED_PROBLEM] if selection.problems else []
    return replace(selection, subjects=[bare(subject) for subject in selection.subjects], problems=problems)
