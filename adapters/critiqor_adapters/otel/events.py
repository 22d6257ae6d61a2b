"""Spans as events, whether they come all at once or in batches as they end."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from critiqor.importer import ErrorEvent, Event, StateTransition
from critiqor.reading.omissions import Omissions
from critiqor.reading.records import MALFORMED
from critiqor.recent import Recent
from critiqor_adapters.otel import conventions
from critiqor_adapters.otel.dialogue import Dialogue
from critiqor_adapters.otel.messages import ADK_CONTENT, holds_reply, lacks_messages
from critiqor_adapters.otel.spans import Note, Part, Rejected, Span, holds_spans, parts_of, span_from

REMEMBERED_SPANS = 100_000
REMEMBERED_SESSIONS = 500
DEEPEST_ANCESTRY = 100


def events_from_spans(spans: Iterable[Mapping[str, Any]]) -> list[Event]:
    """The events of finished spans, each a dict in any layout that the importer reads. Not yet masked."""
    parts: list[Part] = []
    for fields in map(dict, spans):
        parts += parts_of(fields) if holds_spans(fields) else [span_from(fields)]
    converter = SpanEvents()
    return [*converter.take(parts), *converter.finish()]


@dataclass(slots=True)
class _Node:
    """What is kept of a span, so that its relatives can be placed."""

    parent: str = ""
    kind: conventions.Kind = "other"
    name: str = ""
    holds_model_call: bool = False
    holds_embedding: bool = False
    is_paid: bool = False
    """Its own tokens were counted, for want of model calls that may yet come."""
    holds_work: bool = False
    holds_error: bool = False
    holds_itself: bool = False
    """Two instrumentors recorded the same tool call, one inside the other."""
    is_late: bool = False
    """Its children came in an earlier batch."""
    arrived: bool = False


class SpanEvents:
    def __init__(self, omissions: Omissions | None = None) -> None:
        self.omissions = omissions or Omissions()
        self._wordless: Recent[str, Span] = Recent(1000)
        self._answered: list[Span] = []
        self._nodes: Recent[tuple[str, str], _Node] = Recent(REMEMBERED_SPANS)
        self._notes: Recent[str, list[Note]] = Recent(1000)
        self._sessions: Recent[str, str] = Recent()
        self._dialogues: Recent[str, Dialogue] = Recent(REMEMBERED_SESSIONS)
        self._roots: Recent[str, str] = Recent()
        self._unnamed = 0

    def take(self, parts: Iterable[Part]) -> Iterator[Event]:
        """A span that was taken before is left out, since an exporter may send a batch twice."""
        spans = self._admit(list(parts))
        _hand_down_content(spans)
        for span in spans:
            self._tell_ancestors(span)
        yield from self._late_messages()
        broken = set()
        for *_, is_end, span in sorted(_moments(spans), key=lambda moment: moment[:-1]):
            try:
                if is_end:
                    yield from self._usage(span)
                yield from self._events(span, bool(is_end))
            except MALFORMED as error:
                if span.id not in broken:
                    broken.add(span.id)
                    self.omissions.reject(f"span {span.id}", error)

    def finish(self) -> Iterator[Event]:
        for dialogue in self._dialogues.values():
            yield from dialogue.unanswered()

    def root_of(self, event: Event) -> str:
        """The conversation, trace or service that an event just given belongs to, sub-agent or not."""
        return self._roots.get(event.session, event.session)

    def _admit(self, parts: list[Part]) -> list[Span]:
        self._nodes.reserve(3 * len(parts))
        notes: dict[str, list[Note]] = {}
        for part in parts:
            if isinstance(part, Note):
                notes.setdefault(part.span, []).append(part)
            elif isinstance(part, Rejected):
                self.omissions.reject("a span", part.reason)
        spans = []
        for span in (part for part in parts if isinstance(part, Span)):
            if not span.id:
                self._unnamed += 1
                span.id = f"span-{self._unnamed}"
            node = self._nodes.get((span.trace, span.id))
            if node and node.arrived:
                continue
            node = self._nodes[span.trace, span.id] = node or _Node()
            node.is_late, node.arrived = node.holds_work, True
            node.parent, node.kind = span.parent, conventions.kind_of(span)
            node.name = conventions.tool_of(span) if node.kind == "tool" else conventions.agent_of(span)
            span.notes += self._notes.pop(span.id, []) + notes.pop(span.id, [])
            if conversation := conventions.conversation_of(span):
                self._sessions.setdefault(span.trace, conversation)
            spans.append(span)
        for span_id, early in notes.items():  # log records are written before their span ends
            self._notes[span_id] = (self._notes.get(span_id, []) + early)[-1000:]
            if span_id in self._wordless and any(map(holds_reply, early)):
                self._answered.append(self._wordless.pop(span_id))
        return spans

    def _late_messages(self) -> Iterator[Event]:
        """Those of log records that came after their span."""
        answered, self._answered = self._answered, []
        for span in sorted(answered, key=lambda span: span.start or 0):
            span.notes += self._notes.pop(span.id, [])
            node = self._nodes.get((span.trace, span.id)) or _Node()
            common = {**self._place(span, node), "time": span.end}
            try:
                yield from self._dialogue(common["session"]).late_messages(span, common)
            except MALFORMED as error:
                self.omissions.reject(f"a log record of span {span.id}", error)

    def _dialogue(self, session: str) -> Dialogue:
        dialogue = self._dialogues[session] = self._dialogues.get(session) or Dialogue()
        return dialogue

    def _ancestry(self, span: Span) -> Iterator[tuple[str, _Node]]:
        """Nearest first. An ancestor that has not ended yet is stood in for."""
        parent = span.parent
        for _ in range(DEEPEST_ANCESTRY):
            if not parent or parent == span.id:
                return
            node = self._nodes.setdefault((span.trace, parent), _Node())
            yield parent, node
            parent = node.parent

    def _tell_ancestors(self, span: Span) -> None:
        own = self._nodes[span.trace, span.id]
        is_counted = own.kind in ("model", "agent") and conventions.counts_tokens(span)
        is_embedding = _embeds(span)
        has_failed = span.error is not None and conventions.is_about_agents(span)
        for distance, (_, node) in enumerate(self._ancestry(span)):
            node.holds_model_call |= is_counted or own.holds_model_call
            node.holds_embedding |= is_embedding
            node.holds_work |= own.kind != "other" or own.holds_work
            node.holds_error |= has_failed or own.holds_error
            node.holds_itself |= not distance and own.kind == node.kind == "tool" and own.name == node.name

    def _place(self, span: Span, own: _Node) -> dict[str, Any]:
        """An agent inside another is a sub-agent with its own session, unless it was recorded twice."""
        stands_alone = not span.parent and own.kind in ("model", "tool") and not own.holds_work
        root = self._sessions.setdefault(span.trace, span.service if stands_alone else span.trace)
        lineage = [(span.id, own), *self._ancestry(span), ("", _Node())]
        agents = [
            (span_id, node)
            for (span_id, node), (_, outer) in pairwise(lineage)
            if node.kind == "agent" and not (outer.kind == "agent" and node.name and node.name == outer.name)
        ]
        # An agent's span that ends after its children were placed cannot move them any more.
        sessions = [span_id for span_id, node in agents[:-1] if not node.is_late] + [root]
        self._roots[sessions[0]] = root
        agent = conventions.agent_of(span) or (agents[0][1].name if agents else span.service)
        parent = {"parent": sessions[1] or "main", "trigger": "subagent"} if sessions[1:] else {}
        return {"session": sessions[0], "agent": agent or None, "source_ref": span.id, **parent}

    def _events(self, span: Span, is_end: bool) -> Iterator[Event]:
        node = self._nodes[span.trace, span.id]
        is_whole = _is_whole(span, node)
        is_failed_step = is_end and span.error and not node.holds_error and conventions.is_about_agents(span)
        if node.kind == "other" and not (is_whole or is_failed_step):
            return
        common = {**self._place(span, node), "time": span.end if is_end else span.start}
        dialogue = self._dialogue(common["session"])
        if node.kind == "other" and not is_whole:
            yield ErrorEvent(message=span.error or "", **common)
        elif node.kind == "tool":
            if not node.holds_itself:
                yield from (dialogue.end_tool if is_end else dialogue.start_tool)(span, common)
        elif node.kind == "model" and not node.holds_model_call:
            if is_end and lacks_messages(span):
                self._wordless[span.id] = span
            yield from (dialogue.end_model_call if is_end else dialogue.start_model_call)(span, common)
        elif node.kind == "model" and span.parent:
            return
        elif is_end:
            yield from _end_of_agent(span, node, dialogue, common)
        elif not node.is_late:
            yield from dialogue.request_of(span, common)

    def _usage(self, span: Span) -> Iterator[Event]:
        """An agent's tokens are the sum of its model calls', and whichever comes first is counted."""
        node = self._nodes[span.trace, span.id]
        if _embeds(span):
            counts = not node.holds_embedding
        else:
            is_paid = node.holds_model_call or any(outer.is_paid for _, outer in self._ancestry(span))
            counts = not is_paid and (_is_whole(span, node) if node.kind == "other" else node.kind != "tool")
        if counts and conventions.counts_tokens(span):
            node.is_paid = not _embeds(span)
            # Only a model call's tokens are the size of the conversation.
            summed = node.kind != "model" or None
            if usage := conventions.usage_of(span, **self._place(span, node), time=span.end, summed=summed):
                yield usage


def _is_whole(span: Span, node: _Node) -> bool:
    return not span.parent and (node.holds_work or conventions.is_about_agents(span))


def _embeds(span: Span) -> bool:
    return conventions.is_embedding(span) and conventions.counts_tokens(span)


def _end_of_agent(span: Span, node: _Node, dialogue: Dialogue, common: dict[str, Any]) -> Iterator[Event]:
    yield from dialogue.conclude(span, common)
    if span.error and not node.holds_error:
        yield ErrorEvent(message=span.error, **common)
    if not span.parent or "parent" in common or node.kind == "agent":
        details = {"outcome": "error", "reason": span.error} if span.error else {"outcome": "ok"}
        yield StateTransition(state="turn_end", details=details, **common)


def _hand_down_content(spans: list[Span]) -> None:
    """Google ADK records a model call's messages in a span around the one that is counted."""
    holders = {(span.trace, span.id): span for span in spans if span.get(*ADK_CONTENT)}
    for span in spans:
        if (parent := holders.get((span.trace, span.parent))) and conventions.kind_of(span) == "model":
            span.attributes = {name: parent.get(name) for name in ADK_CONTENT} | span.attributes


def _moments(spans: list[Span]) -> Iterator[tuple[float, float, int, int, Span]]:
    """Each span's start and end. At one instant, what began earlier comes first and what encloses it last."""
    parents = {(span.trace, span.parent) for span in spans}
    for position, span in enumerate(spans):
        start = span.start or 0
        end = max(start, span.end or 0) if span.end is not None else start
        encloses = (span.trace, span.id) in parents
        yield start, start, -1 if encloses else position, False, span
        yield end, float("inf") if encloses else start, position, True, span
