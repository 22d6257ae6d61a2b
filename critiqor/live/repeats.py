"""What a run already holds of a log that is read from its start again, after a restart or a rewrite."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator

from critiqor.events import Event, StateTransition
from critiqor.importing.ending import is_added_ending

NEW_LOG = "log_replaced"
SHORTEST_UNIQUE_ID = 16

_TRAITS = ("role", "tool", "call_id", "args", "text", "state", "input", "cache_read")


class Repeats:
    """A dated event is known by itself. Undated ones could be another job's, and have to repeat in order."""

    def __init__(self, evidence: Iterable[Event] = ()) -> None:
        self._held = Counter[int]()
        self._in_order: list[int] = []
        """The undated events of the latest log."""
        for event in evidence:
            self._note(event)
        self.read_again()

    def read_again(self) -> None:
        self.is_same_log: bool | None = None if self._held else False
        """None until the events show it."""
        self._met = Counter[int]()
        self._waiting: list[Event] = []

    def news(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            identity = _identity(event)
            self._met[identity] += 1
            is_held = self._met[identity] <= self._held[identity]
            if is_added_ending(event):
                yield from () if self.is_same_log is None else [event]
            elif is_held and _is_unique(event):
                self.is_same_log = True
            elif self.is_same_log is None:
                yield from self._weigh(event, identity)
            elif not (is_held and self.is_same_log):
                yield self._note(event)

    def _weigh(self, event: Event, identity: int) -> Iterator[Event]:
        place = len(self._waiting)
        self._waiting.append(event)
        if self._in_order[place : place + 1] != [identity]:
            self.is_same_log = False
            yield from map(self._note, [StateTransition(state=NEW_LOG, time=time.time()), *self._waiting])
        elif place + 1 == len(self._in_order):
            self.is_same_log = True

    def _note(self, event: Event) -> Event:
        if isinstance(event, StateTransition) and event.state == NEW_LOG:
            self._in_order.clear()
        elif not (is_added_ending(event) or _is_undated_gap(event)):
            self._held[identity := _identity(event)] += 1
            self._in_order += [] if _is_unique(event) else [identity]
        return event


def _is_undated_gap(event: Event) -> bool:
    """It stands for no record of the log, so it has no place in their order."""
    return isinstance(event, StateTransition) and event.state == "capture_gap" and event.time is None


def _is_unique(event: Event) -> bool:
    return event.time is not None or len(getattr(event, "call_id", "")) >= SHORTEST_UNIQUE_ID


def _identity(event: Event) -> int:
    """Of a masked event. It leaves out what depends on how much of the log had been written."""
    traits = (str(vars(event).get(name)).encode("utf-8", "replace") for name in _TRAITS)
    return hash((event.type, event.session, event.time, *traits))
