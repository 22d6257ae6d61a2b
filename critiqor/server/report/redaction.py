"""Takes out what a person, the agent or a tool wrote. Figures and names of tools, models and agents stay.

A finding's own words quote the run, so its detector's general description takes their place.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from critiqor.diagnosis import Diagnosis, Link, Outcome, ReportedFinding
from critiqor.plugins import described, detector_named
from critiqor.server.evidence.rows import RowDetail, row_detail
from critiqor.server.report.contents import Report

LEFT_OUT = "[left out]"
_STEP = "What happened here is left out."
_GAP = "The evidence is incomplete, so faults may have gone unseen."
_KEPT_TEXT = {
    "id",
    "type",
    "tool",
    "role",
    "status",
    "action",
    "origin",
    "model",
    "provider",
    "agent",
}
_OUR_STATES = re.compile(
    r"attached|tick|capture_gap|run_end|model_start|tool_update|user_command|guardrail_check"
    r"|(?:session|turn|subagent)_(?:start|end)|guard_(?:blocked|stopped|resumed|sent_back|noted)"
    r"|budget_(?:warning|exceeded|unpriced)|critic_(?:verdict|result)"
)

Alias = Callable[[str], str]


def diagnosis_without_content(original: Diagnosis) -> Diagnosis:
    diagnosis = original.model_copy(deep=True)
    alias = _session_aliases(original)
    findings = {finding.id: finding for finding in diagnosis.findings}
    for finding in findings.values():
        _generalise(finding)
        finding.session = alias(finding.session)
    for incident in diagnosis.failures:
        incident.summary, incident.fix = findings[incident.id].summary, findings[incident.id].fix
        incident.causal_chain = _bare(incident.causal_chain)
    for node in diagnosis.causal_graph.nodes:
        if node.kind != "waste":
            node.label = findings[node.finding].summary if node.finding else _STEP
    if diagnosis.readiness == "insufficient_evidence":
        diagnosis.primary_diagnosis = diagnosis.executive_summary = _GAP
    elif diagnosis.failures:
        diagnosis.primary_diagnosis = diagnosis.executive_summary = diagnosis.failures[0].summary
        diagnosis.recommended_action = diagnosis.failures[0].fix
    if diagnosis.outcome:
        _without_words(diagnosis.outcome)
    if diagnosis.root_cause:
        diagnosis.root_cause.explanation = ""
    diagnosis.guard = [act.model_copy(update={"said": LEFT_OUT}) for act in diagnosis.guard]
    for detector in diagnosis.detectors:
        detector.error = detector.error and LEFT_OUT
    _rename_sessions(diagnosis, alias)
    diagnosis.title = ""
    diagnosis.source.path = diagnosis.directory = diagnosis.metrics.job = None
    return diagnosis


def report_without_content(original: Report) -> Report:
    report = original.model_copy(deep=True)
    alias = _session_aliases(original.diagnosis)
    report.content = False
    report.diagnosis = diagnosis_without_content(original.diagnosis)
    for evaluation in report.record.evaluations:
        evaluation.reason = ""
    for lane in report.timeline.lanes:
        lane.session = alias(lane.session)
    report.rows = [_emptied(detail, alias) for detail in report.rows]
    return report


def _generalise(finding: ReportedFinding) -> None:
    if not finding.evidence:
        finding.summary = _GAP
        return
    detector = detector_named(finding.detector)
    finding.summary = (detector and described(detector)) or f"The detector {finding.detector} found a fault."
    fix = (detector and described(detector, "Fix:")) or "the full report has the fix."
    finding.fix = fix[0].upper() + fix[1:]
    finding.causal_chain = _bare(finding.causal_chain)
    finding.silenced = finding.silenced and LEFT_OUT


def _without_words(outcome: Outcome) -> None:
    outcome.reason = "The reason is left out."
    for file in outcome.receipt.files:
        file.path = LEFT_OUT
    for check in outcome.receipt.checks:
        check.command, check.summary = LEFT_OUT, ""
    for claim in outcome.receipt.claims:
        claim.text, claim.why = LEFT_OUT, ""


def _bare(chain: list[Link]) -> list[Link]:
    return [Link(event=link.event, text=_STEP) for link in chain]


def _session_aliases(diagnosis: Diagnosis) -> Alias:
    """A session's id can hold a phone number or a chat's name."""
    aliases = {
        session.id: f"session-{number}" for number, session in enumerate(diagnosis.metrics.sessions, 1)
    }
    return lambda session: session and aliases.get(session, "other")


def _rename_sessions(diagnosis: Diagnosis, alias: Alias) -> None:
    for session in diagnosis.metrics.sessions:
        session.id, session.parent = alias(session.id), session.parent and alias(session.parent)
    for share in diagnosis.cost_analysis.by_session:
        share.name = alias(share.name)


def _emptied(detail: RowDetail, alias: Alias) -> RowDetail:
    row, events = detail.row, json.loads(detail.raw)
    row.session = alias(row.session)
    if row.kind != "model":
        row.text, row.result = row.text and LEFT_OUT, row.result and LEFT_OUT
    if any("state" in event and not _is_our_state(event["state"]) for event in events):
        row.label = LEFT_OUT
    return row_detail(row, [*map(_figures_and_names, events)], detail.previous_call, detail.next_call)


def _figures_and_names(event: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in event.items()
        if name in _KEPT_TEXT
        or (name == "state" and _is_our_state(value))
        or (name != "args" and isinstance(value, int | float))
    }


def _is_our_state(state: str) -> bool:
    """Any other was named by the user's code, and may hold anything."""
    return _OUR_STATES.fullmatch(state) is not None
