"""The guard: it turns a loop into orders, first to refuse the looping calls and then to end the turn."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from critiqor.analysis.board import FindingUpdate, OpenFinding
from critiqor.events import Event, Message, StateTransition, ToolCallEvent
from critiqor.findings import Finding
from critiqor.live.call_patterns import CallPattern, call_patterns
from critiqor.live.controls import Order, changing_controls
from critiqor.live.run import LiveRun
from critiqor.live.supervisor import Supervisor

REFUSALS_BEFORE_ENDING = 2
REPEATS_BEFORE_ENDING = 3
"""For a loop whose calls vary too much to be refused."""
LEAST_CERTAINTY = 0.8


@dataclass
class _Case:
    """One loop in one turn."""

    entry: OpenFinding
    latest: Event
    calls: tuple[CallPattern, ...] = ()
    refused_at: float = math.inf
    """When the first order to refuse was handed over."""
    acted_at: float = 0
    """When the agent last called or spoke. We may read of it much later."""
    repeats: int = 0
    """Those made after `refused_at`."""
    refusals: int = 0
    moved_on: bool = False
    """The agent has since tried something else, which may have removed the cause."""

    @property
    def ending(self) -> bool:
        return self.refusals >= REFUSALS_BEFORE_ENDING or self.repeats >= REPEATS_BEFORE_ENDING

    def order(self, dry_run: bool) -> Order:
        summary = self.entry.finding.summary
        refusal = (
            f"Critiqor refused this call, because you are repeating yourself in a loop. {summary} "
            "Do something different, or tell the user what is in the way. If you keep on, the run is ended."
        )
        return Order(
            act="end" if self.ending else "refuse",
            finding=self.entry.id,
            session=self.latest.session,
            turn=self.latest.turn,
            reason=f"Critiqor ended the run, because the loop went on. {summary}" if self.ending else refusal,
            calls=() if self.ending else self.calls,
            dry_run=dry_run,
        )


_Cases = dict[str, _Case]


class Guard:
    """After a restart it takes up a case again from the evidence, which holds the refusals too."""

    def __init__(self, supervisor: Supervisor, *, dry_run: bool) -> None:
        self._supervisor = supervisor
        self._dry_run = dry_run
        self._cases: WeakKeyDictionary[LiveRun, _Cases] = WeakKeyDictionary()
        self._given: WeakKeyDictionary[LiveRun, tuple[Order, ...]] = WeakKeyDictionary()

    def __call__(self, run: LiveRun, events: Sequence[Event], updates: Sequence[FindingUpdate], /) -> None:
        cases = self._cases.setdefault(run, {})
        loops = [update for update in updates if update.entry.finding.mode == "infinite_tool_loop"]
        if cases or loops:
            items: list[Event | FindingUpdate] = [*events, *loops]
            for item in sorted(items, key=_position):
                if isinstance(item, FindingUpdate):
                    _weigh(item, cases)
                else:
                    _follow(item, cases)
        if run.caught_up.is_set():
            self._hand_over(run, [case for case in cases.values() if self._stands(case)])

    def _stands(self, case: _Case) -> bool:
        detector, tool, agent = case.entry.detector, case.entry.finding.tool, case.latest.agent
        silenced = any(rule.matches(detector, tool, agent) for rule in self._supervisor.settings.silence)
        return not silenced and (case.ending or not case.moved_on)

    def _hand_over(self, run: LiveRun, cases: Sequence[_Case]) -> None:
        orders = tuple(case.order(self._dry_run) for case in cases)
        if orders != self._given.get(run, ()):
            with changing_controls(run.folder) as controls:
                controls.orders = orders
            self._given[run] = orders
        for case in cases:
            case.refused_at = min(case.refused_at, time.time())


def _position(item: Event | FindingUpdate) -> int:
    return _latest(item.entry.finding).seq if isinstance(item, FindingUpdate) else item.seq


def _latest(finding: Finding) -> Event:
    return max(finding.evidence, key=lambda event: event.seq)


def _weigh(update: FindingUpdate, cases: _Cases) -> None:
    entry, finding = update.entry, update.entry.finding
    grave = finding.severity in ("high", "critical") and finding.certainty >= LEAST_CERTAINTY
    if update.change == "withdrawn" or not grave:
        cases.pop(entry.id, None)
        return
    case = cases.setdefault(entry.id, _Case(entry, _latest(finding)))
    case.entry, case.latest, case.calls = entry, _latest(finding), call_patterns(finding)
    case.moved_on = False
    if case.acted_at > case.refused_at:
        case.repeats += 1


def _follow(event: Event, cases: _Cases) -> None:
    for finding_id, case in list(cases.items()):
        if event.session != case.latest.session:
            continue
        if isinstance(event, ToolCallEvent | Message):
            case.acted_at = event.time or 0
        match event:
            case ToolCallEvent() if not any(pattern.matches(event) for pattern in case.calls):
                case.moved_on = True
            case StateTransition(state="guard_blocked") if event.details.get("finding") == finding_id:
                case.refusals += 1
            case StateTransition(state="turn_start") if event.turn != case.latest.turn:
                del cases[finding_id]
