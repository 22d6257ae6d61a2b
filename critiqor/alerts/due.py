"""Which alerts a diagnosis calls for: one for each incident, and one for each step towards a budget."""

from collections.abc import Iterator

from critiqor.alerts.message import Alert, incident_alert, run_alert
from critiqor.analysis.board import FindingUpdate, gravity
from critiqor.diagnosis import Diagnosis
from critiqor.events import StateTransition
from critiqor.settings import Alerts

BUDGET_DETECTOR = "budget"


def is_grave(severity: str, rules: Alerts) -> bool:
    return gravity(severity) >= gravity(rules.minimum_severity)


def incident_alerts(diagnosis: Diagnosis, rules: Alerts) -> Iterator[tuple[Alert, list[str]]]:
    """Each with all its findings as subjects, since an incident's id changes when a cause joins it."""
    grave = {
        finding.id
        for finding in diagnosis.findings
        if finding.detector != BUDGET_DETECTOR and is_grave(finding.severity, rules)
    }
    for incident in diagnosis.failures:
        if grave.intersection(incident.findings):
            alert = incident_alert(diagnosis, incident, include_text=rules.include_text)
            yield alert, [f"{diagnosis.run_id}/{finding}" for finding in incident.findings]


def is_of_a_budget(update: FindingUpdate) -> bool:
    return update.entry.detector == BUDGET_DETECTOR and update.change != "withdrawn"


def budget_alert(diagnosis: Diagnosis, update: FindingUpdate) -> Alert | None:
    """From the update, since the diagnosis may already have passed from the warning to the limit."""
    finding, note = update.entry.finding, update.entry.finding.evidence[-1]
    silenced = any(shown.id == update.entry.id and shown.silenced for shown in diagnosis.findings)
    if silenced or not isinstance(note, StateTransition):
        return None
    scope = diagnosis.run_id if note.details.get("per") == "run" else "all runs"
    alert_id = f"{scope}/{note.state}/{note.details.get('budget')}/{note.details.get('model', '')}"
    acts = [act for act in diagnosis.guard if act.finding is None and act.said == finding.summary]
    return run_alert(diagnosis, alert_id, "budget", finding.severity, finding.summary, finding.fix, acts)
