"""One log, in any format that has a record to a line, followed into one run."""

from collections.abc import Callable, Iterable
from contextlib import aclosing, suppress
from itertools import islice, takewhile
from pathlib import Path

import anyio

from critiqor.diagnosis import Source
from critiqor.errors import CritiqorError
from critiqor.events import Event
from critiqor.files import decode
from critiqor.importer import Importer, Transcript
from critiqor.importing.ending import is_added_ending, with_ending
from critiqor.importing.formats import recognize
from critiqor.live.conversion import Conversion
from critiqor.live.recording import Recording
from critiqor.live.repeats import Repeats
from critiqor.live.tail import FileChanged, tail
from critiqor.masking import protect
from critiqor.reading.log import SAMPLE_SIZE, Log
from critiqor.runs.evidence import read_events
from critiqor.runs.store import RunStore

POLL_SECONDS = 0.1


def key_to_go_on_with(path: Path, store: RunStore) -> str | None:
    """The key of the run that followed this file before, if the file still holds that log."""
    with suppress(Exception, SystemExit):  # following it will say what is wrong
        if (folder := store.find(_key(path))) and folder.status() != "live":
            log, repeats = Log(path), Repeats(read_events(folder))
            log.growing = True
            events = (protect(event) for run in recognize(log)[1].read(log) for event in run.events)
            list(islice(repeats.news(takewhile(lambda _: not repeats.is_same_log, events)), SAMPLE_SIZE))
            return _key(path) if repeats.is_same_log else None
    return None


class FileSource:
    def __init__(self, path: Path, recording: Recording, tell: Callable[[str], None]) -> None:
        self._path = path
        self._recording = recording
        self._tell = tell
        self._repeats = Repeats(read_events(recording.folder))
        self._unreadable_before = recording.unreadable = 0  # the log is read from its start, and counted anew

    async def follow(self, should_stop: Callable[[], bool]) -> None:
        """Waits for the file to appear, and carries on with the new one when it is rotated or overwritten."""
        while found := await _format_of(self._path, should_stop):
            try:
                await self._read(*found, should_stop)
                return
            except FileChanged as change:
                self._tell(f"{change}. Following the new file from its start.")
            self._repeats.read_again()
            self._unreadable_before = self._recording.unreadable

    async def _read(self, name: str, importer: Importer, should_stop: Callable[[], bool]) -> None:
        path, pending, change = self._path, list[Event](), None
        source = Source(path=str(path), format=name, framework=importer.framework)
        self._recording.identify(source, _key(path))

        def collect(transcripts: Iterable[Transcript]) -> None:
            for event in with_ending(event for transcript in transcripts for event in transcript.events):
                if not (change and is_added_ending(event)):
                    pending.append(event)

        async def convert(chunk: bytes | None) -> None:
            try:
                await anyio.to_thread.run_sync(conversion.give, chunk)
            finally:
                self._take(pending, conversion.log)
                pending.clear()

        conversion = Conversion(path, importer, collect)
        try:
            async with aclosing(tail(path, should_stop)) as chunks:
                async for chunk in chunks:
                    await convert(chunk)
                    if conversion.is_over:
                        break
        except FileChanged as error:  # the importer first gives what it has held back
            change = error
        await convert(None)
        if change:
            raise change

    def _take(self, events: list[Event], log: Log) -> None:
        self._recording.add_masked(self._repeats.news(map(protect, events)))
        self._recording.omissions = log.omissions
        earlier = self._unreadable_before if self._repeats.is_same_log is False else 0
        self._recording.unreadable = max(self._recording.unreadable, earlier + log.unreadable)


def _key(path: Path) -> str:
    return f"file:{path.resolve()}"


async def _format_of(path: Path, should_stop: Callable[[], bool]) -> tuple[str, Importer] | None:
    size = 0
    while True:
        stopping = should_stop()
        earlier, size = size, _size_of(path)
        if size and (size != earlier or stopping) and (found := _recognized(Log(path), patient=not stopping)):
            return found
        if stopping:
            return None
        await anyio.sleep(POLL_SECONDS)


def _size_of(path: Path) -> int:
    """Zero for a log that is not there yet."""
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def _recognized(log: Log, *, patient: bool) -> tuple[str, Importer] | None:
    """The first lines of a log may be too few to tell its format, or half written."""
    with log.path.open("rb") as file:
        start = file.read(64)
    first_line = decode(start).strip(" \t\ufeff").partition("\n")
    is_document = first_line[1] and first_line[0].strip() in ("{", "[", "[{")
    if is_document or b"\0" in start or not log.head.startswith(start):
        raise CritiqorError(
            f"{log.name} cannot be followed: that takes uncompressed UTF-8 with one record to a line. "
            "`critiqor diagnose` reads it as it is now."
        )
    try:
        return recognize(log)
    except CritiqorError:
        if patient and len(list(islice(log.lines(), SAMPLE_SIZE))) < SAMPLE_SIZE:
            return None
        raise
