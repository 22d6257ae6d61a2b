"""Spans as they arrive, sorted into a run for each conversation, or for each trace that names none."""

from collections.abc import Awaitable, Callable, Iterable

import anyio

from critiqor.importer import Event
from critiqor.live.recording import Recording
from critiqor_adapters.otel.events import SpanEvents
from critiqor_adapters.otel.spans import Note, Span

MOST_OPEN_RUNS = 50


class LiveRuns:
    """Nothing says that a conversation is over, so the longest silent one ends when too many are open."""

    def __init__(self, begin: Callable[[], Recording], end: Callable[[Recording], Awaitable[None]]) -> None:
        self._begin = begin
        self._end = end
        self._spans = SpanEvents()
        self._open: dict[str, Recording] = {}
        self._turn = anyio.Lock()

    @property
    def unreadable(self) -> int:
        return self._spans.unreadable

    async def take(self, parts: Iterable[Span | Note]) -> None:
        async with self._turn:
            for root, events in self._by_root(self._spans.take(parts)).items():
                recording = self._open.pop(root, None)
                if recording and recording.folder.sealed:  # finalized from another terminal
                    await self._end(recording)
                    recording = None
                self._open[root] = recording or self._begin()
                self._open[root].add(events)
                if len(self._open) > MOST_OPEN_RUNS:
                    await self._end(self._open.pop(next(iter(self._open))))

    def finish(self) -> None:
        for root, events in self._by_root(self._spans.finish()).items():
            if recording := self._open.get(root):
                recording.add(events)

    def _by_root(self, events: Iterable[Event]) -> dict[str, list[Event]]:
        groups: dict[str, list[Event]] = {}
        for event in events:
            groups.setdefault(self._spans.root_of(event), []).append(event)
        return groups
