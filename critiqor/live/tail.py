"""Following a file as it grows."""

import os
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from pathlib import Path

import aiofiles
import anyio

from critiqor.files import replacing
from critiqor.live.pace import Pace

CHUNK_SIZE = 2**18
BUSY_POLL_SECONDS = 0.02
IDLE_POLL_SECONDS = 0.1
POLLS_BEFORE_IDLE = 50


class FileChanged(Exception):
    """The file was truncated, replaced or deleted, so what was read so far no longer describes it."""


async def tail(
    path: Path, should_stop: Callable[[], bool], *, restore: bool = False, pace: Pace | None = None
) -> AsyncIterator[bytes]:
    """Yields the file's bytes from its start, and `b""` each time it has caught up.

    Once `should_stop()` is true it reads to the end and returns. With `restore`, a file that is deleted is
    written back from the handle that is still open.
    """
    rest = pace.rest if pace else anyio.sleep
    async with aiofiles.open(path, "rb", buffering=0) as file:
        identity = os.fstat(file.fileno()).st_ino
        position = 0
        quiet_polls = -1
        while True:
            stopping = should_stop()
            try:
                size = _size(path, identity, position)
            except FileChanged:
                if restore and not os.path.lexists(path):  # noqa: ASYNC240
                    _write_back(file.fileno(), path)
                # A writer's last lines before a rotation are only in the file that is still open.
                await file.seek(position)
                unread = os.fstat(file.fileno()).st_size - position
                while unread > 0 and (chunk := await file.read(CHUNK_SIZE)):
                    unread -= len(chunk)
                    yield chunk
                raise
            if size > position:
                chunk = await file.read(CHUNK_SIZE)
                position += len(chunk)
                quiet_polls = -1
                yield chunk
                continue
            if quiet_polls < 0:
                yield b""
            if stopping:
                return
            quiet_polls += 1
            await rest(BUSY_POLL_SECONDS if quiet_polls < POLLS_BEFORE_IDLE else IDLE_POLL_SECONDS)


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
