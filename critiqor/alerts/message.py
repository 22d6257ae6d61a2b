"""What an alert says. It is also the JSON that a webhook receives."""

from typing import Literal

from critiqor.diagnosis import Diagnosis, Incident, Part
from critiqor.findings import Severity
from critiqor.fleet.patterns import Pattern
from critiqor.plugins import described, detector_named
from critiqor.wording import counted, dollars, excerpt, printable

ALERT_FORMAT_VERSION = 1


class Alert(Part):
    schema_version: int = ALERT_FORMAT_VERSION
    id: str
    """The same on every attempt to deliver this alert."""
    kind: Literal["incident", "budget", "pattern", "test"]
    severity: Severity
    run_id: str | None = None
    agent: str | None = None
    cause: str
    fix: str
    tokens: int | None = None
    dollars: float | None = None
    """Spent so far."""

    @property
    def title(self) -> str:
        place = " ".join(
            filter(None, [self.run_id and f"in {self.run_id}", self.agent and f"({self.agent})"])
        )
        return _inert(excerpt(f"Critiqor: {self.severity} {self.kind} {place}", 120))

    @property
    def body(self) -> str:
        lines = [self.cause]
        if self.tokens is not None:
            lines.append(f"Cost so far: {dollars(self.dollars)} ({counted(self.tokens, 'token')}).")
        return _inert("\n".join([*lines, f"Fix: {self.fix}"]))


def _inert(text: str) -> str:
    """A zero-width space keeps chat services from reading a mention or a link into it."""
    return printable(text).replace("@", "@\u200b").replace("<", "<\u200b").replace("](", "]\u200b(")


def incident_alert(diagnosis: Diagnosis, incident: Incident, *, include_text: bool) -> Alert:
    """A finding may quote the run, so without `include_text` its detector's description stands in."""
    lead = next(finding for finding in diagnosis.findings if finding.id == incident.id)
    cause, fix = incident.summary, incident.fix
    if not include_text:
        detector = detector_named(lead.detector)
        cause = (described(detector) if detector else "") or f"The detector {lead.detector} found a fault."
        cause += f" Tool: {excerpt(lead.tool, 40)}." if lead.tool else ""
        advice = described(detector, "Fix:") if detector else ""
        fix = f"{advice} `critiqor show {diagnosis.run_id}` has the details.".strip()
    alert = run_alert(
        diagnosis, f"{diagnosis.run_id}/{incident.id}", "incident", incident.severity, cause, fix
    )
    return alert.model_copy(update={"agent": lead.agent or diagnosis.agent})


def run_alert(
    diagnosis: Diagnosis,
    alert_id: str,
    kind: Literal["incident", "budget"],
    severity: Severity,
    cause: str,
    fix: str,
) -> Alert:
    cost = diagnosis.cost_analysis
    return Alert(
        id=alert_id,
        kind=kind,
        severity=severity,
        run_id=diagnosis.run_id,
        agent=diagnosis.agent,
        cause=cause,
        fix=fix,
        tokens=cost.tokens.total if cost.tokens else None,
        dollars=cost.total_cost,
    )


def pattern_alert(pattern: Pattern) -> Alert:
    return Alert(
        id=pattern.id,
        kind="pattern",
        severity="high",
        run_id=pattern.runs[-1],
        agent=pattern.agent,
        cause=pattern.summary,
        fix=pattern.fix,
        tokens=pattern.tokens,
        dollars=pattern.dollars,
    )


def trial_alert() -> Alert:
    return Alert(
        id="test", kind="test", severity="low", cause="Alerts reach you here.", fix="Nothing to change."
    )
