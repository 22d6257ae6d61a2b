"""Answers that are handed over in a call, such as `finish`, in place of a reply."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from critiqor.importer import Event, Message, StateTransition, TokenUsage, ToolCallEvent, ToolOutputEvent
from critiqor.lazy_regex import regex
from critiqor_adapters.content import text_of
from critiqor_adapters.values import first, mapping

_FINISH = regex(
    r"finish(_task)?|done|submit|(final|submit)[_ ]?answer|attempt_completion|(mark_)?task_(complete|done)",
    re.IGNORECASE,
)
_ANSWER_KEYS = ("answer", "final_answer", "message", "result", "summary", "response", "text", "input")
_PLACE = ("time", "session", "parent", "agent", "turn", "trigger", "source_ref")


def is_finish(call: ToolCallEvent) -> bool:
    return bool(_FINISH.fullmatch(call.tool))


def place_of(event: Event) -> dict[str, Any]:
    """The fields that put another event where this one is."""
    return {name: getattr(event, name) for name in _PLACE}


def with_answers_handed_over(events: Iterable[Event]) -> Iterator[Event]:
    """A finishing call is the reply only if it did not fail and the agent did nothing more in that turn."""
    held: list[Event] = []
    said = ""
    for event in events:
        if held and not isinstance(event, ToolOutputEvent):
            goes_on = isinstance(event, ToolCallEvent | TokenUsage) or _is_from(event, "assistant")
            yield from held if goes_on else _handed_over(held, said)
            held = []
        if held or (isinstance(event, ToolCallEvent) and is_finish(event)):
            held.append(event)
            continue
        if isinstance(event, Message | ToolOutputEvent):
            said = event.text if _is_from(event, "assistant") else ""
        yield event
    if held:
        yield from _handed_over(held, said)


def _handed_over(held: list[Any], said: str) -> Iterator[Event]:
    call, *outputs = held
    result = next((output for output in outputs if output.call_id == call.call_id), None)
    # Most runtimes stop at this call and give it no result, which is no call left hanging.
    yield from held if result else outputs
    if result and result.status in ("error", "blocked"):
        return
    given = first(call.args, *_ANSWER_KEYS) if mapping(call.args) else call.args or None
    if answer := text_of(given) or said or text_of(call.args or None):
        yield Message(role="assistant", text=answer, **place_of(call))
    yield StateTransition(state="turn_end", details={"outcome": "ok"}, **place_of(call))


def _is_from(event: Event, role: str) -> bool:
    return isinstance(event, Message) and event.role == role
