"""Following another program's log: its importer reads it as it grows, and the events go into a run."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import anyio

from critiqor.errors import CritiqorError
from critiqor.events import Event
from critiqor.importer import Importer
from critiqor.live.recording import Recording
from critiqor.live.tail import tail
from critiqor.plugins import describe_failure
from critiqor.reading.lines import LineSplitter
from critiqor.reading.log import Log
from critiqor.reading.records import LONGEST_LINE, MALFORMED, Record, parse_line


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
                if record := parse_line(line, number):
                    found.append(record)
                else:
                    self.unreadable += 1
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
    path: Path, importer: Importer, recording: Recording, should_stop: Callable[[], bool]
) -> None:
    """Returns once `should_stop()` is true and the log is read to its end, or raises `FileChanged`.

    Importers pull their records, so this one waits for them in a thread.
    """
    written = tail(path, lambda: should_stop() or recording.folder.sealed)
    pending: list[Event] = []

    async def next_chunk() -> bytes | None:
        return await anext(written, None)

    def chunks() -> Iterator[bytes]:
        while (chunk := anyio.from_thread.run(next_chunk)) is not None:
            yield chunk
            recording.add(pending)
            pending.clear()
        yield b"\n"  # the last line may lack its own

    log = GrowingLog(path, chunks())

    def convert() -> None:
        try:
            for transcript in importer.read(log):
                for event in transcript.events:
                    pending.append(event)
        except MALFORMED as error:
            raise CritiqorError(f"The importer failed on {path}: {describe_failure(error)}.") from error
        finally:
            recording.add(pending)

    try:
        await anyio.to_thread.run_sync(convert, limiter=anyio.CapacityLimiter(1))
    finally:
        recording.unreadable += log.unreadable
