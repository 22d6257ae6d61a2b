"""What the terminal and Markdown both say about a run, before either lays it out."""

from critiqor.alerts.message import what_the_guard_did
from critiqor.diagnosis import Diagnosis, ReportedFinding
from critiqor.wording import code, counted, dollars, duration

MOST_EVENTS_NAMED = 8


def verdict(diagnosis: Diagnosis) -> str:
    outcome = f"{diagnosis.outcome.state}, " if diagnosis.outcome else ""
    still_open = "" if diagnosis.final else " (not finalized)"
    return f"{outcome}trust {diagnosis.trust_score}/100, {diagnosis.readiness_text}{still_open}"


def opening(diagnosis: Diagnosis) -> list[str]:
    outcome = diagnosis.outcome
    paragraphs = [_citing(outcome.reason, outcome.evidence)] if outcome else []
    paragraphs.append(diagnosis.executive_summary)
    if outcome and outcome.points and not diagnosis.failures:  # or else the finding's fix says it
        paragraphs.append(diagnosis.recommended_action)
    return paragraphs


def facts(diagnosis: Diagnosis) -> list[tuple[str, str]]:
    return [*_receipt(diagnosis), *_interventions(diagnosis), *_figures(diagnosis)]


def _receipt(diagnosis: Diagnosis) -> list[tuple[str, str]]:
    if not diagnosis.outcome:
        return []
    held = diagnosis.outcome.receipt
    files = [_citing(code(file.path), [file.event]) for file in held.files]
    files += [f"and {held.more_files:,} more"] * bool(held.more_files)
    lines = [("Changed", ", ".join(files))] if files else []
    for check in held.checks:
        result = ": ".join(filter(None, [check.result.replace("_", " "), check.summary]))
        lines.append(("Check", _citing(f"{code(check.command)} {result}", [check.event])))
    if files and not held.checks:
        lines.append(("Check", "none after the last change"))
    for claim in held.claims:
        lines.append((claim.status.capitalize(), _citing(f'"{claim.text}" {claim.why}', claim.evidence)))
    return lines


def _interventions(diagnosis: Diagnosis) -> list[tuple[str, str]]:
    if not (acts := diagnosis.guard):
        return []
    said = acts[-1].said and f' The guard said: "{acts[-1].said}"'
    return [("Guard", _citing(f"{what_the_guard_did(acts)}{said}", [act.event for act in acts]))]


def _figures(diagnosis: Diagnosis) -> list[tuple[str, str]]:
    metrics, cost = diagnosis.metrics, diagnosis.cost_analysis
    spend = "unknown: the evidence holds no token counts"
    if cost.tokens:
        price = dollars(cost.known_cost, at_least=cost.total_cost is None)
        spend = f"{price} for {counted(cost.tokens.total, 'token')}"
    lines = [
        ("Request", diagnosis.title),
        ("Tool calls", f"{metrics.tool_calls:,} ({metrics.failed_tool_calls:,} failed)"),
        ("Cost", spend),
    ]
    if metrics.started_at is not None and metrics.ended_at is not None:
        lines.append(("Duration", duration(metrics.ended_at - metrics.started_at)))
    lines += [
        ("Switched off", f"{found.name}: {found.error}") for found in diagnosis.detectors if found.error
    ]
    lines += [("Switched off", f"{name}: in the settings") for name in diagnosis.switched_off]
    return [(name, text) for name, text in lines if text]


def heading(finding: ReportedFinding) -> str:
    return f"{finding.detector} ({'silenced' if finding.silenced else finding.severity})"


def particulars(finding: ReportedFinding) -> list[tuple[str, str]]:
    impact = f"{counted(finding.impact.points, 'point')} off the trust score."
    if finding.silenced:
        impact = f"No points. Marked as intended: {finding.silenced}"
    elif finding.incident not in (None, finding.id):
        impact = "Counted once, with the finding above that has the same cause."
    lines = [
        ("Impact", f"{impact} {finding.impact.description}".rstrip()),
        ("Evidence", _named(finding.evidence)),
        ("Fix", "" if finding.silenced else finding.fix),
    ]
    return [(name, text) for name, text in lines if text]


def _citing(text: str, events: list[str]) -> str:
    return f"{text.rstrip()} ({_named(events)})" if events else text


def _named(events: list[str]) -> str:
    more = len(events) - MOST_EVENTS_NAMED
    return ", ".join(events[:MOST_EVENTS_NAMED]) + (f" and {more} more" if more > 0 else "")
