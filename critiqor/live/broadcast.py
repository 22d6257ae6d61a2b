"""What one client of a live run is sent: everything after its cursor, once."""

import json
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from time import monotonic
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import anyio
from pydantic_core import to_json

from critiqor.events import Event
from critiqor.live.run import LiveRun
from critiqor.runs.evidence import read_events

EVENTS_PER_MESSAGE = 500
SNAPSHOT_SECONDS = 0.5


@dataclass
class Cursor:
    """How far a client has got, in events and in revisions of findings."""

    seq: int = 0
    revision: int = 0

    @classmethod
    def parse(cls, text: str | None) -> Self:
        seq, _, revision = (text or "").partition(".")
        try:
            return cls(int(seq), int(revision or 0))
        except ValueError:
            return cls()

    def __str__(self) -> str:
        return f"{self.seq}.{self.revision}"


class Notice(NamedTuple):
    kind: str
    data: str
    cursor: str


def event_json(event: Event) -> str:
    fields = {name: value for name, value in vars(event).items() if value is not None}
    return to_json({"id": event.id, **fields}, inf_nan_mode="null").decode()


def events_json(events: Iterable[Event]) -> str:
    return f"[{','.join(map(event_json, events))}]"


class _Description:
    """A run's state at one moment, worked out and serialised once for all its clients."""

    def __init__(self, run: LiveRun) -> None:
        started = monotonic()
        self.version, self.revision = run.version, run.revision
        self._revisions = sorted(run.revisions.items(), key=lambda item: item[1].number)
        diagnosis = run.snapshot()
        self._findings = {finding.id: finding for finding in diagnosis.findings}
        self._json = diagnosis.model_dump_json()
        # A long run takes longer to describe; it must not crowd out the events.
        self.expires = monotonic() + max(SNAPSHOT_SECONDS, 20 * (monotonic() - started))

    def notices(self, cursor: Cursor) -> Iterator[Notice]:
        known_up_to = cursor.revision
        for finding_id, revision in self._revisions:
            if revision.number <= known_up_to:
                continue
            cursor.revision = revision.number
            is_new = revision.opened > known_up_to
            if revision.change != "withdrawn":
                finding = self._findings[finding_id].model_dump_json()
                change = "opened" if is_new else "updated"
                yield Notice("finding", f'{{"change":"{change}",{finding[1:]}', str(cursor))
            elif not is_new:
                yield Notice("finding", json.dumps({"change": "withdrawn", "id": finding_id}), str(cursor))
        cursor.revision = self.revision
        yield Notice("diagnosis", self._json, str(cursor))


class _Shared:
    """What the clients of one run have in common."""

    def __init__(self, run: LiveRun) -> None:
        self.description = _Description(run)
        self._batch: tuple[int, int, str] = (0, 0, "")

    def describe(self, run: LiveRun, *, afresh: bool) -> _Description:
        known = self.description
        if known.version != run.version and (
            afresh or run.last_opened > known.revision or monotonic() >= known.expires
        ):
            self.description = _Description(run)
        return self.description

    def batch_json(self, events: list[Event]) -> str:
        """Clients that keep up all ask for the same batch."""
        if self._batch[:2] != (events[0].seq, events[-1].seq):
            self._batch = (events[0].seq, events[-1].seq, events_json(events))
        return self._batch[2]


_shared: WeakKeyDictionary[LiveRun, _Shared] = WeakKeyDictionary()


async def notices(run: LiveRun, cursor: Cursor, *, with_events: bool = True) -> AsyncIterator[Notice]:
    """`events`, `finding` and `diagnosis` notices until the run is no longer followed.

    Events go out at once, and so does a finding that opens. Other changes are folded together for a moment:
    each notice holds the whole current state of its finding or diagnosis.
    """
    await run.caught_up.wait()
    shared = _shared.get(run) or _shared.setdefault(run, _Shared(run))
    described = None
    while True:
        version, ended = run.version, run.ended.is_set()
        description = shared.describe(run, afresh=ended or described is None)
        if with_events:
            async for events in _events_after(run, cursor.seq):
                cursor.seq = events[-1].seq
                yield Notice("events", shared.batch_json(events), str(cursor))
        if description is not described:
            described = description
            for notice in description.notices(cursor):
                yield notice
        if ended:
            return
        with anyio.move_on_after(
            None if description.version == version else description.expires - monotonic()
        ):
            await run.changed_since(version)


async def _events_after(run: LiveRun, seq: int) -> AsyncIterator[list[Event]]:
    """Up to the latest event at the time of the call."""
    newest_first = list(
        takewhile(lambda event: event.seq > seq, (event for event, _ in reversed(run.recent)))
    )
    if newest_first and len(newest_first) == len(run.recent) and newest_first[-1].seq > seq + 1:
        oldest = newest_first[-1].seq
        missed = (e for e in takewhile(lambda e: e.seq < oldest, read_events(run.folder)) if e.seq > seq)
        while events := await anyio.to_thread.run_sync(list, islice(missed, EVENTS_PER_MESSAGE)):
            yield events
    in_order = reversed(newest_first)
    while events := list(islice(in_order, EVENTS_PER_MESSAGE)):
        yield events
