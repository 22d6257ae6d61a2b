"""One evaluation checked against a policy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from critiqor.errors import CritiqorError
from critiqor.history.policy import BASELINE_RULES, Policy, parse_policy
from critiqor.history.records import Evaluated, as_record, measured
from critiqor.runs.evaluations import Evaluation
from critiqor.sdk.errors import InvalidInput
from critiqor.sdk.record import EvaluationRecord, FailureCause
from critiqor.sdk.values import plain
from critiqor.wording import counted

Verdict = Literal["pass", "fail", "cannot_tell"]


@dataclass(frozen=True)
class Check:
    subject: str
    rule: str
    verdict: Verdict
    reason: str
    details: tuple[str, ...] = ()
    """What lies behind it, such as each cause of a low score."""


@dataclass(frozen=True)
class PolicyResult:
    """True only when it passed."""

    checks: list[Check]

    @property
    def verdict(self) -> Verdict:
        verdicts = {check.verdict for check in self.checks}
        return "fail" if "fail" in verdicts else "pass" if verdicts == {"pass"} else "cannot_tell"

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @property
    def reasons(self) -> list[str]:
        """Why it did not pass."""
        return [check.reason for check in self.checks if check.verdict != "pass"]

    def __bool__(self) -> bool:
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "passed": self.passed, "reasons": self.reasons, **plain(self)}


def check_policy(evaluation: Evaluated, policy_dict: Mapping[str, Any]) -> PolicyResult:
    """An unknown key, an empty policy or a missing score gives `cannot_tell`, which is not a pass."""
    try:
        policy = parse_policy(policy_dict)
        for rule in BASELINE_RULES:
            if getattr(policy, rule) is not None:
                raise InvalidInput(f"{rule} needs a baseline: use `critiqor check --baseline`.")
        checks = list(checks_of(as_record(evaluation), policy))
        if not checks:
            raise InvalidInput("The policy has no rule. Add one, such as minimum_trust_score.")
    except CritiqorError as error:
        checks = [Check("evaluation", "input", "cannot_tell", str(error))]
    return PolicyResult(checks)


def checks_of(
    record: EvaluationRecord, policy: Policy, evaluations: Sequence[Evaluation] = ()
) -> Iterator[Check]:
    subject = record.run_id if record.agent_id == "default" else f"{record.agent_id} {record.run_id}"
    for gap in gaps_in(record, policy):
        yield Check(subject, "whole_evidence", "cannot_tell", gap)
    hallucination = measured(record, "hallucination")
    values = {
        "minimum_trust_score": record.trust_score,
        "maximum_hallucination_risk": None if hallucination is None else 100 - hallucination,
        "minimum_tool_reliability": measured(record, "tool_reliability"),
        "minimum_evaluation_confidence": record.evaluation_confidence,
    }
    for rule, value in values.items():
        if (limit := getattr(policy, rule)) is not None:
            verdict, reason = _against_limit(rule, value, limit)
            is_low = verdict == "fail" and rule == "minimum_trust_score"
            yield Check(subject, rule, verdict, reason, tuple(_deductions(record)) if is_low else ())
    if policy.required_outcome:
        yield Check(subject, "required_outcome", *_has_outcome(record, policy.required_outcome))
    if policy.block_high_severity_failures:
        yield Check(subject, "block_high_severity_failures", *_none_severe(record.failure_causes))
    by_name = {evaluation.evaluator: evaluation for evaluation in evaluations}
    for name in policy.required_evaluations:
        yield Check(subject, f"required_evaluations: {name}", *_evaluated(name, by_name.get(name)))


def gaps_in(record: EvaluationRecord, policy: Policy) -> Iterator[str]:
    yield from record.gaps
    if (lines := record.unreadable_lines) > (policy.allowed_unreadable_lines or 0):
        yield (
            f"{counted(lines, 'line')} of {record.run_id} could not be read. If its log was still being "
            f"written, import it again. To judge it as it is, add --allowed-unreadable-lines {lines}."
        )


def _against_limit(rule: str, value: int | None, limit: float) -> tuple[Verdict, str]:
    bound, _, name = rule.replace("_", " ").partition(" ")
    if value is None:
        return (
            "cannot_tell",
            f"The evidence gives no {name}. Record the agent's tool calls and their results.",
        )
    if value >= limit if bound == "minimum" else value <= limit:
        return "pass", f"The {name} of {value} meets the {bound} of {limit:g}."
    side = "below" if bound == "minimum" else "above"
    return "fail", f"The {name} of {value} is {side} the {bound} of {limit:g}."


def _deductions(record: EvaluationRecord) -> Iterator[str]:
    for cause in record.failure_causes or ():
        if cause.impact:
            points = counted(abs(cause.impact), "point")
            yield f"{points} off for {cause.type} ({cause.severity}). {cause.description}".strip()
    if record.outcome not in (None, "verified", "answered", "unknown"):
        yield f"The outcome is {record.outcome}."
    if record.caveat:
        yield record.caveat


def _has_outcome(record: EvaluationRecord, wanted: Sequence[str]) -> tuple[Verdict, str]:
    if record.outcome is None:
        return (
            "cannot_tell",
            "It was stored without an outcome. Evaluate it again, or `critiqor finalize RUN`.",
        )
    if record.outcome in wanted:
        return "pass", f"The outcome is {record.outcome}."
    verdict: Verdict = "cannot_tell" if record.outcome in ("unknown", "running") else "fail"
    return verdict, f"The outcome is {record.outcome}, and must be {' or '.join(wanted)}."


def _none_severe(causes: Sequence[FailureCause] | None) -> tuple[Verdict, str]:
    if causes is None:
        return "cannot_tell", "The evaluation has no failure_causes. Give them, or [] if there were none."
    reasons = [
        f"There is a {cause.severity}-severity failure, {cause.type}. {cause.description}".strip()
        for cause in causes
        if cause.severe
    ]
    if reasons:
        return "fail", " ".join(reasons)
    return "pass", "There is no high-severity failure."


def _evaluated(name: str, evaluation: Evaluation | None) -> tuple[Verdict, str]:
    if evaluation is None:
        return "cannot_tell", f"There is no result of {name}. `critiqor eval RUN` stores one with a run."
    verdicts: dict[str, Verdict] = {"passed": "pass", "not_applicable": "pass", "failed": "fail"}
    reason = f"{name}: {evaluation.status.replace('_', ' ')}. {evaluation.reason}".strip()
    return verdicts.get(evaluation.status, "cannot_tell"), reason
