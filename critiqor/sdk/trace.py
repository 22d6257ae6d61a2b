"""Trace items, the loose dicts that users and emitters give, as events and back again."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError

from critiqor.errors import newer_format
from critiqor.events import (
    EVENT_FORMAT_VERSION,
    ErrorEvent,
    Event,
    Message,
    RetryEvent,
    StateTransition,
    TokenUsage,
    ToolCallEvent,
    ToolOutputEvent,
)
from critiqor.hooks import MARK
from critiqor.reading.numbers import seconds
from critiqor.reading.usage import token_usage
from critiqor.runs.normalizer import parse_event
from critiqor.sdk.errors import InvalidInput
from critiqor.sdk.responses import prompt_text, response_text
from critiqor.sdk.values import as_arguments, as_text, first_of, plain
from critiqor.sdk.vocabulary import as_key

Item = Mapping[str, Any]

TRACER_EVENTS = (
    "agent_start",
    "agent_step",
    "tool_start",
    "tool_end",
    "llm_call",
    "agent_finish",
    "retry",
    "error",
)
_NAMES = {
    "turn_start": "agent_start",
    "turn_end": "agent_finish",
    "tool_call": "tool_start",
    "tool_output": "tool_end",
    "tool_result": "tool_end",
    "tool_error": "tool_end",
    "token_usage": "llm_call",
    "retry_event": "retry",
    "error_event": "error",
    "timeout": "error",
}
_FAILED = ("error", "failed", "failure", "timeout")


def trace_item(event: Event) -> dict[str, Any]:
    """The event's own fields, which `events_of` reads back exactly, under the tracer's name for it."""
    name = event.state if isinstance(event, StateTransition) else event.type
    fields = {key: plain(value) for key, value in vars(event).items() if value is not None and key != "seq"}
    return {"event": _NAMES.get(name, name), **fields}


def events_of(item: Item) -> list[Event]:
    """An item with a name that we do not know is kept as a state of that name."""
    if isinstance(version := item.get("v"), int) and version > EVENT_FORMAT_VERSION:
        raise newer_format("This trace", version, EVENT_FORMAT_VERSION)
    if "v" in item and (event := _parsed(plain(item))):
        return [event]
    name = as_key(str(first_of(item, "event", "event_type", "type", "name") or "step"))
    if isinstance(nested := first_of(item, "payload", "data"), Mapping):
        item = {**nested, **item}
    if name in ("tool_error", "timeout"):
        item = {"error": name.replace("_", " "), **item}
    try:
        return _translated(name, item)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InvalidInput(
            f"The {name} item has an invalid {problem['loc'][0]}: {problem['msg']}. Correct or omit it."
        ) from error


def _translated(name: str, item: Item) -> list[Event]:
    common: dict[str, Any] = {"time": time_of(first_of(item, "time", "timestamp"))}
    common |= {key: as_text(item[key]) for key in ("agent", "session", "parent") if item.get(key)}
    if translate := _TRANSLATIONS.get(_NAMES.get(name, name)):
        return translate(item, common)
    if name == "message" and item.get("role") in ("user", "assistant", "system"):
        return [Message(role=item["role"], text=response_text(item), **common)]
    if event := _parsed({**plain(item), **common, "type": name}):
        return [event]
    details = {str(key): plain(value) for key, value in item.items() if key not in ("event", *common)}
    return [StateTransition(state=name, details=details, **common)]


def _parsed(fields: Item) -> Event | None:
    return parse_event(json.dumps({**fields, "seq": 0}).encode())


def time_of(moment: Any) -> Any:
    """A caller's clock is this machine's. What is neither a time nor text is left for validation to name."""
    return seconds(moment, zone=None) or (None if isinstance(moment, str) else moment)


def _agent_start(item: Item, common: dict[str, Any]) -> list[Event]:
    start = StateTransition(state="turn_start", **common)
    prompt = prompt_text(first_of(item, "prompt", "input", "task"))
    return [start, Message(role="user", text=prompt, **common)] if prompt else [start]


def _agent_finish(item: Item, common: dict[str, Any]) -> list[Event]:
    outcome = "error" if item.get("error") else "ok"
    end = StateTransition(state="turn_end", details={"outcome": outcome}, **common)
    reply = response_text(first_of(item, "response", "output", "answer", "result", "text", "content"))
    return [Message(role="assistant", text=reply, **common), end] if reply else [end]


def tool_name(item: object) -> str:
    return as_text(first_of(item, "tool", "tool_name", "name"))


def arguments_of(item: object) -> Any:
    return first_of(item, "args", "arguments", "input", "parameters")


def result_of(item: object) -> Any:
    return first_of(item, "output", "result", "content", "text")


def _call_fields(item: Item) -> dict[str, Any]:
    return {
        "tool": tool_name(item),
        "call_id": as_text(first_of(item, "call_id", "tool_call_id")),
    }


def _tool_start(item: Item, common: dict[str, Any]) -> list[Event]:
    args = as_arguments(arguments_of(item))
    return [ToolCallEvent(args=args, **_call_fields(item), **common)]


def has_failed(result: object) -> bool:
    """Whether a tool's result says so, in any of the usual ways."""
    return (
        bool(first_of(result, "error") or first_of(result, "is_error"))
        or str(first_of(result, "status")).lower() in _FAILED
        or first_of(result, "success") is False
    )


def _tool_end(item: Item, common: dict[str, Any]) -> list[Event]:
    error = item.get("error")
    parts = (result_of(item), None if isinstance(error, bool) else error)
    output = ToolOutputEvent(
        text="\n".join(dict.fromkeys(filter(None, map(as_text, parts)))),
        status="error" if has_failed(item) else "ok",
        exit_code=item.get("exit_code"),
        duration_ms=item.get("duration_ms"),
        **_call_fields(item),
        **common,
    )
    if output.text.startswith(MARK):
        output.status = "blocked"
    return [output]


def _llm_call(item: Item, common: dict[str, Any]) -> list[Event]:
    usage = first_of(item, "usage", "token_usage", "tokens")
    if usage is None:  # beside the counts, `input` and `output` may be the texts
        usage = {key: value for key, value in item.items() if not isinstance(value, str | list)}
    names = {key: as_text(item.get(key)) or None for key in ("model", "provider")}
    fields = {"cost": item.get("cost"), "duration_ms": item.get("duration_ms"), **names, **common}
    return [token_usage(usage, strict=True, **fields) or TokenUsage(**fields)]


def _retry(item: Item, common: dict[str, Any]) -> list[Event]:
    reason = as_text(first_of(item, "reason", "error", "message"))
    return [RetryEvent(attempt=item.get("attempt"), reason=reason, **common)]


def _error(item: Item, common: dict[str, Any]) -> list[Event]:
    error = first_of(item, "message", "error", "reason")
    status = first_of(item, "status_code") or first_of(error, "status_code")
    status = status if isinstance(status, int) else None
    from_provider = status or item.get("origin") == "provider"
    return [
        ErrorEvent(
            origin="provider" if from_provider else "runtime",
            message=as_text(error),
            status_code=status,
            **common,
        )
    ]


_TRANSLATIONS: dict[str, Callable[[Item, dict[str, Any]], list[Event]]] = {
    "agent_start": _agent_start,
    "agent_finish": _agent_finish,
    "tool_start": _tool_start,
    "tool_end": _tool_end,
    "llm_call": _llm_call,
    "retry": _retry,
    "error": _error,
}
