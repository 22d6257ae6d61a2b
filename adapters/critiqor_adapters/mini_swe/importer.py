"""The importer for mini-swe-agent, whose commands stand in the reply or, from version 2, in tool calls."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from critiqor.importer import (
    ErrorEvent,
    Event,
    Importer,
    Log,
    Message,
    Record,
    StateTransition,
    TokenUsage,
    ToolCallEvent,
    ToolOutputEvent,
    Transcript,
)
from critiqor.lazy_regex import regex
from critiqor_adapters.chat.messages import usage_of
from critiqor_adapters.content import text_of, without_reasoning
from critiqor_adapters.mini_swe.observations import command_output
from critiqor_adapters.values import amount, first, keyword, label, mapping, objects, seconds

TOOL = "bash"

_COMMAND = regex(r"```(?:bash|mswea_bash_command)[^\S\n]*\n(.*?)(\n```|\Z)", re.DOTALL)
_FROM_A_PERSON = ("Interrupted by user", "The user added a new task")
_LIMITS = {"limitsexceeded": "step or cost limit", "timeexceeded": "time limit"}


class MiniSweAgent(Importer):
    framework = "mini-swe-agent"
    priority = 30

    def recognizes(self, log: Log) -> bool:
        return any(map(_is_trajectory, log.sample))

    def other_files(self, log: Log) -> list[Path]:
        return []

    def read(self, log: Log) -> Iterator[Transcript]:
        return log.convert(lambda record: [Transcript(_Trajectory(record.value).events(log))])


def _is_trajectory(value: dict[str, Any]) -> bool:
    is_named = keyword(value.get("trajectory_format")).startswith("mini-swe-agent")
    return "messages" in value and (
        is_named or {"exit_status", "submission"} <= mapping(value.get("info")).keys()
    )


class _Trajectory:
    def __init__(self, document: dict[str, Any]) -> None:
        self._messages = [mapping(message) for message in document["messages"]]
        self._info = mapping(document.get("info"))
        self._status = label(self._info.get("exit_status"))
        self._waiting: list[ToolCallEvent] = []
        self._asked = self._itemised = self._submits = False
        self._reply = ""
        self._common: dict[str, Any] = {}

    def events(self, log: Log) -> Iterator[Event]:
        records = (Record(message, index) for index, message in enumerate(self._messages))
        yield from log.convert(self._message, records, "message")
        if not self._itemised and (
            cost := amount(mapping(self._info.get("model_stats")).get("instance_cost"))
        ):
            yield TokenUsage(cost=cost, **self._common)
        if self._status:
            yield from self._ending()

    def _message(self, record: Record) -> Iterator[Event]:
        message, extra = record.value, mapping(record.value.get("extra"))
        time = seconds(first(message | extra, "timestamp")) or self._common.get("time")
        common = self._common = dict[str, Any](time=time, source_ref=record.ref)
        if usage := usage_of(mapping(extra.get("response")) or message, **common):
            self._itemised = True
            yield usage
        role = keyword(message.get("role") or first(message, "object", "type"))
        text = text_of(first(message, "content", "output"))
        left = len(self._messages) - record.ref - 1
        if role in ("assistant", "response"):
            yield from self._model(message, is_last=left <= 1)
        elif role == "system":
            yield Message(role="system", text=text, **common)
        elif role not in ("user", "tool", "function_call_output", "exit"):
            raise ValueError(f"its role, {role!r}, is unknown")
        elif not self._asked or text.startswith(_FROM_A_PERSON):
            self._asked = True
            yield from self._never_ran(text)
            yield Message(role="user", text=text, **common)
        elif not left and self._submits and self._waiting:  # what the last command printed is the submission
            call = self._waiting.pop(0)
            yield ToolOutputEvent(call_id=call.call_id, tool=TOOL, text=text, status="ok", **common)
        elif self._waiting and role != "exit":
            yield command_output(text, extra, call_id=self._waiting.pop(0).call_id, tool=TOOL, **common)
        elif text and role != "exit":  # such as a complaint about the format of a reply
            yield Message(role="system", text=text, **common)

    def _model(self, message: dict[str, Any], *, is_last: bool) -> Iterator[Event]:
        parts = [
            item.get("content") for item in objects(message.get("output")) if item.get("type") == "message"
        ]
        text = without_reasoning("\n".join(map(text_of, parts or [message.get("content")])))
        actions = mapping(message.get("extra")).get("actions")
        if actions is None:  # version 1 runs a reply's command only if there is exactly one
            written = [{"command": command.strip()} for command, closed in _COMMAND.findall(text) if closed]
            actions = written if len(written) == 1 else []
        said = (_COMMAND.sub("", text) if actions else text).strip().removeprefix("THOUGHT:").strip()
        if is_last and keyword(self._status) == "submitted":
            self._submits, self._reply = True, said
        elif said:
            yield Message(role="assistant", text=said, final=False, **self._common)
        for place, action in enumerate(objects(actions)):
            call_id = label(action.get("tool_call_id")) or f"action-{self._common['source_ref']}-{place}"
            call = ToolCallEvent(
                call_id=call_id, tool=TOOL, args={"command": action["command"]}, **self._common
            )
            self._waiting.append(call)
            yield call

    def _never_ran(self, reason: str) -> Iterator[Event]:
        waiting, self._waiting = self._waiting, []
        for call in waiting:
            yield ToolOutputEvent(
                call_id=call.call_id, tool=TOOL, text=reason, status="blocked", **self._common
            )

    def _ending(self) -> Iterator[Event]:
        status = keyword(self._status)
        details = {"outcome": "error", "reason": self._status, "submission": ""}
        if status == "submitted":
            details = {"outcome": "ok", "submission": text_of(self._info.get("submission"))}
            if self._reply:
                yield Message(role="assistant", text=self._reply, **self._common)
        elif status in _LIMITS or "interrupt" in status:
            details |= {"outcome": "aborted", "reason": _LIMITS.get(status, "interrupted")}
        else:
            last = (
                text_of(self._messages[-1].get("content")) if self._messages[-1].get("role") == "exit" else ""
            )
            why = last or text_of(self._info.get("submission"))  # version 1 keeps the exception's text there
            yield ErrorEvent(message=f"{self._status}: {why}".removesuffix(": "), **self._common)
        yield StateTransition(state="turn_end", details=details, **self._common)
