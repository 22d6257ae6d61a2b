"""One of an agent's files, asked for what it has gained. Nothing here polls, and no file is held open."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue

from critiqor.errors import CritiqorError
from critiqor.events import Event
from critiqor.importer import Importer
from critiqor.live.growing_log import GrowingLog
from critiqor.live.tail import CHUNK_SIZE, Bookmark, FileChanged
from critiqor.plugins import describe_failure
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
    """A log that is appended to. Importers pull their records, so this one waits for them in a thread."""

    def __init__(self, path: Path, importer: Importer, history_bytes: int) -> None:
        self._path = path
        self._importer = importer
        self._history_bytes = history_bytes
        self._identity = path.stat().st_ino
        self._read = Bookmark()
        self._chunks = SimpleQueue[bytes | None]()
        self._answers = SimpleQueue[CritiqorError | None]()
        self._log = GrowingLog(path, self._arriving())
        self._events: defaultdict[str, list[Event]] = defaultdict(list)
        self._met = Counter[int]()
        self._thread = threading.Thread(target=self._convert, daemon=True)
        self._is_over = False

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
        if self._is_over:
            return []
        if not self._thread.ident:
            self._thread.start()
        before = self._log.unreadable
        self._chunks.put(chunk)
        if failure := self._answers.get():
            raise failure
        is_history = self._read.position <= self._history_bytes
        gains = [Gain(session, events, is_history, self._met) for session, events in self._events.items()]
        self._events = defaultdict(list, {session: [] for session in list(self._events)[-1:]})
        if gains and is_history:
            gains[-1].unreadable = self._log.unreadable
        elif gains:
            gains[-1].unreadable = self._log.unreadable - before
            gains[-1].omissions = self._log.omissions
        return gains

    def _arriving(self) -> Iterator[bytes]:
        while (chunk := self._chunks.get()) is not None:
            yield chunk
            self._answers.put(None)
        yield b"\n"

    def _convert(self) -> None:
        failure = None
        try:
            with _blaming_the_importer(self._path):
                for transcript in self._importer.read(self._log):
                    session = transcript.session or str(self._path)
                    self._events.setdefault(session, [])
                    for event in transcript.events:
                        self._events[session].append(event)
        except CritiqorError as error:
            failure = error
        self._is_over = True
        self._answers.put(failure)


class StoreFeed:
    """A database, or a document that is written anew. Its sessions that have changed are read whole."""

    def __init__(self, path: Path, importer: Importer, started: float, *, is_history: bool) -> None:
        self._path = path
        self._importer = importer
        self._started = self._read_at = started
        self._is_history = is_history

    def read(self) -> Iterator[list[Gain]]:
        now, log = time.time(), Log(self._path, most_recent=SESSIONS_AT_START if self._is_history else None)
        log.growing = True
        log.changed_since = None if self._is_history else self._read_at - LATE_ROW_SECONDS
        gains = []
        with _blaming_the_importer(self._path):
            for place, transcript in enumerate(self._importer.read(log)):
                session, met = transcript.session or f"{self._path}#{place}", Counter[int]()
                old: list[Event] = []
                new: list[Event] = []
                for event in transcript.events:
                    is_old = self._is_history or (not new and (event.time or now) < self._started)
                    (old if is_old else new).append(event)
                gains += [Gain(session, old, True, met), Gain(session, new, False, met)]
        self._read_at, self._is_history = now, False
        yield gains

    def close(self) -> list[Gain]:
        return []


def holds_lines(path: Path) -> bool:
    return path.suffix.lower() in (".jsonl", ".ndjson", ".log")


@contextmanager
def _blaming_the_importer(path: Path) -> Iterator[None]:
    try:
        yield
    except CritiqorError:
        raise
    except (Exception, SystemExit) as error:
        raise CritiqorError(f"The importer failed on {path}: {describe_failure(error)}.") from error
