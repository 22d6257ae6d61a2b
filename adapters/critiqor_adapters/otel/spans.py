"""Spans in one shape, from OTLP JSON, the SDK's own JSON, or the exports of tracing services."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from critiqor_adapters.values import amount, decoded, first, label, mapping, objects, seconds

_ISO_DURATION = re.compile(r"PT(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,9}(?:\.\d{1,12})?)S)?")
_HEX = re.compile(r"(?:0x)?([0-9a-fA-F]{8,32})")
_CONTAINERS = ("resourceSpans", "resource_spans", "resourceLogs", "resource_logs", "batches")


@dataclass
class Note:
    """A span's event, or a log record that names the span."""

    name: str
    fields: dict[str, Any]
    span: str = ""


@dataclass
class Span:
    id: str
    trace: str
    parent: str
    name: str
    start: float | None
    end: float | None
    attributes: dict[str, Any]
    error: str | None = None
    service: str = ""
    notes: list[Note] = field(default_factory=list)

    def get(self, *names: str) -> Any:
        return first(self.attributes, *names)


def holds_spans(value: dict[str, Any]) -> bool:
    if any(isinstance(value.get(name), list) for name in _CONTAINERS) or _is_span(value):
        return True
    return any(map(holds_spans, objects(first(value, "spans", "data", "items"))[:1]))


def parts_of(value: dict[str, Any]) -> Iterator[Span | Note]:
    """Everything in one export request, list of spans, or span."""
    if _is_span(value):
        yield from _tree(value, "", "", label(value.get("service_name")))
        return
    for inner in objects(first(value, "spans", "data", "items")):
        yield from parts_of({"trace_id": first(value, "trace_id", "traceId", "traceID"), **inner})
    for resource in (resource for name in _CONTAINERS for resource in objects(value.get(name))):
        service = label(_attributes(mapping(resource.get("resource")).get("attributes")).get("service.name"))
        scopes = first(
            resource, "scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs", "scope_logs"
        )
        for scope in objects(scopes):
            for span in objects(scope.get("spans")):
                yield from _tree(span, "", "", service)
            yield from map(_log_note, objects(first(scope, "logRecords", "log_records")))


