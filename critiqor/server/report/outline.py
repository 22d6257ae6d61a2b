"""What the terminal and Markdown both say about a run, before either lays it out."""

from critiqor.diagnosis import Diagnosis, ReportedFinding
from critiqor.wording import counted, dollars, duration

MOST_EVENTS_NAMED = 8


def verdict(diagnosis: Diagnosis) -> str:
    unfinished = "" if diagnosis.final else " (not finalized)"
    return f"trust {diagnosis.trust_score}/100, {diagnosis.readiness.replace('_', ' ')}{unfinished}"


def figures(diagnosis: Diagnosis) -> list[tuple[str, str]]:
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
    events = ", ".join(finding.evidence[:MOST_EVENTS_NAMED])
    if len(finding.evidence) > MOST_EVENTS_NAMED:
        events += f" and {len(finding.evidence) - MOST_EVENTS_NAMED} more"
    lines = [
        ("Impact", f"{impact} {finding.impact.description}".rstrip()),
        ("Evidence", events),
        ("Fix", "" if finding.silenced else finding.fix),
    ]
    return [(name, text) for name, text in lines if text]
