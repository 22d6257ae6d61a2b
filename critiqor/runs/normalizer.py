"""Turns the bytes of an evidence file into typed events, however the bytes were chunked."""

import json
from functools import cache

from pydantic import TypeAdapter, ValidationError

from critiqor.errors import newer_format
from critiqor.events import EVENT_FORMAT_VERSION, AnyEvent, Event
from critiqor.files import decode

LONGEST_LINE = 16 * 2**20


@cache
def _event_type() -> TypeAdapter[Event]:
    return TypeAdapter(AnyEvent)


def parse_event(line: bytes) -> Event | None:
    """None for a line that is not an event."""
    try:
        event: Event = _event_type().validator.validate_json(line)
    except ValidationError:
        return _parse_leniently(line)
    _refuse_newer(event.v)
    return event


def _parse_leniently(line: bytes) -> Event | None:
    """JavaScript leaves lone surrogates when it cuts a string, and editors add a BOM."""
    try:
        fields = json.loads(decode(line))
        _refuse_newer(fields.get("v") if isinstance(fields, dict) and "type" in fields else None)
        return _event_type().validate_json(json.dumps(fields, ensure_ascii=False).encode("utf-8", "replace"))
    except (ValueError, RecursionError):
        return None


def _refuse_newer(version: object) -> None:
    if isinstance(version, int) and version > EVENT_FORMAT_VERSION:
        raise newer_format("This evidence", version, EVENT_FORMAT_VERSION)


def event_line(event: Event) -> bytes:
    """The event as evidence stores it."""
    fields = {"v": event.v, "type": event.type, **event.model_dump(exclude_defaults=True, exclude={"seq"})}
    try:
        text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"), default=repr, allow_nan=False)
    except (TypeError, ValueError):  # keys that are not text, or NaN, somewhere in the arguments
        fields = json.loads(event.model_dump_json(exclude={"seq"}, fallback=repr))
        text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
    return text.encode("utf-8", "replace") + b"\n"


class Normalizer:
    def __init__(self) -> None:
        self.lines = 0
        self.unreadable = 0
        self._partial = bytearray()
        self._overlong = False

    def feed(self, chunk: bytes) -> list[tuple[Event, bytes]]:
        """The events whose lines this chunk completes, each with its line."""
        *lines, rest = chunk.split(b"\n")
        if lines and (self._partial or self._overlong):
            lines[0] = b"overlong" if self._overlong else bytes(self._partial) + lines[0]
            self._partial.clear()
            self._overlong = False
        self._partial += rest
        if len(self._partial) > LONGEST_LINE:
            self._partial.clear()
            self._overlong = True
        events = []
        for line in lines:
            self.lines += 1
            if not line or line.isspace():
                continue
            if len(line) <= LONGEST_LINE and (event := parse_event(line)):
                event.seq = self.lines
                events.append((event, line))
            else:
                self.unreadable += 1
        return events

    def close(self) -> list[tuple[Event, bytes]]:
        """The last line, if it never got its newline."""
        return self.feed(b"\n") if self._partial or self._overlong else []
