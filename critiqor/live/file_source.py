"""One log, in any format that has a record to a line, followed into one run."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

import anyio

from critiqor.diagnosis import Source
from critiqor.errors import CritiqorError
from critiqor.files import decode
from critiqor.importer import Importer
from critiqor.importing.formats import recognize
from critiqor.live.growing_log import follow_log, size_of
from critiqor.live.recording import Recording
from critiqor.live.tail import FileChanged
from critiqor.reading.log import SAMPLE_SIZE, Log

POLL_SECONDS = 0.1


async def follow_file(
    path: Path, recording: Recording, should_stop: Callable[[], bool], tell: Callable[[str], None]
) -> None:
    """Waits for the file to appear, and carries on with the new one when it is rotated or truncated."""
    while found := await _format_of(path, should_stop):
        name, importer = found
        recording.identify(Source(path=str(path), format=name, framework=importer.framework))
        try:
            await follow_log(path, importer, recording, should_stop)
            return
        except FileChanged as change:
            tell(f"{change}. Following the new file from its start.")


async def _format_of(path: Path, should_stop: Callable[[], bool]) -> tuple[str, Importer] | None:
    size = 0
    while True:
        stopping = should_stop()
        earlier, size = size, size_of(path)
        if size and (size != earlier or stopping) and (found := _recognized(Log(path), patient=not stopping)):
            return found
        if stopping:
            return None
        await anyio.sleep(POLL_SECONDS)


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
