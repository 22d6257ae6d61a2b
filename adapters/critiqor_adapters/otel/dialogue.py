"""One agent's spans as events. Each prompt repeats the history, and each thing in it is recorded once."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from typing import Any

from critiqor.importer import ErrorEvent, Event, Message, RetryEvent, ToolCallEvent, ToolOutputEvent
from critiqor.recent import Recent
from critiqor_adapters.chat.conversation import Conversation, unrecorded
from critiqor_adapters.chat.messages import ROLES
from critiqor_adapters.chat.results import output_event
from critiqor_adapters.otel import conventions
from critiqor_adapters.otel.messages import prompt_of, reply_of
from critiqor_adapters.otel.spans import Span
from critiqor_adapters.values import count, decoded, first, integer

MOST_REQUESTS = 200


class Dialogue:
    """A tool call that a model asks for waits for its own span, or else for its result in a prompt."""

    def __init__(self) -> None:
        self._said: Recent[int, None] = Recent()
        self._requested: list[ToolCallEvent] = []
        self._settled: Recent[str, None] = Recent()
        self._running: Recent[str, ToolCallEvent] = Recent(MOST_REQUESTS)
        self._unasked: deque[tuple[float, str]] = deque(maxlen=MOST_REQUESTS)
        """The start and name of each tool that no model call had asked for when it ran."""
        self._has_tool_spans = False
        self._has_replied = False
        self._has_answered = False
        self._last_answer = ""
        self._failure: str | None = None
        self._attempts = 1

    def prompt(self, messages: list[dict[str, Any]], common: dict[str, Any]) -> Iterator[Event]:
        """What is new in a prompt. Once the agent has replied, its side of the history is known already."""
        conversation = Conversation()
        repeats: Counter[tuple[str, str]] = Counter()
        known = [message for message in messages if message["role"] in ROLES]
        roles = [ROLES[message["role"]] for message in known]
        last_reply = max((n for n, role in enumerate(roles) if role == "assistant"), default=0)
        if self._has_answered and "user" in roles and "assistant" not in roles:
            self._said.clear()  # a fresh conversation, which may well ask the same again
            self._has_answered = False
        for position, message in enumerate(known):
            is_old = self._has_replied and position < last_reply
            for event in conversation.events(message, **common):
                if isinstance(event, Message):
                    repeats[event.role, event.text] += 1
                    # Text that a result follows stands for a call, which has a span or a request of its own.
                    is_call = event.role == "assistant" and roles[position + 1 : position + 2] == ["tool"]
                    event.final &= not is_call
                    is_known = is_old or (is_call and self._has_tool_spans)
                    yield from self._once(event, repeats[event.role, event.text], is_known)
                elif isinstance(event, ToolCallEvent) and not is_old:
                    self._request(event, from_history=True)
                elif isinstance(event, ToolOutputEvent) and not is_old:
                    yield from self._answer_from_prompt(event)

    def start_model_call(self, span: Span, common: dict[str, Any]) -> Iterator[Event]:
        yield from self.prompt(prompt_of(span), common)
        if self._failure is not None:
            self._attempts += 1
            yield RetryEvent(
                attempt=self._attempts, reason=self._failure, model=conventions.model_of(span), **common
            )
            self._failure = None

    def end_model_call(self, span: Span, common: dict[str, Any]) -> Iterator[Event]:
        if span.error:
            self._failure = span.error
            status = count(span.get("http.response.status_code", "http.status_code", "error.type"))
            model = conventions.model_of(span)
            yield ErrorEvent(origin="provider", message=span.error, status_code=status, model=model, **common)
            return
        self._attempts = 1
        yield from self._reply(span, common)

    def late_messages(self, span: Span, common: dict[str, Any]) -> Iterator[Event]:
        """Of a model call that has been recorded without them. Its tools may have run since."""
        events = [*self.prompt(prompt_of(span), common), *self._reply(span, common)]
        yield from (event for event in events if isinstance(event, Message) or not self._has_tool_spans)

    def _reply(self, span: Span, common: dict[str, Any]) -> Iterator[Event]:
        events = [e for m in reply_of(span) for e in Conversation().events(m, **common)]
        calls = [event for event in events if isinstance(event, ToolCallEvent)]
        self._has_replied |= bool(events)
        self._has_answered = bool(events) and not calls
        for event in events:
            if isinstance(event, Message):
                event.final = not calls
                self._last_answer = event.text.strip()
                yield event
            elif isinstance(event, ToolCallEvent) and not self._ran_during(span, event):
                self._settled.pop(event.call_id, None)  # some providers number their calls afresh each time
                self._request(event, from_history=False)
            elif isinstance(event, ToolOutputEvent):
                yield from self._answer_from_prompt(event)

    def start_tool(self, span: Span, common: dict[str, Any]) -> Iterator[Event]:
        self._has_tool_spans, self._has_answered = True, False
        tool, call_id = conventions.tool_of(span), conventions.call_id_of(span)
        args = conventions.input_of(span)
        asked = self._take_request(call_id, tool) or self._take_equal_request(tool, args)
        if args is None and asked:
            args = asked.args
        self._settled[call_id] = self._settled[asked.call_id if asked else ""] = None
        if not asked and span.start is not None:
            self._unasked.append((span.start, tool))
        unknown = unrecorded(span.id) if args is None and not span.error else None
        call = ToolCallEvent(call_id=call_id or span.id, tool=tool, args=args, sha256=unknown, **common)
        self._running[span.id] = call
        yield call

    def end_tool(self, span: Span, common: dict[str, Any]) -> Iterator[Event]:
        call = self._running.pop(span.id, None)
        result = conventions.tool_message_of(span)
        output = output_event(
            result,
            call_id=call.call_id if call else span.id,
            tool=conventions.tool_of(span),
            sha256=unrecorded(span.id) if result["content"] is None and not span.error else None,
            duration_ms=conventions.duration_of(span),
            **common,
        )
        output.text = output.text or span.error or ""
        output.status = "error" if span.error else output.status or "ok"
        if (exit_code := integer(span.get("process.exit.code"))) is not None:
            output.exit_code = exit_code
        yield output

    def conclude(self, span: Span, common: dict[str, Any]) -> Iterator[Event]:
        """An agent's span has ended, with the answer that it returned."""
        yield from self.unanswered()
        self._has_answered = True
        events = (event for reply in reply_of(span)[-1:] for event in Conversation().events(reply))
        replies = [event.text for event in events if isinstance(event, Message)]
        answer = next(iter(replies), "") or _plain_text(
            conventions.output_of(span), "output", "answer", "result", "text"
        )
        if answer.strip() and answer.strip() != self._last_answer:
            self._last_answer = answer.strip()
            yield Message(role="assistant", text=answer, **common)

    def request_of(self, span: Span, common: dict[str, Any]) -> Iterator[Event]:
        request = _plain_text(conventions.input_of(span), "task", "input", "query", "question", "prompt")
        messages = prompt_of(span)
        if all(message["role"] == "system" for message in messages):
            messages.append({"role": "user", "content": request})
        yield from self.prompt(messages, common)

    def unanswered(self) -> Iterable[Event]:
        requested, self._requested = self._requested, []
        for call in requested:
            self._settled[call.call_id] = None
        # Where tools have spans, a request without one is the framework's own, such as a hand-off.
        return [] if self._has_tool_spans else requested

    def _once(self, message: Message, repeat: int, is_old: bool) -> Iterator[Event]:
        key = hash((message.role, message.text, repeat))
        is_new = key not in self._said
        self._said[key] = None
        if is_new and not is_old and not (message.role == "assistant" and self._has_replied):
            yield message

    def _request(self, call: ToolCallEvent, *, from_history: bool) -> None:
        is_known = call.call_id in self._settled or any(call.call_id == r.call_id for r in self._requested)
        if not (from_history and (is_known or (self._has_tool_spans and not self._has_replied))):
            self._requested.append(call)
            del self._requested[:-MOST_REQUESTS]

    def _ran_during(self, model_call: Span, asked: ToolCallEvent) -> bool:
        """A streaming framework runs a tool before the span of the model call that asked for it ends."""
        for start, tool in self._unasked:
            if start > (model_call.start or 0) and tool == asked.tool:
                self._unasked.remove((start, tool))
                self._settled[asked.call_id] = None
                return True
        return False

    def _take_request(self, call_id: str, tool: str) -> ToolCallEvent | None:
        for position, call in enumerate(self._requested):
            both_have_ids = call_id and call.call_id
            if call.call_id == call_id if both_have_ids else tool in ("", call.tool):
                return self._requested.pop(position)
        return None

    def _take_equal_request(self, tool: str, args: Any) -> ToolCallEvent | None:
        """Where the provider gives calls no ids, a framework and its instrumentor each make up their own."""
        for position, call in enumerate(self._requested):
            if (call.tool, call.args) == (tool, args):
                return self._requested.pop(position)
        return None

    def _answer_from_prompt(self, output: ToolOutputEvent) -> Iterator[Event]:
        if call := self._take_request(output.call_id, output.tool):
            self._settled[call.call_id] = None
            output.tool = call.tool
            yield from (call, output)


def _plain_text(value: Any, *names: str) -> str:
    """A framework's whole state is not something that anyone said."""
    value = decoded(value)
    text = first(value, *names) if isinstance(value, dict) else value
    return text if isinstance(text, str) and not text.startswith(("{", "[")) else ""
