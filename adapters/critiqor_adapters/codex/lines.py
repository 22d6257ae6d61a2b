"""The lines of one rollout, as events."""

from collections.abc import Iterable, Iterator
from typing import Any

from critiqor.importer import (
    ContextEvent,
    ErrorEvent,
    Event,
    Message,
    StateTransition,
    TokenUsage,
    UnknownRecord,
)
from critiqor_adapters.codex.calls import Calls
from critiqor_adapters.codex.files import Header
from critiqor_adapters.codex.prompts import prompt_events, request
from critiqor_adapters.codex.usage import Meter
from critiqor_adapters.content import text_of
from critiqor_adapters.values import count, integer, keyword, label, mapping, objects, seconds

MOST_HELD_EVENTS = 1000
COPYING_SECONDS = 1

_BOOKKEEPING = ("session_meta", "world_state", "inter_agent_communication_metadata")
_PRIVATE_ITEMS = ("reasoning", "additional_tools", "ghost_snapshot", "compaction", "compaction_summary")


class RolloutLines:
    """A model call's usage is written after what it produced, so that is held back for it."""

    def __init__(self, header: Header) -> None:
        self._header = header
        self._calls = Calls(header.cwd)
        self._meter = Meter()
        self._held: list[Event] = []
        self._has_calls = False
        self._is_copy = header.may_open_with_copy
        self._is_turn_over = False
        self._common: dict[str, Any] = {}

    def take(self, line: dict[str, Any], ref: int | str) -> Iterator[Event]:
        """The events that this line completes."""
        kind, payload, header = keyword(line["type"]), mapping(line.get("payload")), self._header
        time = seconds(line.get("timestamp"))
        common = {"session": header.id, "parent": header.parent, "time": time, "source_ref": ref}
        self._common = common | {"trigger": "subagent" if header.parent else None}
        self._common["record_id"] = (
            f"{header.id}:{time}:{line.get('ordinal', ref)}" if header.id and time else None
        )
        if self._is_copy and not self._still_copies(line, payload, time):
            self._is_copy = False
            yield from self._flush()
        events = list(self._read(kind, payload))
        if self._is_copy:  # only the last thing in it can be this thread's own: its task
            if events and not header.has_items:
                self._held = [event for event in events if getattr(event, "role", "") == "user"]
            self._has_calls = False
            self._calls = Calls(header.cwd)
            return
        for event in events:
            yield from self._in_order(event)

    def caught_up(self) -> list[Event]:
        """Only what follows a message shows whether it was the reply."""
        is_undecided = any(isinstance(event, Message) and event.final for event in self._held)
        return [] if self._is_copy or (is_undecided and not self._has_calls) else self._flush()

    def end(self) -> list[Event]:
        return [*self._flush(), *self._calls.unanswered(self._common)]

    def _still_copies(self, line: dict[str, Any], payload: dict[str, Any], time: float | None) -> bool:
        """A fork or a sub-agent can open with its parent's history, stamped anew."""
        header = self._header
        if header.first_own_ordinal is not None:
            return (count(line.get("ordinal")) or 0) < header.first_own_ordinal
        turn = label(payload.get("turn_id"))
        if turn[14:15] == header.id[14:15] == "7":  # such ids sort by time
            return turn < header.id
        return time is not None and time - (header.started or 0) < COPYING_SECONDS

    def _in_order(self, event: Event) -> Iterator[Event]:
        role = getattr(event, "role", "")
        if isinstance(event, TokenUsage):
            yield event
            yield from self._flush()
            self._has_calls = False
        elif role == "assistant" or (event.type.startswith("tool_") and self._has_calls):
            if role and self._held and self._held[-1].type == "tool_output":  # a call with no usage has ended
                yield from self._flush()
                self._has_calls = False
            self._held.append(event)
            if len(self._held) > MOST_HELD_EVENTS:
                yield from self._flush()
        else:
            yield from self._flush()
            yield event
            self._has_calls = False

    def _flush(self) -> list[Event]:
        held, self._held = self._held, []
        return held

    def _read(self, kind: str, payload: dict[str, Any]) -> Iterable[Event]:
        if kind == "response_item":
            return self._response_item(keyword(payload["type"]), payload)
        if kind == "event_msg":
            return self._event(keyword(payload["type"]), payload)
        if kind == "token_usage_record":
            return filter(None, [self._meter.record(payload, self._common)])
        if kind == "compacted":
            summary, before = text_of(payload.get("message")) or None, self._meter.latest_prompt
            return [ContextEvent(action="compaction", summary=summary, tokens_before=before, **self._common)]
        if kind == "turn_context":
            self._meter.note_settings(payload)
            self._calls.cwd = str(payload.get("cwd") or self._calls.cwd)
        elif kind not in _BOOKKEEPING:
            raise UnknownRecord(kind)
        return ()

    def _response_item(self, kind: str, item: dict[str, Any]) -> Iterator[Event]:
        if kind == "message":
            yield from self._message(keyword(item.get("role")), item)
        elif kind.endswith("_call"):
            self._has_calls = True
            for event in self._held:
                if isinstance(event, Message):
                    event.final = False
            yield from self._calls.call(item, self._common)
        elif kind.endswith("_output"):
            yield from self._calls.output(item, self._common)
        elif kind == "agent_message":
            text = _plain_text(item["content"])
            is_task = text.startswith("Message Type: NEW_TASK")
            yield Message(role="user" if is_task else "system", text=text, **self._common)
        elif kind not in _PRIVATE_ITEMS:
            raise UnknownRecord(kind)

    def _message(self, role: str, item: dict[str, Any]) -> Iterator[Event]:
        if role == "user":
            yield from prompt_events(item["content"], self._common, has_items=self._header.has_items)
        elif role == "assistant" and not self._header.has_items:
            yield from self._words(text_of(item["content"]), item)
        elif role not in ("assistant", "developer", "system"):
            raise ValueError(f"its role, {role!r}, is unknown")

    def _event(self, kind: str, event: dict[str, Any]) -> Iterator[Event]:
        """Most kinds repeat a response item, or are for the screen."""
        if kind == "token_count":
            yield from filter(None, [self._meter.token_count(event, self._common)])
        elif kind == "item_completed" and self._header.has_items:
            yield from self._item(mapping(event["item"]))
        elif kind in ("task_started", "thread_settings_applied"):
            self._is_turn_over &= kind != "task_started"
            self._meter.note_settings(mapping(event.get("thread_settings")) or event)
        elif kind == "error":
            yield self._error(event)
        elif kind in ("task_complete", "turn_aborted"):
            self._is_turn_over = True
            yield from self._calls.unanswered(self._common)
            details = {"outcome": "ok"}
            if kind == "turn_aborted":
                details = {"outcome": "aborted", "reason": label(event.get("reason")).replace("_", " ")}
            elif error := mapping(event.get("error")):
                yield self._error(error)
                details = {"outcome": "error", "reason": label(error.get("message"))}
            yield StateTransition(state="turn_end", details=details, **self._common)

    def _item(self, item: dict[str, Any]) -> Iterator[Event]:
        kind = keyword(item["type"])
        if kind == "usermessage":
            yield request(_plain_text(item["content"]), self._common)
        elif kind == "agentmessage":
            yield from self._words(_plain_text(item["content"]), item)
        elif not self._is_turn_over or item.get("source") == "user_shell":  # else Codex ended it on exit
            yield from self._calls.item(item, self._common)

    def _words(self, text: str, item: dict[str, Any]) -> Iterator[Event]:
        if text:
            is_aside = keyword(item.get("phase")) == "commentary"
            yield Message(role="assistant", text=text, final=not is_aside, **self._common)

    def _error(self, error: dict[str, Any]) -> ErrorEvent:
        causes = objects(list(mapping(error.get("codex_error_info")).values()))
        status = integer(causes[0].get("http_status_code")) if causes else None
        message = text_of(error.get("message"))
        return ErrorEvent(origin="provider", message=message, status_code=status, **self._common)


def _plain_text(content: Any) -> str:
    return "\n".join(text for part in objects(content) if (text := text_of(part.get("text"))))
