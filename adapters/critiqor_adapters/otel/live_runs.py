"""Spans as they arrive, sorted into a run for each conversation, or for each trace that names none."""

import math
from collections.abc import Awaitable, Callable, Iterable

import anyio

from critiqor.importer import Event
from critiqor.live.recording import Recording
from critiqor_adapters.otel.events import SpanEvents
from critiqor_adapters.otel.spans import Part
from critiqor_adapters.otel.waiting import WaitingRoom

MOST_OPEN_RUNS = 50


class LiveRuns:
    """Nothing says that a conversation is over, so the longest silent one ends when too many are open."""

    def __init__(self, begin: Callable[[], Recording], end: Callable[[Recording], Awaitable[None]]) -> None:
        self._begin = begin
        self._end = end
        self._spans = SpanEvents()
        self._open: dict[str, Recording] = {}
        self._turn = anyio.Lock()
        self._waiting = WaitingRoom()
        self._arrival = anyio.Event()

    @property
    def unreadable(self) -> int:
        return self._spans.omissions.unreadable

    async def take(self, parts: Iterable[Part]) -> int:
        """Gives the number of spans that could not be read."""
        async with self._turn:
            before = self.unreadable
            await self._record(self._waiting.admit(parts, anyio.current_time()))
            self._arrival.set()
            return self.unreadable - before

    async def keep_time(self) -> None:
        """Runs for ever, and lets in the spans that have waited long enough."""
        while True:
            self._arrival = anyio.Event()
            with anyio.CancelScope(deadline=self._waiting.deadline or math.inf) as patience:
                await self._arrival.wait()
            if patience.cancelled_caught:
                with anyio.CancelScope(shield=True):
                    await self.take([])

    async def finish(self) -> None:
        await self._record(self._waiting.admit([], math.inf))
        for root, events in self._by_root(self._spans.finish()).items():
            if recording := self._open.get(root):
                recording.add(events)

    async def _record(self, parts: list[Part]) -> None:
        for root, events in self._by_root(self._spans.take(parts)).items():
            recording = self._open.pop(root, None)
            if recording and recording.folder.sealed:  # finalized from another terminal
                await self._end(recording)
                recording = None
            self._open[root] = recording or self._begin()
            self._open[root].add(events)
            if len(self._open) > MOST_OPEN_RUNS:
                await self._end(self._open.pop(next(iter(self._open))))

    def _by_root(self, events: Iterable[Event]) -> dict[str, list[Event]]:
        groups: dict[str, list[Event]] = {}
        for event in events:
            groups.setdefault(self._spans.root_of(event), []).append(event)
        return groups
