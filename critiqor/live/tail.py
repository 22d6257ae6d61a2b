"""Following a file as it grows."""

import os
import shutil
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from pathlib import Path

import aiofiles

from critiqor.files import replacing
from critiqor.live.pace import Pace

CHUNK_SIZE = 2**18
COMPARED_BYTES = 4096
BUSY_POLL_SECONDS = 0.02
POLLS_BEFORE_IDLE = 50


class FileChanged(Exception):
    """The file was cut, overwritten, replaced or deleted, so what was read no longer describes it."""


class Bookmark:
    """How far a file has been read, with its first and latest bytes, by which an overwrite shows."""

    def __init__(self) -> None:
        self.position = 0
        self._first = self._latest = b""

    def advance(self, chunk: bytes) -> None:
        self.position += len(chunk)
        self._first += chunk[: COMPARED_BYTES - len(self._first)]
        self._latest = (self._latest + chunk[-COMPARED_BYTES:])[-COMPARED_BYTES:]

    def fits(self, descriptor: int) -> bool:
        latest = os.pread(descriptor, len(self._latest), self.position - len(self._latest))
        return latest == self._latest and os.pread(descriptor, len(self._first), 0) == self._first


async def tail(
    path: Path, should_stop: Callable[[], bool], *, restore: bool = False, pace: Pace | None = None
) -> AsyncGenerator[bytes, None]:
    """Yields the file's bytes from its start, and `b""` each time it has caught up.

    Once `should_stop()` is true it reads to the end and returns. With `restore`, a file that is deleted is
    written back from the handle that is still open.
    """
    pace = pace or Pace()
    async with aiofiles.open(path, "rb", buffering=0) as file:
        identity = os.fstat(file.fileno()).st_ino
        read = Bookmark()
        quiet_polls = -1
        while True:
            stopping = should_stop()
            try:
                size = _size(path, identity, read.position)
            except FileChanged:
                if restore and not os.path.lexists(path):  # noqa: ASYNC240
                    _write_back(file.fileno(), path)
                # A writer's last lines before a rotation are only in the file that is still open.
                await file.seek(read.position)
                unread = os.fstat(file.fileno()).st_size - read.position if read.fits(file.fileno()) else 0
                while unread > 0 and (chunk := await file.read(CHUNK_SIZE)):
                    unread -= len(chunk)
                    yield chunk
                raise
            chunk = await file.read(CHUNK_SIZE) if size > read.position else b""
            if not read.fits(file.fileno()):
                raise FileChanged(f"{path.name} was overwritten")
            if chunk:
                read.advance(chunk)
                quiet_polls = -1
                yield chunk
                continue
            if quiet_polls < 0:
                yield b""
            if stopping:
                return
            quiet_polls += 1
            await pace.rest(BUSY_POLL_SECONDS if quiet_polls < POLLS_BEFORE_IDLE else pace.idle_seconds)


def _size(path: Path, identity: int, position: int) -> int:
    # Not through a thread: the hop costs many times the call, and an idle monitor should cost nothing.
    try:
        status = path.stat()
    except FileNotFoundError:
        raise FileChanged(f"{path.name} was deleted") from None
    if status.st_ino != identity:
        raise FileChanged(f"{path.name} was replaced")
    if status.st_size < position:
        raise FileChanged(f"{path.name} was truncated")
    return status.st_size


def _write_back(descriptor: int, path: Path) -> None:
    with suppress(OSError), os.fdopen(os.dup(descriptor), "rb") as deleted, replacing(path) as restored:
        deleted.seek(0)
        shutil.copyfileobj(deleted, restored)
