"""Spans in one shape, from OTLP JSON, the SDK's own JSON, or the exports of tracing services."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from critiqor.reading.records import MALFORMED
from critiqor_adapters.otel.span_values import (
    flat_attributes,
    identifier,
    length_in_seconds,
    moment_in,
    unwrapped,
)
from critiqor_adapters.values import decoded, first, label, mapping, objects, under

_OTLP_FIELDS = frozenset({"spanId", "span_id", "name", "attributes"})
_DEEPEST_NAME = 12
_WITHHELD = "__REDACTED__"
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

    def unflattened(self, prefix: str) -> Any:
        """Attributes such as `prefix.0.role` as the lists and objects that they were flattened from."""
        root: dict[str, Any] = {}
        for name, value in under(f"{prefix}.", self.attributes).items():
            *path, leaf = name.split(".", _DEEPEST_NAME)
            node = root
            for part in path:
                if not isinstance(node.get(part), dict):
                    node[part] = {}
                node = node[part]
            node.setdefault(leaf, value)
        return _with_lists({name: value for name, value in root.items() if name.isdecimal()})


@dataclass
class Rejected:
    """Stands for a span of an export request that cannot be read."""

    reason: str


Part = Span | Note | Rejected


def holds_spans(value: dict[str, Any]) -> bool:
    if any(isinstance(value.get(name), list) for name in _CONTAINERS) or _is_span(value):
        return True
    return any(map(holds_spans, objects(first(value, "spans", "data", "items"))[:1]))


def parts_of(value: dict[str, Any]) -> Iterator[Part]:
    """Everything in one export request, list of spans, or span."""
    if _is_span(value):
        yield from _tree(value, "", "", label(value.get("service_name")))
        return
    for inner in objects(first(value, "spans", "data", "items")):
        yield from parts_of({"trace_id": first(value, "trace_id", "traceId", "traceID"), **inner})
    for resource in (resource for name in _CONTAINERS for resource in objects(value.get(name))):
        service = label(
            flat_attributes(mapping(resource.get("resource")).get("attributes")).get("service.name")
        )
        scopes = first(
            resource, "scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs", "scope_logs"
        )
        for scope in objects(scopes):
            yield from _exported(scope.get("spans") or [], service)
            yield from map(_log_note, objects(first(scope, "logRecords", "log_records")))


def _exported(spans: Any, service: str) -> Iterator[Part]:
    for fields in spans if isinstance(spans, list) else [None]:
        try:
            if not (isinstance(fields, dict) and fields.keys() & _OTLP_FIELDS):
                raise ValueError("it is not a span")
            yield from list(_tree(fields, "", "", service))
        except MALFORMED as error:
            yield Rejected(str(error) if type(error) is ValueError else "a field has the wrong shape")


def span_from(fields: dict[str, Any], service: str = "") -> Span:
    fields = {**mapping(fields.get("context")), **fields}
    attributes = flat_attributes(first(fields, "attributes", "span_attributes", "tags"))
    attributes |= under("attributes.", fields)
    attributes = {name: value for name, value in attributes.items() if value != _WITHHELD}
    if isinstance(kind := fields.get("span_kind"), str):
        attributes.setdefault("openinference.span.kind", kind)
    start = moment_in(
        fields, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp"
    )
    end = moment_in(fields, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
    if end is None and start is not None:
        end = start + length_in_seconds(fields.get("duration"))
    notes = [_event_note(event) for event in objects(first(fields, "events", "logs"))]
    resource = first(mapping(fields.get("resource")), "attributes") or fields.get("resource_attributes")
    return Span(
        id=identifier(first(fields, "spanId", "span_id", "spanID", "context.span_id")),
        trace=identifier(first(fields, "traceId", "trace_id", "traceID", "context.trace_id")),
        parent=identifier(_parent(fields)),
        name=label(first(fields, "name", "span_name", "operationName")),
        start=start,
        end=end,
        attributes=attributes,
        error=_error(fields, attributes, notes),
        service=service or label(flat_attributes(resource).get("service.name")),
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


def _parent(fields: dict[str, Any]) -> Any:
    jaeger = (
        link.get("spanID") for link in objects(fields.get("references")) if link.get("refType") == "CHILD_OF"
    )
    return (
        first(fields, "parentSpanId", "parent_span_id", "parent_id", "parentId")
        or mapping(fields.get("parentSpanContext")).get("spanId")
        or next(jaeger, None)
    )


def _event_note(event: dict[str, Any]) -> Note:
    fields = flat_attributes(first(event, "attributes", "Attributes", "fields"))
    name = label(first(event, "name", "Name") or fields.get("event"))
    return Note(name, fields | mapping(decoded(fields.get("gen_ai.event.content"))))


def _log_note(record: dict[str, Any]) -> Note:
    attributes = flat_attributes(record.get("attributes"))
    name = label(first(record, "eventName", "event_name") or attributes.get("event.name"))
    body = mapping(decoded(unwrapped(record.get("body"))))
    return Note(name, attributes | body, identifier(first(record, "spanId", "span_id")))


def _error(fields: dict[str, Any], attributes: dict[str, Any], notes: list[Note]) -> str | None:
    status = fields | mapping(fields.get("status"))
    code = first(status, "code", "status_code", "statusCode", "status") or attributes.get("otel.status_code")
    kind = label(attributes.get("error.type"))
    if not (label(code).upper().endswith(("2", "ERROR")) or kind or attributes.get("error") is True):
        return None
    raised = next((note.fields for note in reversed(notes) if note.name == "exception"), attributes)
    exception = ": ".join(
        filter(None, (label(raised.get("exception.type")), str(raised.get("exception.message") or "")))
    )
    described = first(status, "message", "description", "status_message") or attributes.get(
        "otel.status_description"
    )
    return str(
        described or exception or attributes.get("error.message") or kind or "The span ended in an error."
    )


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if node and all(name.isdecimal() for name in node):
        return [_with_lists(node[name]) for name in sorted(node, key=lambda name: (len(name), name))]
    return {name: _with_lists(value) for name, value in node.items()}
