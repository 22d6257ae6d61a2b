"""Holds back spans whose other parts are still on their way, so that a run's events keep their order."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from critiqor.recent import Recent
from critiqor_adapters.otel import conventions
from critiqor_adapters.otel.messages import holds_reply, lacks_messages
from critiqor_adapters.otel.spans import Note, Part, Span

PATIENCE_SECONDS = 6.0
"""An SDK exports spans and logs apart, by default each at least every five seconds."""
MOST_HELD_SPANS = 20_000


class _Batch(NamedTuple):
    deadline: float
    spans: list[Span]


class WaitingRoom:
    """A model call waits for the log records with its messages, and an agent's total for its model calls."""

    def __init__(self) -> None:
        self._batches: deque[_Batch] = deque()
        self._awaited_logs: set[str] = set()
        self._awaited_calls: set[str] = set()
        self._replied: Recent[str, None] = Recent()
        self._traces_with_calls: Recent[str, None] = Recent()
        self._expects_logs = True

    @property
    def deadline(self) -> float | None:
        return self._batches[0].deadline if self._batches else None

    def admit(self, parts: Iterable[Part], now: float) -> list[Part]:
        """What can go on, of these parts and of those that waited."""
        passing: list[Part] = []
        spans: list[Span] = []
        for part in parts:
            if isinstance(part, Span):
                spans.append(part)
                continue
            passing.append(part)
            if isinstance(part, Note) and holds_reply(part):
                self._expects_logs, self._replied[part.span] = True, None
                self._awaited_logs.discard(part.span)
        for span in spans:
            self._note_needs(span)
        self._awaited_calls = {t for t in self._awaited_calls if t not in self._traces_with_calls}
        if spans:
            self._batches.append(_Batch(now + PATIENCE_SECONDS, spans))
        return [*passing, *self._leaving(now)]

    def _note_needs(self, span: Span) -> None:
        kind = conventions.kind_of(span)
        if kind == "model":
            self._traces_with_calls[span.trace] = None
            if self._expects_logs and span.id not in self._replied and lacks_messages(span):
                self._awaited_logs.add(span.id)
        elif kind == "agent" and conventions.counts_tokens(span):
            self._awaited_calls.add(span.trace)

    def _leaving(self, now: float) -> list[Span]:
        leaving: list[Span] = []
        held = sum(len(batch.spans) for batch in self._batches)
        while self._batches:
            is_waiting = self._awaited_logs or self._awaited_calls
            if is_waiting and now < self._batches[0].deadline and held - len(leaving) < MOST_HELD_SPANS:
                break
            for span in self._batches.popleft().spans:
                leaving.append(span)
                self._awaited_calls.discard(span.trace)
                if span.id in self._awaited_logs:  # most senders never log messages
                    self._awaited_logs.remove(span.id)
                    self._expects_logs = False
        return leaving
