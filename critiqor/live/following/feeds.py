"""One of an agent's files, asked for what it has gained. Nothing here polls, and no file is held open."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from critiqor.events import Event
from critiqor.hung_plugins import unless_it_hangs
from critiqor.importer import Importer, Transcript
from critiqor.live.conversion import Conversion, blaming_the_importer
from critiqor.live.tail import CHUNK_SIZE, Bookmark, FileChanged
from critiqor.reading.log import Log
from critiqor.reading.omissions import Omissions

SESSIONS_AT_START = 5
LATE_ROW_SECONDS = 60


@dataclass
class Gain:
    """Events of one session, of which its run may hold some already."""

    session: str
    events: list[Event]
    is_history: bool
    """They were in the file before following began."""
    met: Counter[int] = field(default_factory=Counter)
    """The events that this reading of the file has given so far, for `Recorded` to keep."""
    unreadable: int = 0
    """Lines since the gain before. With history, all of the file's so far."""
    omissions: Omissions | None = None


class LineFeed:
    """A log that is appended to."""

    def __init__(self, path: Path, importer: Importer, history_bytes: int) -> None:
        self._path = path
        self._history_bytes = history_bytes
        self._identity = path.stat().st_ino
        self._read = Bookmark()
        self._conversion = Conversion(path, importer, self._collect)
        self._events: defaultdict[str, list[Event]] = defaultdict(list)
        self._met = Counter[int]()

    def read(self) -> Iterator[list[Gain]]:
        while chunk := self._next_chunk():
            yield self._give(chunk)

    def close(self) -> list[Gain]:
        """What the importer held back, and a last line that lacks its newline."""
        return self._give(None) if self._read.position else []

    def _next_chunk(self) -> bytes:
        status = self._path.stat()
        if status.st_ino != self._identity or status.st_size < self._read.position:
            raise FileChanged(f"{self._path.name} was rewritten")
        if not (self._read.position or Log(self._path).sample):  # the first record says whose log it is
            return b""
        with self._path.open("rb") as file:
            file.seek(self._read.position)
            history_left = self._history_bytes - self._read.position
            chunk = file.read(history_left if 0 < history_left < CHUNK_SIZE else CHUNK_SIZE)
            if not self._read.fits(file.fileno()):
                raise FileChanged(f"{self._path.name} was overwritten")
        self._read.advance(chunk)
        return chunk

    def _give(self, chunk: bytes | None) -> list[Gain]:
        if self._conversion.is_over:
            return []
        log = self._conversion.log
        before = log.unreadable
        self._conversion.give(chunk)
        is_history = self._read.position <= self._history_bytes
        gains = [Gain(session, events, is_history, self._met) for session, events in self._events.items()]
        self._events = defaultdict(list, {session: [] for session in list(self._events)[-1:]})
        if gains and is_history:
            gains[-1].unreadable = log.unreadable
        elif gains:
            gains[-1].unreadable = log.unreadable - before
            gains[-1].omissions = log.omissions
        return gains

    def _collect(self, transcripts: Iterable[Transcript]) -> None:
        for transcript in transcripts:
            session = transcript.session or str(self._path)
            self._events.setdefault(session, [])
            for event in transcript.events:
                self._events[session].append(event)


class StoreFeed:
    """A database, or a document that is written anew. Its sessions that have changed are read whole."""

    def __init__(self, path: Path, importer: Importer, started: float, *, is_history: bool) -> None:
        self._path = path
        self._importer = importer
        self._started = self._read_at = started
        self._is_history = is_history

    def read(self) -> Iterator[list[Gain]]:
        yield unless_it_hangs(self._importer, self._gains)

    def _gains(self) -> list[Gain]:
        now, log = time.time(), Log(self._path, most_recent=SESSIONS_AT_START if self._is_history else None)
        log.growing = True
        log.changed_since = None if self._is_history else self._read_at - LATE_ROW_SECONDS
        gains = []
        with blaming_the_importer(self._path):
            for place, transcript in enumerate(self._importer.read(log)):
                session, met = transcript.session or f"{self._path}#{place}", Counter[int]()
                old: list[Event] = []
                new: list[Event] = []
                for event in transcript.events:
                    is_old = self._is_history or (not new and (event.time or now) < self._started)
                    (old if is_old else new).append(event)
                gains += [Gain(session, old, True, met), Gain(session, new, False, met)]
        self._read_at, self._is_history = now, False
        return gains

    def close(self) -> list[Gain]:
        return []


def holds_lines(path: Path) -> bool:
    return path.suffix.lower() in (".jsonl", ".ndjson", ".log")
