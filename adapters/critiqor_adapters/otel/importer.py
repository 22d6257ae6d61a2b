"""The importer for files of spans: a run for each conversation, or for each trace that names none."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from critiqor.errors import CritiqorError
from critiqor.importer import Event, Importer, Log, Record, Transcript
from critiqor_adapters.otel import conventions
from critiqor_adapters.otel.spans import Note, Part, Span, holds_spans, parts_of

MOST_SPANS = 200_000


class OpenTelemetry(Importer):
    priority = 10

    def recognizes(self, log: Log) -> bool:
        return any(map(holds_spans, log.sample))

    def other_files(self, log: Log) -> list[Path]:
        return []

    def read(self, log: Log) -> Iterator[Transcript]:
        if log.growing:
            yield Transcript(_as_written(log))
            return
        from critiqor_adapters.otel.events import SpanEvents

        notes: dict[str, list[Note]] = {}
        spans = []
        for held, part in enumerate(log.convert(_parts)):
            if held == MOST_SPANS:
                raise CritiqorError(
                    f"{log.name} holds over {MOST_SPANS:,} spans, which is the limit. Split it."
                )
            if isinstance(part, Span):
                spans.append(part)
            elif isinstance(part, Note):
                notes.setdefault(part.span, []).append(part)
            else:
                log.omissions.reject("a span", part.reason)
        for session, members in _runs(spans):
            converter = SpanEvents(log.omissions)
            parts: list[Span | Note] = [
                *members,
                *(note for span in members for note in notes.get(span.id, [])),
            ]
            yield Transcript(chain(converter.take(parts), converter.finish()), session or None)


def _parts(record: Record) -> Iterator[Part]:
    if not holds_spans(record.value) and "resourceMetrics" not in record.value:
        raise ValueError("it holds no spans")
    return parts_of(record.value)


def _as_written(log: Log) -> Iterator[Event]:
    from critiqor_adapters.otel.events import SpanEvents

    converter = SpanEvents(log.omissions)
    yield from log.convert(lambda record: converter.take(_parts(record)))
    yield from converter.finish()


def _runs(spans: list[Span]) -> Iterator[tuple[str, list[Span]]]:
    """Oldest first. Calls made outside any other span are each a trace, and a service's make one run."""
    sizes = Counter(span.trace for span in spans)
    conversations = {
        span.trace: name for span in reversed(spans) if (name := conventions.conversation_of(span))
    }
    runs: dict[tuple[str, str], list[Span]] = {}
    for span in sorted(spans, key=lambda span: span.start or 0):
        stands_alone = sizes[span.trace] == 1 and conventions.kind_of(span) in ("model", "tool")
        session = conversations.get(span.trace) or ("" if stands_alone else span.trace)
        runs.setdefault((session, "" if session else span.service), []).append(span)
    return ((session, members) for (session, _), members in runs.items())
