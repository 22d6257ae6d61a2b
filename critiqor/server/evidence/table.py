"""A run's events in a temporary SQLite database, so that a run of any length can be paged and searched."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, takewhile

from critiqor.analysis.sessions import AwaitedCalls
from critiqor.events import Event, Message, ToolCallEvent, ToolOutputEvent
from critiqor.facts import Step
from critiqor.live.broadcast import event_json
from critiqor.plugins import profile_of
from critiqor.runs.evidence import CHUNK_SIZE, read_events
from critiqor.runs.folder import RunFolder
from critiqor.runs.normalizer import Normalizer
from critiqor.server.evidence.content import searchable
from critiqor.server.evidence.lines import Line, line_of, line_of_step

EVENTS_PER_BATCH = 200

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE rows (
    seq INTEGER PRIMARY KEY, result_seq, session, time, aside, call_key, error_key,
    kind, label, text, result, failed, duration_ms
);
CREATE INDEX calls ON rows (session, label) WHERE kind = 'tool';
CREATE TABLE events (seq INTEGER PRIMARY KEY, row, json);
CREATE TABLE words (seq INTEGER PRIMARY KEY, row, text);
CREATE TABLE folded (seq INTEGER PRIMARY KEY, fold, finding);
"""
_ASIDES = ("model", "state", "progress", "memory", "skill")


class EvidenceTable:
    """A row is one event, or a call with its result. It is known by the `seq` of its first event."""

    def __init__(self, folder: RunFolder) -> None:
        # With an empty name, SQLite spills to an owner-only file that goes when the connection does.
        self.db = sqlite3.connect("", check_same_thread=False)
        self.db.row_factory = sqlite3.Row
        self.db.executescript(_SCHEMA)
        self.seq = 0
        """The last event read."""
        self._awaited: dict[str, AwaitedCalls] = defaultdict(AwaitedCalls)
        self._profile = profile_of(folder.info().source.framework)
        self._events = read_events(folder) if folder.sealed else _growing(folder)

    def read_batch(self) -> bool:
        """Takes in some more events. False once there are none left for now."""
        batch = list(takewhile(bool, islice(self._events, EVENTS_PER_BATCH)))
        rows, stored, words = {}, [], []
        for event in filter(None, batch):
            row, line = self._row(event)
            rows[row[0]] = *row, *line
            stored.append((event.seq, row[0], event_json(event)))
            words.append((event.seq, row[0], searchable(vars(event), line.as_shown)))
            self.seq = event.seq
        with self.db:
            self.db.executemany(f"REPLACE INTO rows VALUES ({', '.join('?' * 13)})", rows.values())
            self.db.executemany("REPLACE INTO events VALUES (?, ?, ?)", stored)
            self.db.executemany("REPLACE INTO words VALUES (?, ?, ?)", words)
        return len(batch) == EVENTS_PER_BATCH

    def _row(self, event: Event) -> tuple[tuple[object, ...], Line]:
        if type(event) is ToolCallEvent:
            self._awaited[event.session].add(event)
        elif type(event) is ToolOutputEvent:
            step = Step(self._awaited[event.session].answered_by(event), event, self._profile)
            keys = str(step.call_key), str(step.error_key) if step.failed else None
            return (step.call.seq, event.seq, event.session, step.call.time, False, *keys), line_of_step(step)
        line = line_of(event)
        # What comes with every call, and so folds away with a loop.
        aside = not event.final if type(event) is Message else line.kind in _ASIDES and not line.failed
        return (event.seq, None, event.session, event.time, aside, None, None), line


def _growing(folder: RunFolder) -> Iterator[Event | None]:
    """The events of an open run, and None each time there are no more yet."""
    normalizer, position = Normalizer(), 0
    while True:
        with folder.events_path.open("rb") as file:
            file.seek(position)
            chunk = file.read(CHUNK_SIZE)
        position += len(chunk)
        yield from (event for event, _ in normalizer.feed(chunk))
        if not chunk:
            yield None
