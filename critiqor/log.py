"""A file of JSON in any layout, as a stream of records: lines, the items of an array, or whole documents."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

import zstandard

from critiqor.errors import CritiqorError
from critiqor.files import decode

LARGEST_FILE = 8 * 2**30
LARGEST_DOCUMENT = 256 * 2**20
LONGEST_LINE = 64 * 2**20
GREATEST_EXPANSION = 500
SAMPLE_SIZE = 50
MOST_BARE_CONTAINERS = 1_000_000

# What code raises when a record does not have the shape that its format promises
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)

_CHUNK = 2**18
_DECOMPRESSION_ERRORS = (gzip.BadGzipFile, EOFError, zlib.error, zstandard.ZstdError)
_OVERLONG = b"overlong"
_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_NEXT_VALUE = re.compile(r"[^\s,\ufeff]")
_ARRAY_OF_OBJECTS = re.compile(r"\[\s*[\[{\]]")
_DECODER = json.JSONDecoder(strict=False)

T = TypeVar("T")


class Record(NamedTuple):
    value: dict[str, Any]
    """An object. A record that is an array is given as `{"items": [...]}`."""
    ref: int
    """The line that it starts on, from 1, or its index in the file's array, from 0."""
    caught_up: bool = False
    """The log is still being written and nothing follows yet: hold no events back for the next record."""


class Log:
    """Takes gzip, zstd, a BOM, UTF-16 and CRLF in its stride, and counts what it cannot read."""

    growing = False
    """True for a log that is followed while it is written, whose records end only when monitoring does."""

    def __init__(self, path: Path, name: str | None = None, most_recent: int | None = None) -> None:
        self.path = path
        self.name = name or str(path)
        """What messages call it."""
        self.most_recent = most_recent
        """If set, a store of many sessions should give only this many, the latest."""
        self.unreadable = 0

    @cached_property
    def head(self) -> bytes:
        """The first 4 KiB, decompressed."""
        with self._open() as file:
            return file.read(4096)

    @cached_property
    def sample(self) -> list[dict[str, Any]]:
        """The values of the first records."""
        is_text = self.head.startswith(_UTF16) or b"\0" not in self.head[:64]
        return [record.value for record in islice(self._parsed(), SAMPLE_SIZE if is_text else 0) if record]

    def records(self) -> Iterator[Record]:
        for record in self._parsed():
            if record:
                yield record
            else:
                self.unreadable += 1

    def convert(
        self, conversion: Callable[[Record], Iterable[T]], records: Iterable[Record] | None = None
    ) -> Iterator[T]:
        """Applies `conversion` to each record. One that it chokes on counts as unreadable."""
        for record in self.records() if records is None else records:
            try:
                yield from conversion(record)
            except MALFORMED:
                self.unreadable += 1

    def lines(self) -> Iterator[bytes]:
        """Every line as UTF-8, blank ones included."""
        splitter = LineSplitter()
        for chunk in chain(self.chunks(), [b"\n"]):
            yield from splitter.feed(chunk)

    def _parsed(self) -> Iterator[Record | None]:
        """None stands for something unreadable."""
        if self._document is not None:
            yield from self._document
            return
        for number, line in enumerate(self.lines(), 1):
            if line and not line.isspace():
                yield parse_line(line, number)

    @cached_property
    def _document(self) -> list[Record | None] | None:
        """The records of a file that does not hold one to a line. Such a file is read whole."""
        self._refuse_bomb()
        if self._holds_lines():
            return None
        content = bytearray()
        for chunk in self.chunks():
            content += chunk
            if len(content) > LARGEST_DOCUMENT:
                raise CritiqorError(
                    f"{self.name} is one JSON document of over {LARGEST_DOCUMENT // 2**20} MiB, which is the "
                    "limit. Split it, or write it with one record to a line."
                )
        if _is_mostly_brackets(content):
            raise CritiqorError(
                f"{self.name} is over {MOST_BARE_CONTAINERS:,} arrays and objects with next to nothing in "
                "them, which is the limit. Check that it is a log."
            )
        return self._values(decode(bytes(content)))

    def _refuse_bomb(self) -> None:
        """Decompressing is far quicker than parsing, so the limit is tried first."""
        with self._open() as file, suppress(*_DECOMPRESSION_ERRORS):  # the reader reports those, in its place
            while not isinstance(file, io.BufferedReader) and file.read(_CHUNK):
                self._refuse_expansion(file.tell())

    def _refuse_expansion(self, size: int) -> None:
        limit = min(LARGEST_FILE, max(LONGEST_LINE, self.path.stat().st_size * GREATEST_EXPANSION))
        if size > limit:
            raise CritiqorError(
                f"{self.name} expands to over {limit // 2**20:,} MiB, the limit for a file of its "
                "size. If it really is a log, decompress it first."
            )

    def _holds_lines(self) -> bool:
        start = decode(self.head).lstrip()
        if not (start.startswith("{") or _ARRAY_OF_OBJECTS.match(start)):
            return True
        first, *rest = islice((line.strip() for line in self.lines() if line.strip()), 2)
        if not rest or first.endswith(b","):
            return False
        # A damaged first line does not make a document of a log whose next line is whole.
        next_is_whole = start[0] == "{" and rest[0].startswith(b"{") and not first.endswith(b"[")
        return bool(parse_line(first, 1) or (next_is_whole and parse_line(rest[0], 2)))

    def _values(self, text: str) -> list[Record | None]:
        records: list[Record | None] = []
        opening = len(text) - len(text.lstrip("\ufeff \t\r\n"))
        in_array = text.startswith("[", opening)
        position = opening + 1 if in_array else 0
        line = 1
        while (start := _NEXT_VALUE.search(text, position)) and not (in_array and start[0] == "]"):
            line += text.count("\n", position, start.start())
            try:
                value, position = _DECODER.raw_decode(text, start.start())
            except (ValueError, RecursionError) as error:
                if records:  # a file that was cut short keeps what came before the cut
                    return [*records, None]
                problem = "it is nested too deeply" if isinstance(error, RecursionError) else error
                raise CritiqorError(
                    f"{self.name} is not valid JSON ({problem}). Repair it, or export it again."
                ) from error
            records.append(_record(value, len(records) if in_array else line))
            line += text.count("\n", start.start(), position)
        if in_array and (start is None or _NEXT_VALUE.search(text, start.end())):
            records.append(None)
        return records

    def chunks(self) -> Iterator[bytes]:
        """The content, decompressed, with UTF-16 turned into UTF-8."""
        wide = codecs.getincrementaldecoder("utf-16")("replace") if self.head.startswith(_UTF16) else None
        with self._open() as file:
            while chunk := file.read(_CHUNK):
                self._refuse_expansion(file.tell())
                yield wide.decode(chunk).encode("utf-8", "replace") if wide else chunk

    @contextmanager
    def _open(self) -> Iterator[IO[bytes] | io.BufferedIOBase]:
        try:
            with self.path.open("rb") as file:
                if self.path.stat().st_size > LARGEST_FILE:
                    raise too_large(self.name)
                magic = file.peek(4)
                if magic.startswith(b"\x1f\x8b"):
                    yield gzip.GzipFile(fileobj=file)
                elif magic.startswith(zstandard.FRAME_HEADER):
                    yield zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
                else:
                    yield file
        except _DECOMPRESSION_ERRORS as error:
            raise CritiqorError(f"{self.name} cannot be decompressed ({error}). Copy it again.") from error
        except OSError as error:
            raise CritiqorError(f"Cannot read {self.name}: {error.strerror}. Check the path.") from error


