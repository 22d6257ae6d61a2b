"""Reading files as people save them, and writing them so that a crash never leaves half a file."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import webencodings

from critiqor.errors import CritiqorError

MOST_UNFLUSHED = 32
"""Each is held open, and some systems allow only 256 open files."""

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_unflushed: ContextVar[list[int] | None] = ContextVar("unflushed", default=None)


def owner_only(path: str, flags: int) -> int:
    """An `opener` for files that no other account may read."""
    return os.open(path, flags, 0o600)


def decode(content: bytes | bytearray) -> str:
    """UTF-8, or UTF-16 by its BOM. A byte that fits neither becomes U+FFFD."""
    return webencodings.decode(bytes(content), webencodings.UTF8)[0]


def read_text(path: Path, limit: int = 64 * 2**20) -> str:
    try:
        with path.open("rb") as file:
            # In pieces, because one read would allocate the whole limit.
            content = b"".join(islice(iter(partial(file.read, 2**16), b""), limit // 2**16 + 1))
    except OSError as error:
        raise CritiqorError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(content) > limit:
        raise CritiqorError(f"{path} is over the limit of {limit // 2**20} MiB. Check the path, or split it.")
    return decode(content).replace("\r\n", "\n")


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """An owner-only file that takes the place of `path` only once it is whole."""
    folder, name = os.path.split(path)
    part = f"{folder or '.'}/.{name}.{os.urandom(6).hex()}.part"
    try:
        with open(part, "xb", opener=owner_only) as file:
            yield file
            if durable:
                file.flush()
                _flush_in_time(file.fileno(), path)
        os.replace(part, path)  # noqa: PTH105  (pathlib would double the time)
    except BaseException:
        with suppress(OSError):
            Path(part).unlink()
        raise


@contextmanager
def flushing_together() -> Iterator[None]:
    """New files reach the disk when this ends. Waiting for each in turn costs several times as much."""
    descriptors: list[int] = []
    before = _unflushed.set(descriptors)
    try:
        yield
    finally:
        _unflushed.reset(before)
        _flush(descriptors)


def _flush_in_time(descriptor: int, path: Path) -> None:
    """What takes the place of a file cannot wait, or a power cut would lose both."""
    if (waiting := _unflushed.get()) is None or path.exists():
        os.fsync(descriptor)
        return
    waiting.append(os.dup(descriptor))
    if len(waiting) == MOST_UNFLUSHED:
        _flush(waiting)


def _flush(descriptors: list[int]) -> None:
    while descriptors:
        with os.fdopen(descriptors.pop(), "wb", buffering=0) as file:
            os.fsync(file)


def write_atomically(path: Path, text: str, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as file:
        file.write(text.encode("utf-8", "replace"))


def write_cache(path: Path, text: str) -> None:
    """For a file whose readers pass over one that is missing or cut short, which spares the renaming."""
    with suppress(FileNotFoundError):
        path.unlink()
    with suppress(FileExistsError), open(path, "xb", opener=owner_only) as file:
        file.write(text.encode("utf-8", "replace"))


def spreadsheet_cell(value: object) -> object:
    """Keeps a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA_START.match(value) else value
