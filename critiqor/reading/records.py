"""JSON text as records: of one line, or of a document that is read whole."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from pydantic_core import from_json

from critiqor.errors import CritiqorError
from critiqor.files import decode
from critiqor.lazy_regex import regex
from critiqor.reading.lines import OVERLONG

LONGEST_LINE = 64 * 2**20
LARGEST_DOCUMENT = 256 * 2**20
MOST_BARE_CONTAINERS = 1_000_000

# What code raises when a record does not have the shape that its format promises
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)

_NEXT_VALUE = regex(r"[^\s,\ufeff]")
_DECODER = json.JSONDecoder(strict=False)


class Record(NamedTuple):
    value: dict[str, Any]
    """An object. A record that is an array is given as `{"items": [...]}`."""
    ref: int
    """The line that it starts on, from 1, or its index in the file's array, from 0."""
    caught_up: bool = False
    """The log is still being written and nothing follows yet: hold no events back for the next record."""


class Damage(NamedTuple):
    """Stands where a record could not be read."""

    place: str
    why: str


def parse_line(line: bytes, number: int) -> Record | None:
    record = read_line(line, number)
    return record if isinstance(record, Record) else None


def read_line(line: bytes, number: int) -> Record | Damage:
    if line == OVERLONG:
        return Damage(f"line {number}", f"it is over the limit of {LONGEST_LINE // 2**20} MiB")
    if _is_mostly_brackets(line):
        return Damage(f"line {number}", "it is nearly all brackets")
    try:
        return _record(from_json(line), number, "line")  # twice as quick, but strict
    except ValueError:
        return _read_leniently(line, number)


def _read_leniently(line: bytes, number: int) -> Record | Damage:
    try:
        return _record(_DECODER.decode(decode(line)), number, "line")
    except (ValueError, RecursionError) as error:
        return Damage(f"line {number}", _why_not_json(error))


def parse_document(chunks: Iterable[bytes], name: str) -> tuple[list[Record | Damage], str]:
    """The items of an array, or values that follow one another; and what their `ref` counts."""
    text = _whole_text(chunks, name)
    records: list[Record | Damage] = []
    opening = _NEXT_VALUE.search(text)
    in_array = opening is not None and opening[0] == "["
    position = opening.end() if opening and in_array else 0
    line, unit = 1, "item" if in_array else "line"
    while (start := _NEXT_VALUE.search(text, position)) and not (in_array and start[0] == "]"):
        line += text.count("\n", position, start.start())
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            if records:  # a file that was cut short keeps what came before the cut
                return [*records, Damage(f"line {line}", _why_not_json(error))], unit
            problem = "it is nested too deeply" if isinstance(error, RecursionError) else error
            raise CritiqorError(
                f"{name} is not valid JSON ({problem}). Repair it, or export it again."
            ) from error
        records.append(_record(value, len(records) if in_array else line, unit))
        line += text.count("\n", start.start(), position)
    if in_array and (start is None or _NEXT_VALUE.search(text, start.end())):
        records.append(
            Damage(f"line {line}", "text follows the array" if start else "the array is not closed")
        )
    return records, unit


def _why_not_json(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"it is not JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
    return "it is nested too deeply" if isinstance(error, RecursionError) else str(error)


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


def _record(value: Any, ref: int, unit: str) -> Record | Damage:
    if isinstance(value, list):
        value = {"items": value}
    return Record(value, ref) if isinstance(value, dict) else Damage(f"{unit} {ref}", "it is no JSON object")
