"""A file's bytes, with gzip and zstd undone and the limits on size enforced."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO

import zstandard

from critiqor.errors import CritiqorError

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
        with self._open() as file:
            return file.read(4096)

    @property
    def is_text(self) -> bool:
        return self._is_utf16 or b"\0" not in self.head[:64]

    def chunks(self) -> Iterator[bytes]:
        """UTF-16 is turned into UTF-8."""
        wide = codecs.getincrementaldecoder("utf-16")("replace") if self._is_utf16 else None
        with self._open() as file:
            while chunk := file.read(_CHUNK):
                self._refuse_expansion(file.tell())
                yield wide.decode(chunk).encode("utf-8", "replace") if wide else chunk

    def refuse_bomb(self) -> None:
        """Decompressing is far quicker than parsing, so the limit is tried first."""
        with self._open() as file, suppress(*_DECOMPRESSION_ERRORS):  # `chunks` reports those, in their place
            is_compressed = not isinstance(file, io.BufferedReader)
            while is_compressed and file.read(_CHUNK):
                self._refuse_expansion(file.tell())

    @property
    def _is_utf16(self) -> bool:
        return self.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))

    def _refuse_expansion(self, size: int) -> None:
        limit = max(EXPANSION_ALWAYS_ALLOWED, self._path.stat().st_size * GREATEST_EXPANSION)
        if size > LARGEST_FILE:
            raise too_large(self._name)
        if size > limit:
            raise CritiqorError(
                f"{self._name} expands to over {limit // 2**20:,} MiB, the limit for a file of its "
                "size. If it really is a log, decompress it first."
            )

    @contextmanager
    def _open(self) -> Iterator[IO[bytes] | io.BufferedIOBase]:
        try:
            with self._path.open("rb") as file:
                if self._path.stat().st_size > LARGEST_FILE:
                    raise too_large(self._name)
                magic = file.peek(4)
                if magic.startswith(b"\x1f\x8b"):
                    yield gzip.GzipFile(fileobj=file)
                elif magic.startswith(zstandard.FRAME_HEADER):
                    yield zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
                else:
                    yield file
        except _DECOMPRESSION_ERRORS as error:
            raise CritiqorError(f"{self._name} cannot be decompressed ({error}). Copy it again.") from error
        except OSError as error:
            raise CritiqorError(f"Cannot read {self._name}: {error.strerror}. Check the path.") from error


def too_large(name: str) -> CritiqorError:
    return CritiqorError(f"{name} is over the limit of {LARGEST_FILE // 2**30} GiB. Split it.")
