"""Critiqor's own evidence: an `events.jsonl` or a `session.json` from anywhere."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from critiqor.errors import CritiqorError, newer_format
from critiqor.events import EVENT_TYPES
from critiqor.importer import Event, Importer, Log, Record, Transcript, UnknownRecord
from critiqor.reading.records import parse_line, read_line
from critiqor.runs.folder import RunFolder
from critiqor.runs.normalizer import parse_event
from critiqor.runs.session_file import SESSION_FORMAT_VERSION
from critiqor_adapters.values import first, integer, keyword, label, mapping, objects, seconds

_KEYWORDS = ("type", "role", "status", "action", "origin")
_IDS = ("call_id", "session", "parent", "turn", "job")
_TIMELINE_START = b',"timeline":['


class OwnFiles(Importer):
    priority = 100

    def recognizes(self, log: Log) -> bool:
        if _sealed_head(log) is not None:
            return True
        events = [value for value in log.sample if _is_event(value)]
        return any(map(_is_session, log.sample)) or 2 * len(events) > len(log.sample)

    def other_files(self, log: Log) -> list[Path]:
        return [RunFolder(log.path.parent).info_path]

    def read(self, log: Log) -> Iterator[Transcript]:
        if (head := _sealed_head(log)) is not None:
            yield _session(log, head, _timeline(log))
        elif session := next(filter(_is_session, log.sample), None):
            entries = enumerate(objects(session["timeline"]))
            yield _session(log, session, (Record(entry, index) for index, entry in entries))
        else:
            yield Transcript(log.convert(_event), framework=_framework_beside(log.path))


def _is_event(value: dict[str, Any]) -> bool:
    kind = keyword(value.get("type"))
    if kind not in EVENT_TYPES or "v" in value:
        return kind in EVENT_TYPES or (integer(value.get("v")) is not None and "seq" in value)
    # Without a version, `message` and `tool_call` are words that other formats use too.
    return {"message": "text", "tool_call": "tool"}.get(kind, "type") in value


def _is_session(value: dict[str, Any]) -> bool:
    return "schema_version" in value and isinstance(value.get("timeline"), list)


def _sealed_head(log: Log) -> dict[str, Any] | None:
    """A `session.json` as finalize laid it out is read as a stream, whatever its size."""
    first_line = log.head.partition(b"\n")[0].rstrip()
    if first_line.endswith(_TIMELINE_START) and (record := parse_line(first_line + b"]}", 1)):
        return record.value if _is_session(record.value) else None
    return None


def _timeline(log: Log) -> Iterator[Record]:
    lines = log.lines()
    next(lines)
    for number, line in enumerate(lines, 2):
        if line.startswith(b"]"):
            return
        if isinstance(record := read_line(line.rstrip(b",\r "), number), Record):
            yield record
        elif line.strip():
            log.omissions.reject(*record)


def _session(log: Log, head: dict[str, Any], timeline: Iterable[Record]) -> Transcript:
    if (version := integer(head["schema_version"]) or 0) > SESSION_FORMAT_VERSION:
        raise newer_format(log.name, version, SESSION_FORMAT_VERSION)
    framework = label(mapping(mapping(head.get("runtime")).get("source")).get("framework"))
    return Transcript(log.convert(_event, timeline), framework=framework or "generic")


def _event(record: Record) -> Iterator[Event]:
    event = parse_event(json.dumps(_respelled(record.value)).encode())
    if event is None:
        kind = keyword(record.value.get("type"))
        if kind and kind not in EVENT_TYPES:
            raise UnknownRecord(kind)
        raise ValueError(f"it is no valid {kind or 'event'}")
    event.source_ref = record.ref
    yield event


def _respelled(fields: dict[str, Any]) -> dict[str, Any]:
    """A file written by hand has other spellings of times and keywords, and nulls for what is unknown."""
    clean = {name: value for name, value in fields.items() if value is not None}
    clean |= {name: keyword(clean[name]) for name in _KEYWORDS if name in clean}
    clean |= {name: label(clean[name]) for name in _IDS if type(clean.get(name)) is int}
    time = first(clean, "time", "timestamp")
    clean["time"] = 0 if time == 0 else seconds(time)
    return clean


def _framework_beside(evidence: Path) -> str:
    with suppress(CritiqorError):
        return RunFolder(evidence.parent).info().source.framework
    return "generic"
