"""A run's findings by kind, each with the text that a user can paste to prevent it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from critiqor.diagnosis import Diagnosis, Part, ReportedFinding
from critiqor.grades import SEVERITIES, Severity
from critiqor.wording import excerpt

if TYPE_CHECKING:
    from critiqor.agent import Profile

EVIDENCE_GAP = "evidence_gap"
TERMINAL = "a terminal"


class Fault(Part):
    """All that one detector found in a run and that is not silenced."""

    name: str
    """The detector's."""
    severity: Severity
    title: str
    """What such a fault is, in words that quote nothing."""
    summary: str
    fix: str
    """These two are the gravest finding's, and may quote the run."""
    paste: str | None = None
    into: str | None = None
    """Where `paste` goes: the agent's instructions file, or a terminal."""
    wasted_dollars: float | None = None
    """Of the calls that have a price."""


def faults_of(diagnosis: Diagnosis, profile: "Profile") -> tuple[Fault, ...]:
    """In the diagnosis's order, which starts with the primary incident."""
    kinds: defaultdict[str, list[ReportedFinding]] = defaultdict(list)
    for finding in diagnosis.findings:
        if not finding.silenced:
            kinds[finding.detector].append(finding)
    return tuple(_fault(name, findings, profile) for name, findings in kinds.items())


def _fault(name: str, findings: Sequence[ReportedFinding], profile: "Profile") -> Fault:
    from critiqor.plugins import described, detector_named  # a list of stored summaries needs no plugin

    gravest = max(findings, key=lambda finding: SEVERITIES.index(finding.severity))
    detector = detector_named(name)
    command = profile.commands.get(name)
    paste = command or (described(detector, "Instruction:") if detector else "")
    priced = [finding.impact.dollars for finding in findings if finding.impact.dollars is not None]
    return Fault(
        name=name,
        severity=gravest.severity,
        title=(described(detector) if detector else "") or f"{name.replace('_', ' ').capitalize()}.",
        summary=excerpt(gravest.summary, 200),
        fix=excerpt(gravest.fix, 500),
        paste=paste or None,
        into=TERMINAL if command else profile.instructions if paste else None,
        wasted_dollars=sum(priced) if priced else None,
    )
