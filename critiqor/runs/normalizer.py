"""Turns the bytes of an evidence file into typed events, however the bytes were chunked."""

import dataclasses
import json
import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import compress
from operator import attrgetter, ne

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from critiqor.errors import newer_format
from critiqor.events import EVENT_FORMAT_VERSION, AnyEvent, Event, StateTransition, ToolCallEvent
from critiqor.files import decode
from critiqor.reading.lines import LineSplitter

LONGEST_LINE = 16 * 2**20
DEEPEST_NESTING = 100

_FREE_FORM = (ToolCallEvent, StateTransition)
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=repr, allow_nan=False)


@cache
def _validator() -> Callable[[bytes], Event]:
    return TypeAdapter(AnyEvent).validator.validate_json


def parse_event(line: bytes) -> Event | None:
    """None for a line that is not an event."""
    read = _read(line)
    return read[0] if read else None


def _read(line: bytes) -> tuple[Event, bytes] | None:
    """The event and its line, which is written afresh if it was not strict JSON."""
    try:
        event = _validator()(line)
    except ValidationError:
        repaired = _parse_leniently(line)
        return (repaired, event_line(repaired)) if repaired else None
    if event.v > EVENT_FORMAT_VERSION:
        _refuse_newer(event.v)
    # Only these two hold free-form values, where pydantic lets NaN through.
    if type(event) in _FREE_FORM and (line.find(b"NaN") >= 0 or line.find(b"Infinity") >= 0):
        return event, event_line(event)
    return event, line


def _parse_leniently(line: bytes) -> Event | None:
    """JavaScript leaves lone surrogates when it cuts a string, and editors add a BOM."""
    try:
        fields = json.loads(decode(line))
        _refuse_newer(fields.get("v") if isinstance(fields, dict) and "type" in fields else None)
        repaired = _ENCODER.encode(_storable(fields, DEEPEST_NESTING)).encode("utf-8", "replace")
        return _validator()(repaired)
    except (ValueError, RecursionError):
        return None


def _refuse_newer(version: object) -> None:
    if isinstance(version, int) and version > EVENT_FORMAT_VERSION:
        raise newer_format("This evidence", version, EVENT_FORMAT_VERSION)


def event_line(event: Event) -> bytes:
    """The event as evidence stores it."""
    kind: type = type(event)
    names, defaults, values_of = _stored_fields(kind)
    values = values_of(event)
    fields: dict[str, object] = {"v": event.v, "type": event.type}
    fields.update(compress(zip(names, values, strict=True), map(ne, values, defaults)))
    if kind not in _FREE_FORM:
        with suppress(ValueError):  # a lone surrogate
            return to_json(fields) + b"\n"
    try:
        text = _ENCODER.encode(fields)
    except (TypeError, ValueError, RecursionError):
        text = _ENCODER.encode(_storable(fields, DEEPEST_NESTING))
    else:
        if text.count("[") + text.count("{") > DEEPEST_NESTING:
            text = _ENCODER.encode(_storable(fields, DEEPEST_NESTING))
    return text.encode("utf-8", "replace") + b"\n"


@cache
def _stored_fields(kind: type) -> tuple[list[str], list[object], Callable[[Event], tuple[object, ...]]]:
    """Their names, their defaults, and what gives their values."""
    defaults = {
        field.name: field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
        for field in dataclasses.fields(kind)
        if field.name not in ("seq", "record_id")
    }
    return list(defaults), list(defaults.values()), attrgetter(*defaults)


def _storable(value: object, depth: int) -> object:
    """Without what JSON cannot hold: keys that are not text, NaN, and nesting too deep to read back."""
    if isinstance(value, dict | list | tuple) and depth == 0:
        return "[nested too deeply]"
    if isinstance(value, dict):
        return {str(key): _storable(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(item, depth - 1) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


class Normalizer:
    def __init__(self) -> None:
        self.lines = 0
        self.unreadable = 0
        self._splitter = LineSplitter(LONGEST_LINE)

    def feed(self, chunk: bytes) -> list[tuple[Event, bytes]]:
        """The events whose lines this chunk completes, each with its line."""
        events = []
        for line in self._splitter.feed(chunk):
            self.lines += 1
            if not line or line.isspace():
                continue
            if read := _read(line):
                read[0].seq = self.lines
                events.append(read)
            else:
                self.unreadable += 1
        return events

    def close(self) -> list[tuple[Event, bytes]]:
        """The last line, if it never got its newline."""
        return self.feed(b"\n") if self._splitter.is_mid_line else []