class LineSplitter:
    """Splits chunks into lines, and never holds more than the longest line allowed."""

    def __init__(self) -> None:
        self._partial = bytearray()
        self._overlong = False

    def feed(self, chunk: bytes) -> list[bytes]:
        *lines, rest = chunk.split(b"\n")
        if lines:
            lines[0] = _OVERLONG if self._overlong else bytes(self._partial) + lines[0]
            self._partial.clear()
            self._overlong = False
        if not self._overlong:
            self._partial += rest
        if len(self._partial) > LONGEST_LINE:
            self._partial.clear()
            self._overlong = True
        return lines


def too_large(name: str) -> CritiqorError:
    return CritiqorError(f"{name} is over the limit of {LARGEST_FILE // 2**30} GiB. Split it.")


def parse_line(line: bytes, number: int) -> Record | None:
    if _is_mostly_brackets(line):
        return None
    try:
        return _record(_DECODER.decode(decode(line)), number)
    except (ValueError, RecursionError):
        return None


def _is_mostly_brackets(text: bytes | bytearray) -> bool:
    """Parsed, `[{},{},...]` takes fifty times its size in memory. A log has over 8 bytes to a bracket."""
    if len(text) <= MOST_BARE_CONTAINERS:
        return False
    return text.count(b"{") + text.count(b"[") > max(MOST_BARE_CONTAINERS, len(text) // 8)


def _record(value: Any, ref: int) -> Record | None:
    if isinstance(value, list):
        value = {"items": value}
    return Record(value, ref) if isinstance(value, dict) else None
