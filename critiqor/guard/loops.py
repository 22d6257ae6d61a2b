"""Turns a loop into orders, first to refuse the looping calls and then to end the turn."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from critiqor.analysis.board import FindingUpdate, OpenFinding
from critiqor.diagnosis import Part
from critiqor.events import Event, Message, StateTransition, ToolCallEvent
from critiqor.findings import Finding
from critiqor.guard.call_patterns import CallPattern, as_asked, call_patterns
from critiqor.guard.decision import Decision, worded
from critiqor.masking import protect

REFUSALS_BEFORE_ENDING = 2
REPEATS_BEFORE_ENDING = 3
"""For a loop whose calls vary too much to be refused."""
LEAST_CERTAINTY = 0.8


class Order(Part):
    """What to do about one finding, for the rest of one turn."""

    act: Literal["refuse", "end"]
    finding: str
    session: str
    turn: str | None
    reason: str
    calls: tuple[CallPattern, ...] = ()
    dry_run: bool = False


@dataclass
class _Case:
    """One loop in one turn."""

    entry: OpenFinding
    latest: Event
    calls: tuple[CallPattern, ...] = ()
    asked_calls: tuple[CallPattern, ...] = ()
    """The same, as a hook is asked about them."""
    refused_at: float = math.inf
    """When the first order to refuse was handed over."""
    acted_at: float = 0
    """When the agent last called or spoke. We may read of it much later."""
    repeats: int = 0
    """Those made after `refused_at`."""
    refusals: int = 0
    moved_on: bool = False
    """The agent has since tried something else, which may have removed the cause."""
    ended: bool = False

    @property
    def ending(self) -> bool:
        return self.refusals >= REFUSALS_BEFORE_ENDING or self.repeats >= REPEATS_BEFORE_ENDING

    @property
    def reason(self) -> str:
        summary = self.entry.finding.summary
        if self.ending:
            advice = "Make no more calls, and tell the user what is in the way."
            return worded("Critiqor ended the run, because the loop went on.", summary, advice=advice)
        return worded(
            "Critiqor refused this call, because you are repeating yourself in a loop.",
            summary,
            advice="Do something different, or tell the user what is in the way. "
            "If you keep on, the run is ended.",
        )

    def covers(self, call: ToolCallEvent) -> bool:
        asked = as_asked(call)
        return any(pattern.matches(asked) for pattern in self.asked_calls)


class Loops:
    """After a restart it takes up a case again from the evidence, which holds the refusals too."""

    def __init__(self, is_silenced: Callable[[OpenFinding], bool]) -> None:
        self._is_silenced = is_silenced
        self._cases: dict[str, _Case] = {}

    def follow(self, events: Sequence[Event], updates: Sequence[FindingUpdate]) -> None:
        loops = [update for update in updates if update.entry.finding.mode == "infinite_tool_loop"]
        if self._cases or loops:
            items: list[Event | FindingUpdate] = [*events, *loops]
            for item in sorted(items, key=_position):
                if isinstance(item, FindingUpdate):
                    self._weigh(item)
                else:
                    self._take(item)

    def orders(self, now: float, *, dry_run: bool) -> tuple[Order, ...]:
        """For an observer that enforces them without asking."""
        return tuple(
            Order(
                act="end" if case.ending else "refuse",
                finding=case.entry.id,
                session=case.latest.session,
                turn=case.latest.turn,
                reason=case.reason,
                calls=() if case.ending else case.calls,
                dry_run=dry_run,
            )
            for case in self._standing(now)
        )

    def before_call(self, session: str, call: ToolCallEvent, now: float) -> Decision | None:
        cases = [case for case in self._standing(now) if case.latest.session == session]
        for case in sorted(cases, key=lambda case: not case.ending):
            if case.ending:
                is_news, case.ended = not case.ended, True
                return Decision("end", case.reason, {"finding": case.entry.id}, is_news)
            if case.covers(protect(call)):  # the patterns are made from masked evidence
                return Decision("refuse", case.reason, {"finding": case.entry.id})
        return None

    def forget(self, session: str) -> None:
        self._cases = {key: case for key, case in self._cases.items() if case.latest.session != session}

    def has_ended(self, session: str) -> bool:
        return any(case.ended and case.latest.session == session for case in self._cases.values())

    def _standing(self, now: float) -> list[_Case]:
        cases = [case for case in self._cases.values() if case.ending or not case.moved_on]
        cases = [case for case in cases if not self._is_silenced(case.entry)]
        for case in cases:
            case.refused_at = min(case.refused_at, now)
        return cases

    def _weigh(self, update: FindingUpdate) -> None:
        entry, finding = update.entry, update.entry.finding
        grave = finding.severity in ("high", "critical") and finding.certainty >= LEAST_CERTAINTY
        if update.change == "withdrawn" or not grave:
            self._cases.pop(entry.id, None)
            return
        case = self._cases.setdefault(entry.id, _Case(entry, latest_of(finding)))
        case.entry, case.latest = entry, latest_of(finding)
        calls = [event for event in finding.evidence if isinstance(event, ToolCallEvent)]
        case.calls, case.asked_calls = call_patterns(calls), call_patterns(map(as_asked, calls))
        case.moved_on = False
        if case.acted_at > case.refused_at:
            case.repeats += 1

    def _take(self, event: Event) -> None:
        for finding_id, case in list(self._cases.items()):
            if event.session != case.latest.session:
                continue
            if isinstance(event, ToolCallEvent | Message):
                case.acted_at = event.time or 0
            match event:
                case ToolCallEvent() if not case.covers(event):
                    case.moved_on = True
                case StateTransition(state="guard_blocked") if event.details.get("finding") == finding_id:
                    case.refusals += 1
                case StateTransition(state="turn_start") if event.turn != case.latest.turn:
                    del self._cases[finding_id]
                case Message(role="user"):
                    del self._cases[finding_id]


def latest_of(finding: Finding) -> Event:
    return max(finding.evidence, key=lambda event: event.seq)


def _position(item: Event | FindingUpdate) -> int:
    return latest_of(item.entry.finding).seq if isinstance(item, FindingUpdate) else item.seq
