"""Following another program's log: its importer reads it as it grows."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from pathlib import Path

import anyio

from critiqor.errors import CritiqorError
from critiqor.events import Event
from critiqor.importer import Importer
from critiqor.importing.ending import is_added_ending, with_ending
from critiqor.live.tail import FileChanged
from critiqor.plugins import describe_failure
from critiqor.reading.lines import LineSplitter
from critiqor.reading.log import Log
from critiqor.reading.records import LONGEST_LINE, MALFORMED, Record, read_line


class GrowingLog(Log):
    growing = True

    def __init__(self, path: Path, chunks: Iterable[bytes]) -> None:
        super().__init__(path)
        self._arriving = chunks

    def records(self) -> Iterator[Record]:
        splitter = LineSplitter(LONGEST_LINE)
        number = 0
        for chunk in self._arriving:
            found = []
            for line in splitter.feed(chunk):
                number += 1
                if not line.strip():
                    continue
                if isinstance(record := read_line(line, number), Record):
                    found.append(record)
                else:
                    self.omissions.reject(*record)
            if found:
                found[-1] = found[-1]._replace(caught_up=True)
            yield from found


def size_of(path: Path) -> int:
    """Zero for a log that is not there yet."""
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


async def follow_log(
    path: Path, importer: Importer, written: AsyncIterator[bytes], take: Callable[[list[Event], Log], None]
) -> None:
    """Hands `take` the events of each chunk, on the event loop, until `written` ends or raises.

    Importers pull their records, so this one waits for them in a thread.
    """
    pending: list[Event] = []
    change: FileChanged | None = None

    async def next_chunk() -> bytes | None:
        nonlocal change
        take(pending, log)
        pending.clear()
        try:
            return await anext(written, None)
        except FileChanged as error:  # the importer first gives what it has held back
            change = error
            return None

    def chunks() -> Iterator[bytes]:
        while (chunk := anyio.from_thread.run(next_chunk)) is not None:
            yield chunk
        yield b"\n"  # the last line may lack its own

    log = GrowingLog(path, chunks())

    def convert() -> None:
        events = (event for transcript in importer.read(log) for event in transcript.events)
        for event in with_ending(events):
            pending.append(event)

    try:
        await anyio.to_thread.run_sync(convert, limiter=anyio.CapacityLimiter(1))
    except MALFORMED as error:
        raise CritiqorError(f"The importer failed on {path}: {describe_failure(error)}.") from error
    finally:
        take([event for event in pending if not (change and is_added_ending(event))], log)
    if change:
        raise change
