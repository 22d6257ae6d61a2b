"""The five failure causes, as views of a diagnosis."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from critiqor.diagnosis import Diagnosis, ReportedFinding
from critiqor.events import ErrorEvent, Event, RetryEvent, ToolCallEvent
from critiqor.sdk.record import FailureCause, RootCause
from critiqor.sdk.vocabulary import CauseType
from critiqor.wording import counted, excerpt

POINTS_FOR_EACH_COUNTED = 3
MOST_POINTS_FROM_A_COUNT = 15

_BY_DETECTOR: dict[str, CauseType] = {
    "overconfidence": "confidence_mismatch",
    "invented_argument": "unsupported_claims",
    "made_up_data": "unsupported_claims",
    "repeated_read": "redundant_tool_calls",
    "talking_in_circles": "redundant_tool_calls",
    "unbacked_claim": "unsupported_claims",
    "unchecked_answer": "unsupported_claims",
    "ungrounded_answer": "unsupported_claims",
}
_BY_MODE: dict[str, CauseType] = {
    "infinite_tool_loop": "redundant_tool_calls",
    "ignoring_tool_outputs": "ignored_tool_output",
}


def cause_type(finding: ReportedFinding) -> CauseType:
    return _BY_DETECTOR.get(finding.detector) or _BY_MODE.get(finding.mode, "runtime_failures")


def found_causes(diagnosis: Diagnosis) -> list[FailureCause]:
    """One for each finding that is not silenced. Its root cause is the start of its incident."""
    incidents = {incident.id: incident for incident in diagnosis.failures}
    return [
        FailureCause(
            type=cause_type(finding),
            severity=finding.severity,
            impact=-finding.impact.points,
            description=finding.summary,
            recommendation=finding.fix,
            root_cause=RootCause(
                description=" ".join(link.text for link in incident.causal_chain[:3]),
                impact=f"{incident.summary} {finding.impact.description}".strip(),
                trust_penalty=-finding.impact.points,
                recommended_fix=incident.fix,
            ),
            finding=finding.id,
        )
        for finding in diagnosis.findings
        if (incident := incidents.get(finding.incident or ""))
    ]


def counted_causes(diagnosis: Diagnosis, events: Sequence[Event]) -> list[FailureCause]:
    """Repeats and failures too few to be a finding. They are low, and cost only what no incident has."""
    reported = {cause_type(finding) for finding in diagnosis.findings if finding.detector != "evidence_gap"}
    silenced = {cause_type(finding) for finding in diagnosis.findings if finding.silenced}
    charged = sum(incident.impact_score for incident in diagnosis.failures)
    causes = []
    for kind, number, description, fix in _counts(diagnosis, events):
        due = min(MOST_POINTS_FROM_A_COUNT, POINTS_FOR_EACH_COUNTED * number)
        if number and kind not in silenced and (kind not in reported or due > charged):
            points, charged = max(0, due - charged), max(0, charged - due)
            root = RootCause(description, "The run took more work than it needed.", -points, fix)
            causes.append(FailureCause(kind, "low", -points, description, fix, root))
    return causes


def _counts(diagnosis: Diagnosis, events: Sequence[Event]) -> Iterator[tuple[CauseType, int, str, str]]:
    repeats, outcome = diagnosis.cost_analysis.duplicate_calls, "and got the same result"
    if not diagnosis.metrics.events_by_type.get("tool_output"):
        calls = Counter(
            (e.tool, json.dumps(e.args, sort_keys=True)) for e in events if type(e) is ToolCallEvent
        )
        repeats, outcome = calls.total() - len(calls), "(no results were given)"
    yield (
        "redundant_tool_calls",
        repeats,
        f"{counted(repeats, 'tool call')} repeated an earlier call with the same arguments {outcome}.",
        "Have the agent reuse a result that it already has.",
    )
    own = [event for event in events if "critic" not in (event.trigger, event.session)]
    errors = [event.message for event in own if type(event) is ErrorEvent]
    retries = sum(type(event) is RetryEvent for event in own)
    failed = diagnosis.metrics.failed_tool_calls
    numbers = (
        (failed, "failed tool call", None),
        (len(errors), "error", None),
        (retries, "retry", "retries"),
    )
    listed = ", ".join(counted(*number) for number in numbers if number[0])
    first = f" The first error: {excerpt(errors[0])}" if errors else ""
    yield (
        "runtime_failures",
        failed + len(errors) + retries,
        f"The run had {listed}.{first}",
        "Read the errors in the evidence, and remove the cause of any that comes back.",
    )
