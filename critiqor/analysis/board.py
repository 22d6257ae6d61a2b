"""The findings that are open now, under their stable ids."""

from collections import Counter
from copy import copy
from dataclasses import dataclass, replace
from typing import Literal

from critiqor.events import Event, ToolOutputEvent
from critiqor.findings import Cause, Finding, Withdrawal
from critiqor.grades import SEVERITIES

MOST_OF_ONE_SEVERITY = 100
"""For each detector. It bounds the memory of an endless run without hiding a graver finding."""
LONGEST_KEPT_RESULT = 8000


@dataclass(frozen=True, slots=True)
class OpenFinding:
    id: str
    detector: str
    finding: Finding


@dataclass(frozen=True, slots=True)
class FindingUpdate:
    change: Literal["opened", "updated", "withdrawn"]
    entry: OpenFinding


class Board:
    def __init__(self) -> None:
        self._open: dict[tuple[str, str, str], OpenFinding] = {}
        self._ids: set[str] = set()
        self._counts: Counter[tuple[str, str]] = Counter()
        self.omitted = 0

    def entries(self) -> list[OpenFinding]:
        return list(self._open.values())

    def post(self, detector: str, session: str, report: Finding | Withdrawal) -> FindingUpdate | None:
        key = (detector, session, report.key)
        known = self._open.get(key)
        if isinstance(report, Withdrawal):
            return self._withdraw(key) if known else None
        if known:
            self._counts[detector, known.finding.severity] -= 1
        elif self._counts[detector, report.severity] >= MOST_OF_ONE_SEVERITY:
            self.omitted += 1
            return None
        self._counts[detector, report.severity] += 1
        entry = OpenFinding(known.id if known else self._new_id(detector, report), detector, _light(report))
        self._open[key] = entry
        return FindingUpdate("updated" if known else "opened", entry)

    def _withdraw(self, key: tuple[str, str, str]) -> FindingUpdate:
        entry = self._open.pop(key)
        self._ids.remove(entry.id)
        self._counts[entry.detector, entry.finding.severity] -= 1
        return FindingUpdate("withdrawn", entry)

    def _new_id(self, detector: str, finding: Finding) -> str:
        stem = candidate = f"{detector}-{finding.evidence[0].id}"
        taken = 1
        while candidate in self._ids:
            taken += 1
            candidate = f"{stem}-{taken}"
        self._ids.add(candidate)
        return candidate


def _light(finding: Finding) -> Finding:
    """Without the text of long results. It is kept to the end of the run, and only their places are read."""
    if not any(map(_is_long_result, finding.evidence)):
        return finding
    waste = finding.waste
    return replace(
        finding,
        evidence=[_emptied(event) for event in finding.evidence],
        chain=[Cause(_emptied(link.event), link.text) for link in finding.chain],
        waste=waste and replace(waste, start=_emptied(waste.start), end=waste.end and _emptied(waste.end)),
    )


def _is_long_result(event: Event) -> bool:
    return type(event) is ToolOutputEvent and len(event.text) > LONGEST_KEPT_RESULT


def _emptied(event: Event) -> Event:
    if _is_long_result(event):
        event = copy(event)
        vars(event)["text"] = ""
    return event


def gravity(severity: str) -> int:
    return SEVERITIES.index(severity)