def span_from(fields: dict[str, Any], service: str = "") -> Span:
    fields = {**mapping(fields.get("context")), **fields}
    attributes = _attributes(first(fields, "attributes", "span_attributes", "tags"))
    attributes |= {name[11:]: value for name, value in fields.items() if name.startswith("attributes.")}
    if isinstance(kind := fields.get("span_kind"), str):
        attributes.setdefault("openinference.span.kind", kind)
    start = _moment(
        fields, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp"
    )
    end = _moment(fields, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
    if end is None and start is not None:
        end = start + _length(fields.get("duration"))
    notes = [
        Note(label(first(event, "name", "Name")), _attributes(first(event, "attributes", "Attributes")))
        for event in objects(fields.get("events"))
    ]
    resource = first(mapping(fields.get("resource")), "attributes") or fields.get("resource_attributes")
    return Span(
        id=_identifier(first(fields, "spanId", "span_id", "spanID", "context.span_id")),
        trace=_identifier(first(fields, "traceId", "trace_id", "traceID", "context.trace_id")),
        parent=_identifier(first(fields, "parentSpanId", "parent_span_id", "parent_id", "parentId")),
        name=label(first(fields, "name", "span_name", "operationName")),
        start=start,
        end=end,
        attributes=attributes,
        error=_error(fields, attributes, notes),
        service=service or label(_attributes(resource).get("service.name")),
        notes=notes,
    )


def _is_span(value: dict[str, Any]) -> bool:
    has_id = first(
        {**mapping(value.get("context")), **value}, "spanId", "span_id", "spanID", "context.span_id"
    )
    is_named = first(value, "name", "span_name", "operationName") is not None
    return (
        is_named
        and "role" not in value
        and (has_id is not None or isinstance(value.get("attributes"), dict | list))
    )


def _tree(fields: dict[str, Any], trace: str, parent: str, service: str) -> Iterator[Span]:
    span = span_from(fields, service)
    span.trace, span.parent = span.trace or trace, span.parent or parent
    yield span
    for child in objects(first(fields, "child_spans", "children")):
        yield from _tree(child, span.trace, span.id, span.service)


def _log_note(record: dict[str, Any]) -> Note:
    attributes = _attributes(record.get("attributes"))
    name = label(first(record, "eventName", "event_name") or attributes.get("event.name"))
    body = mapping(decoded(_plain(record.get("body"))))
    return Note(name, attributes | body, _identifier(first(record, "spanId", "span_id")))


def _identifier(value: Any) -> str:
    """In hexadecimal, as tracing tools show it. Protobuf's JSON has it in base64."""
    text = f"{value:016x}" if type(value) is int else label(value)
    if match := _HEX.fullmatch(text):
        return match[1].lower() if match[1].strip("0") else ""
    if len(text) in (12, 24) and text.endswith("="):
        try:
            return base64.b64decode(text, validate=True).hex()
        except ValueError:
            pass
    return text


def _moment(fields: dict[str, Any], *names: str) -> float | None:
    nanoseconds = first(fields, *(name for name in names if name.lower().endswith("nano")))
    if nanoseconds is not None:
        return amount(float(nanoseconds) / 1e9)
    return seconds(first(fields, *names))


def _length(duration: Any) -> float:
    if match := _ISO_DURATION.fullmatch(label(duration)):
        return sum(float(part or 0) * unit for part, unit in zip(match.groups(), (3600, 60, 1), strict=True))
    return (amount(duration) or 0) / 1e6  # Jaeger and Zipkin count microseconds


def _attributes(listed: Any) -> dict[str, Any]:
    if isinstance(listed, list):
        return {label(pair.get("key")): _plain(pair.get("value")) for pair in objects(listed)}
    flat: dict[str, Any] = {}
    for name, value in mapping(decoded(listed)).items():
        # Some exports nest the parts of a name.
        if isinstance(value, dict) and name in (
            "llm",
            "gen_ai",
            "tool",
            "input",
            "output",
            "openinference",
            "session",
        ):
            flat |= dict(_flattened(name, value))
        else:
            flat[str(name)] = value
    return flat


def _flattened(prefix: str, value: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    yield prefix, value
    for name, inner in value.items():
        if isinstance(inner, dict):
            yield from _flattened(f"{prefix}.{name}", inner)
        else:
            yield f"{prefix}.{name}", inner


def _plain(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(value, dict) or len(value) > 1:
        return value
    for kind, inner in value.items():
        if kind in ("arrayValue", "array_value"):
            return [_plain(item) for item in mapping(inner).get("values") or []]
        if kind in ("kvlistValue", "kvlist_value"):
            return _attributes(mapping(inner).get("values") or [])
        if kind in ("intValue", "int_value") and isinstance(inner, str) and inner.lstrip("-").isdecimal():
            return int(inner[:20])
        return inner if kind.lower().endswith("value") else value
    return None


def _error(fields: dict[str, Any], attributes: dict[str, Any], notes: list[Note]) -> str | None:
    status = fields.get("status")
    code = first({**fields, **mapping(status)}, "code", "status_code", "statusCode") or status
    kind = label(attributes.get("error.type"))
    if not (label(code).upper().endswith(("2", "ERROR")) or kind or attributes.get("error") is True):
        return None
    raised = next((note.fields for note in reversed(notes) if note.name == "exception"), attributes)
    exception = ": ".join(
        filter(None, (label(raised.get("exception.type")), str(raised.get("exception.message") or "")))
    )
    described = first({**fields, **mapping(status)}, "message", "description", "status_message")
    return str(
        described or exception or attributes.get("error.message") or kind or "The span ended in an error."
    )
