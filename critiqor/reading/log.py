"""A file of JSON in any layout, as a stream of records: lines, the items of an array, or whole documents."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from critiqor.files import decode
from critiqor.lazy_regex import regex
from critiqor.reading.content import Content
from critiqor.reading.lines import LineSplitter
from critiqor.reading.omissions import Omissions, UnknownRecord
from critiqor.reading.records import (
    LONGEST_LINE,
    MALFORMED,
    Damage,
    Record,
    parse_document,
    parse_line,
    read_line,
)

SAMPLE_SIZE = 50

_ARRAY_OF_OBJECTS = regex(r"\[\s*[\[{\]]")

T = TypeVar("T")


class Log:
    """Takes gzip, zstd, a BOM, UTF-16 and CRLF in its stride, and counts what it cannot read."""

    growing = False
    """True for a log that is followed while it is written, whose records end only when monitoring does."""
    changed_since: float | None = None
    """If set, a store of many sessions may leave out those that have not changed since this Unix time."""

    first_line = 1
    """Past 1 when an import reads on in a log that has grown. The importer then reads no other file."""

    def __init__(self, path: Path, name: str | None = None, most_recent: int | None = None) -> None:
        self.path = path
        self.name = name or str(path)
        """What messages call it."""
        self.most_recent = most_recent
        """If set, a store of many sessions should give only this many, the latest."""
        self.omissions = Omissions()
        self._unit = "line"
        self._content = Content(path, self.name)

    @property
    def unreadable(self) -> int:
        return self.omissions.unreadable

    @unreadable.setter
    def unreadable(self, count: int) -> None:
        self.omissions.unreadable = count

    @property
    def head(self) -> bytes:
        """The first 4 KiB, decompressed."""
        return self._content.head

    @cached_property
    def sample(self) -> list[dict[str, Any]]:
        """The values of the first records."""
        if not self._content.is_text:
            return []
        return [record.value for record in islice(self._parsed(), SAMPLE_SIZE) if isinstance(record, Record)]

    def records(self) -> Iterator[Record]:
        for record in self._parsed(self.first_line):
            if isinstance(record, Record):
                yield record
            else:
                self.omissions.reject(*record)

    def convert(
        self,
        conversion: Callable[[Record], Iterable[T]],
        records: Iterable[Record] | None = None,
        unit: str = "",
    ) -> Iterator[T]:
        """Applies `conversion` to each record. One that it chokes on counts as unreadable.

        `unit` names what the `ref` of the given records counts, such as "message" or "row".
        """
        for record in self.records() if records is None else records:
            try:
                yield from conversion(record)
            except UnknownRecord as kind:
                self.omissions.pass_over(str(kind))
            except MALFORMED as error:
                self.omissions.reject(f"{unit or self._unit} {record.ref}", error)

    def lines(self) -> Iterator[bytes]:
        """Every line as UTF-8, blank ones included."""
        splitter = LineSplitter(LONGEST_LINE)
        for chunk in chain(self.chunks(), [b"\n"]):
            yield from splitter.feed(chunk)

    def chunks(self) -> Iterator[bytes]:
        """The content, decompressed, with UTF-16 turned into UTF-8."""
        return self._content.chunks()

    def _parsed(self, first_line: int = 1) -> Iterator[Record | Damage]:
        if self._document is not None:
            records, self._unit = self._document
            yield from records
            return
        for number, line in islice(enumerate(self.lines(), 1), first_line - 1, None):
            if line and not line.isspace():
                yield read_line(line, number)

    @cached_property
    def _document(self) -> tuple[list[Record | Damage], str] | None:
        """The records of a file that does not hold one to a line. Such a file is read whole."""
        self._content.refuse_bomb()
        return None if self._holds_lines() else parse_document(self.chunks(), self.name)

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
