"""A file's bytes, with gzip and zstd undone and the limits on size enforced."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO

import webencodings
import zstandard

from critiqor.errors import CritiqorError
from critiqor.files import decode

LARGEST_FILE = 8 * 2**30
GREATEST_EXPANSION = 500
EXPANSION_ALWAYS_ALLOWED = 64 * 2**20

_CHUNK = 2**18
_DECOMPRESSION_ERRORS = (gzip.BadGzipFile, EOFError, zlib.error, zstandard.ZstdError)


class Content:
    def __init__(self, path: Path, name: str) -> None:
        self._path = path
        self._name = name

    @cached_property
    def head(self) -> bytes:
        with self._open() as (_, content):
            return content.read(4096)

    @property
    def is_text(self) -> bool:
        return "\0" not in decode(self.head[:64])

    def chunks(self) -> Iterator[bytes]:
        """UTF-16 is turned into UTF-8."""
        if webencodings.decode(self.head, webencodings.UTF8)[1] == webencodings.UTF8:
            return self._stored()
        return (text.encode() for text in webencodings.iter_decode(self._stored(), webencodings.UTF8)[0])

    def _stored(self) -> Iterator[bytes]:
        with self._open() as (file, content):
            while chunk := content.read(_CHUNK):
                self._refuse_expansion(file.tell(), content.tell())
                yield chunk

    def refuse_bomb(self) -> None:
        """Decompressing is far quicker than parsing, so the limit is tried first."""
        # `chunks` reports damage, once it has given all that comes before it.
        with self._open() as (file, content), suppress(*_DECOMPRESSION_ERRORS):
            while content is not file and content.read(_CHUNK):
                self._refuse_expansion(file.tell(), content.tell())

    def _refuse_expansion(self, consumed: int, produced: int) -> None:
        """Goes by the bytes read so far, so that a large bomb is refused as soon as a small one."""
        if produced > LARGEST_FILE:
            raise too_large(self._name)
        if produced > max(EXPANSION_ALWAYS_ALLOWED, consumed * GREATEST_EXPANSION):
            raise CritiqorError(
                f"{self._name} expands to over {GREATEST_EXPANSION} times its size, which is the limit. "
                "If it really is a log, decompress it first."
            )

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], IO[bytes] | gzip.GzipFile]]:
        """The file as it is stored, and its content."""
        try:
            with self._path.open("rb") as file:
                if self._path.stat().st_size > LARGEST_FILE:
                    raise too_large(self._name)
                magic = file.peek(4)
                if magic.startswith(b"\x1f\x8b"):
                    yield file, gzip.GzipFile(fileobj=file)
                elif magic.startswith(zstandard.FRAME_HEADER):
                    yield file, zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
                else:
                    yield file, file
        except _DECOMPRESSION_ERRORS as error:
            raise CritiqorError(f"{self._name} cannot be decompressed ({error}). Copy it again.") from error
        except OSError as error:
            raise CritiqorError(f"Cannot read {self._name}: {error.strerror}. Check the path.") from error


def too_large(name: str) -> CritiqorError:
    return CritiqorError(f"{name} is over the limit of {LARGEST_FILE // 2**30} GiB. Split it.")
