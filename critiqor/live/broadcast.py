"""What one client of a live run is sent: everything after its cursor, once."""

import json
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from time import monotonic
from typing import NamedTuple, Self

import anyio

from critiqor.events import Event
from critiqor.live.run import LiveRun
from critiqor.runs.evidence import read_events

EVENTS_PER_MESSAGE = 500
SNAPSHOT_SECONDS = 0.5
FINDING_SECONDS = 0.25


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
    return f'{{"id":"{event.id}",{event.model_dump_json(exclude_none=True)[1:]}'


async def notices(run: LiveRun, cursor: Cursor, *, with_events: bool = True) -> AsyncIterator[Notice]:
    """`events`, `finding` and `diagnosis` notices until the run is no longer followed.

    Events go out at once, and so does a finding that opens. Changes to a finding are folded together for a
    moment: each notice holds the finding's whole current state.
    """
    await run.caught_up.wait()
    described = -1
    described_at = 0.0
    while True:
        version, ended = run.version, run.ended.is_set()
        if with_events:
            async for events in _events_after(run, cursor.seq):
                cursor.seq = events[-1].seq
                yield Notice("events", f"[{','.join(map(event_json, events))}]", str(cursor))
        pause = FINDING_SECONDS if run.revision > cursor.revision else SNAPSHOT_SECONDS
        urgent = run.revision > cursor.revision and any(
            r.opened > cursor.revision for r in run.revisions.values()
        )
        if described != version and (ended or urgent or monotonic() - described_at >= pause):
            described, described_at = version, monotonic()
            for notice in list(_describe(run, cursor)):
                yield notice
        if ended:
            return
        with anyio.move_on_after(None if described == version else described_at + pause - monotonic()):
            await run.changed_since(version)


def _describe(run: LiveRun, cursor: Cursor) -> Iterator[Notice]:
    diagnosis = run.snapshot()
    findings = {finding.id: finding for finding in diagnosis.findings}
    changed = [(r, finding_id) for finding_id, r in run.revisions.items() if r.number > cursor.revision]
    known_up_to = cursor.revision
    for revision, finding_id in sorted(changed, key=lambda pair: pair[0].number):
        cursor.revision = revision.number
        is_new = revision.opened > known_up_to
        if revision.change != "withdrawn":
            change = {
                "change": "opened" if is_new else "updated",
                **findings[finding_id].model_dump(mode="json"),
            }
            yield Notice("finding", json.dumps(change), str(cursor))
        elif not is_new:
            yield Notice("finding", json.dumps({"change": "withdrawn", "id": finding_id}), str(cursor))
    cursor.revision = run.revision
    yield Notice("diagnosis", diagnosis.model_dump_json(), str(cursor))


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
