"""What an alert says. It is also the JSON that a webhook receives."""

from collections.abc import Collection, Sequence
from typing import Literal

from critiqor.diagnosis import Diagnosis, GuardAct, Incident, OutcomeState, Part
from critiqor.fleet.patterns import Pattern
from critiqor.grades import Severity
from critiqor.plugins import described, detector_named
from critiqor.wording import counted, dollars, excerpt, printable

ALERT_FORMAT_VERSION = 1


class Alert(Part):
    schema_version: int = ALERT_FORMAT_VERSION
    id: str
    """The same on every attempt to deliver this alert."""
    kind: Literal["incident", "budget", "pattern", "digest", "test"]
    severity: Severity
    run_id: str | None = None
    agent: str | None = None
    outcome: OutcomeState | None = None
    """Where the run's work stood."""
    cause: str
    guard: str | None = None
    """What the guard did about it."""
    fix: str
    tokens: int | None = None
    dollars: float | None = None
    """Spent so far."""
    known_dollars: float | None = None
    """The part of it that has a price."""

    @property
    def title(self) -> str:
        if self.kind == "digest":
            return "Critiqor: digest"
        place = " ".join(
            filter(None, [self.run_id and f"in {self.run_id}", self.agent and f"({self.agent})"])
        )
        return _inert(excerpt(f"Critiqor: {self.severity} {self.kind} {place}", 120))

    @property
    def body(self) -> str:
        lines = list(filter(None, [self.outcome and f"Outcome: {self.outcome}.", self.cause, self.guard]))
        if self.tokens is not None and self.kind != "digest":
            spent = (
                dollars(self.known_dollars, at_least=True) if self.dollars is None else dollars(self.dollars)
            )
            lines.append(f"Cost so far: {spent} ({counted(self.tokens, 'token')}).")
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
        diagnosis,
        f"{diagnosis.run_id}/{incident.id}",
        "incident",
        incident.severity,
        cause,
        fix,
        acts_on(diagnosis, incident.findings),
    )
    return alert.model_copy(update={"agent": lead.agent or diagnosis.agent})


def run_alert(
    diagnosis: Diagnosis,
    alert_id: str,
    kind: Literal["incident", "budget"],
    severity: Severity,
    cause: str,
    fix: str,
    acts: Sequence[GuardAct],
) -> Alert:
    cost = diagnosis.cost_analysis
    return Alert(
        id=alert_id,
        kind=kind,
        severity=severity,
        run_id=diagnosis.run_id,
        agent=diagnosis.agent,
        outcome=diagnosis.outcome.state if diagnosis.outcome else None,
        cause=cause,
        guard=what_the_guard_did(acts),
        fix=fix,
        tokens=cost.tokens.total if cost.tokens else None,
        dollars=cost.total_cost,
        known_dollars=cost.known_cost,
    )


def acts_on(diagnosis: Diagnosis, findings: Collection[str]) -> list[GuardAct]:
    return [act for act in diagnosis.guard if act.finding in findings]


def what_the_guard_did(acts: Sequence[GuardAct]) -> str | None:
    """In our own words, since what it said may quote the run."""
    if not acts:
        return None
    latest = {act.act: act for act in acts}
    deeds = {
        "refused": f"refused {counted(sum(act.act == 'refused' for act in acts), 'call')}",
        "asked": "put a call to the user",
        "stopped": "ended the turn" if latest.get("stopped", acts[-1]).finding else "stopped the run",
        "sent_back": "sent the reply back",
        "noted": "objected to the reply",
    }
    done = " and ".join(deeds[kind] for kind in latest)
    if acts[-1].dry_run:
        return f"In this dry run, the guard would have {done}."
    sequel = {True: ", and the agent put it right", False: ", and the agent did not put it right", None: ""}
    return f"The guard {done}{sequel[acts[-1].put_right]}."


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
        known_dollars=pattern.known_dollars,
    )


def trial_alert() -> Alert:
    return Alert(
        id="test", kind="test", severity="low", cause="Alerts reach you here.", fix="Nothing to change."
    )
