"""Reading files as people save them, and writing them so that a crash never leaves half a file."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import webencodings

from critiqor.errors import CritiqorError

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")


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
    part = path.with_name(f".{path.name}.{os.urandom(6).hex()}.part")
    try:
        with open(part, "xb", opener=partial(os.open, mode=0o600)) as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file)
        part.replace(path)
    except BaseException:
        with suppress(OSError):
            part.unlink()
        raise


def write_atomically(path: Path, text: str, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as file:
        file.write(text.encode("utf-8", "replace"))


def spreadsheet_cell(value: object) -> object:
    """Keeps a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA_START.match(value) else value
