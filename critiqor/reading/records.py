"""JSON text as records: of one line, or of a document that is read whole."""

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from critiqor.errors import CritiqorError
from critiqor.files import decode

LONGEST_LINE = 64 * 2**20
LARGEST_DOCUMENT = 256 * 2**20
MOST_BARE_CONTAINERS = 1_000_000

# What code raises when a record does not have the shape that its format promises
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)

_NEXT_VALUE = re.compile(r"[^\s,\ufeff]")
_DECODER = json.JSONDecoder(strict=False)


class Record(NamedTuple):
    value: dict[str, Any]
    """An object. A record that is an array is given as `{"items": [...]}`."""
    ref: int
    """The line that it starts on, from 1, or its index in the file's array, from 0."""
    caught_up: bool = False
    """The log is still being written and nothing follows yet: hold no events back for the next record."""


def parse_line(line: bytes, number: int) -> Record | None:
    if _is_mostly_brackets(line):
        return None
    try:
        return _record(_DECODER.decode(decode(line)), number)
    except (ValueError, RecursionError):
        return None


def parse_document(chunks: Iterable[bytes], name: str) -> list[Record | None]:
    """The items of an array, or values that follow one another. None stands for something unreadable."""
    text = _whole_text(chunks, name)
    records: list[Record | None] = []
    opening = _NEXT_VALUE.search(text)
    in_array = opening is not None and opening[0] == "["
    position = opening.end() if opening and in_array else 0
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
                f"{name} is not valid JSON ({problem}). Repair it, or export it again."
            ) from error
        records.append(_record(value, len(records) if in_array else line))
        line += text.count("\n", start.start(), position)
    if in_array and (start is None or _NEXT_VALUE.search(text, start.end())):
        records.append(None)
    return records


def _whole_text(chunks: Iterable[bytes], name: str) -> str:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > LARGEST_DOCUMENT:
            raise CritiqorError(
                f"{name} is one JSON document of over {LARGEST_DOCUMENT // 2**20} MiB, which is the limit. "
                "Split it, or write it with one record to a line."
            )
    if _is_mostly_brackets(content):
        raise CritiqorError(
            f"{name} is over {MOST_BARE_CONTAINERS:,} arrays and objects with next to nothing in them, "
            "which is the limit. Check that it is a log."
        )
    return decode(content)


def _is_mostly_brackets(text: bytes | bytearray) -> bool:
    """Parsed, `[{},{},...]` takes fifty times its size in memory. A log has over 8 bytes to a bracket."""
    if len(text) <= MOST_BARE_CONTAINERS:
        return False
    return text.count(b"{") + text.count(b"[") > max(MOST_BARE_CONTAINERS, len(text) // 8)


def _record(value: Any, ref: int) -> Record | None:
    if isinstance(value, list):
        value = {"items": value}
    return Record(value, ref) if isinstance(value, dict) else None
