"""The events as a JSON Lines file, kept level with the database in both directions."""

import codecs
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter
from sqlalchemy import exc

from critiqor.errors import CritiqorError, newer_format
from critiqor.index import projection
from critiqor.index.database import Database
from critiqor.index.errors import Unavailable
from critiqor.index.events import CLOSING, EVENT_FORMAT_VERSION, EventStream, IndexEvent, last_sequence_id

LONGEST_LINE = 4 * 2**20
EVENTS_PER_REPLAY = 2000
_LINE_START = b'{"sequence_id":'
_EVENT = TypeAdapter(IndexEvent)


class EventLog:
    """A change counts once its closing event is in the file. What a crash left after that is cut off."""

    def __init__(self, path: Path, database: Database) -> None:
        self._path = path
        self._database = database
        self._stream = EventStream(database)
        self._lock = FileLock(f"{path}.lock", mode=0o600)
        self._offset = 0
        self._lines = 0
        self._last = 0
        with self._explaining_file_errors():
            self._read()
        if self._last < len(self._stream) or not path.exists():
            with self.following():
                pass

    @contextmanager
    def following(self) -> Iterator[None]:
        """Takes in what other processes logged, and afterwards logs what the block committed."""
        with self._explaining_file_errors(), self._lock:
            self._read()
            yield
            self._write()

    @contextmanager
    def _explaining_file_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unavailable(
                f"Cannot use the event log {self._path}: {error.strerror or error}. Check its folder and "
                "the room on its disk. It is safe to try again."
            ) from error

    def _read(self) -> None:
        if not self._path.exists():
            if self._offset:
                raise self._damaged("it has been removed")
            return
        if not self._path.is_file():
            raise self._damaged("it is not a file")
        if self._path.stat().st_size < self._offset:
            raise self._damaged("it has been cut short")
        pending: list[IndexEvent] = []
        place = (self._offset, self._lines)
        for change, place in self._changes():
            pending += change
            if len(pending) >= EVENTS_PER_REPLAY:
                self._replay(pending, place)
                pending = []
        if pending:
            self._replay(pending, place)

    def _changes(self) -> Iterator[tuple[list[IndexEvent], tuple[int, int]]]:
        """Each whole change, with the offset and the line at which it ends."""
        change: list[IndexEvent] = []
        number, expected = self._lines, self._last + 1
        with self._path.open("rb") as file:
            file.seek(self._offset)
            while line := file.readline(LONGEST_LINE):
                number += 1
                if not (event := self._parse(line, number)):
                    continue
                if event.sequence_id != expected:
                    raise self._damaged(f"line {number} holds event {event.sequence_id}, not {expected}")
                expected += 1
                change.append(event)
                if event.event_type == CLOSING:
                    yield change, (file.tell(), number)
                    change = []

    def _parse(self, line: bytes, number: int) -> IndexEvent | None:
        if len(line) >= LONGEST_LINE:
            raise self._damaged(f"line {number} is over the limit of {LONGEST_LINE // 2**20} MiB")
        if not (content := line.removeprefix(codecs.BOM_UTF8).strip()):
            return None
        try:
            fields = json.loads(content.decode())
            version = fields.get("schema_version") if isinstance(fields, dict) else None
            if isinstance(version, int) and version > EVENT_FORMAT_VERSION:
                raise newer_format(f"The event log {self._path}", version, EVENT_FORMAT_VERSION)
            return _EVENT.validate_python(fields)
        except (ValueError, RecursionError):
            if not line.endswith(b"\n") and _is_unfinished(content):
                return None
            raise self._damaged(f"line {number} is not an index event in UTF-8 JSON") from None

    def _replay(self, events: list[IndexEvent], place: tuple[int, int]) -> None:
        stored = self._stream.read(events[0].sequence_id - 1, len(events))
        if stored != events[: len(stored)]:
            raise CritiqorError(
                f"The event log {self._path} and the database {self._database.name} tell different "
                "histories. Give this database a new log, or rebuild the log into an empty database."
            )
        with self._database.writing() as connection:
            try:
                projection.append(connection, events[last_sequence_id(connection) - self._last :])
            except (LookupError, TypeError, ValueError, OverflowError, exc.IntegrityError) as error:
                raise self._damaged(f"an event up to line {place[1]} has a damaged payload") from error
        self._last = events[-1].sequence_id
        self._offset, self._lines = place

    def _write(self) -> None:
        last = self._last
        with os.fdopen(os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600), "rb+") as file:
            file.truncate(self._offset)
            file.seek(max(self._offset - 1, 0))
            if file.read(1) not in (b"", b"\n"):
                file.write(b"\n")
            for event in self._stream.all_after(last):
                file.write(json.dumps(event.to_dict(), separators=(",", ":")).encode() + b"\n")
                last = event.sequence_id
            file.flush()
            os.fsync(file.fileno())
            self._offset, self._lines, self._last = file.tell(), self._lines + last - self._last, last

    def _damaged(self, reason: str) -> CritiqorError:
        return CritiqorError(
            f"Cannot use the event log {self._path}: {reason}. Check the path, or restore it."
        )


def _is_unfinished(content: bytes) -> bool:
    """A killed writer's half line. The next write cuts it off, so it must not hold a whole event."""
    try:
        json.JSONDecoder().raw_decode(content.decode(errors="replace"))
    except (ValueError, RecursionError):
        return _LINE_START.startswith(content[: len(_LINE_START)])
    return False
