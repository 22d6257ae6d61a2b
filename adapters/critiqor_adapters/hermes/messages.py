"""The rows of one Hermes conversation, as events."""

from collections.abc import Iterator
from typing import Any

from critiqor.importer import (
    ContextEvent,
    Event,
    Message,
    Record,
    StateTransition,
    ToolCallEvent,
)
from critiqor.recent import Recent
from critiqor_adapters.content import text_of, without_reasoning
from critiqor_adapters.hermes.results import result_events
from critiqor_adapters.values import decoded, keyword, label, mapping, objects, seconds

COPYING_SECONDS = 2

_SUMMARY_OPENINGS = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]", "[PRIOR CONTEXT")
_STEP_LIMIT = "You've reached the maximum number of tool-calling iterations"
_RUNTIME_NOTES = (
    *("[System: ", "[ASYNC DELEGATION", "[IMPORTANT: Background process", "[IMPORTANT: MCP servers"),
    *("[Your active task list", "[Critiqor]", _STEP_LIMIT),
)
_GOES_ON = (
    "length",
    "incomplete",
    "verify_hook_continue",
    "verification_required",
    "kanban_terminal_required",
)


class Messages:
    """A compaction or a branch inserts rows again, with their old time or that of the copying."""

    def __init__(
        self,
        place: dict[str, Any],
        rows: list[dict[str, Any]],
        copied_at: list[float | None],
        inherited: list[dict[str, Any]],
    ) -> None:
        self._place = place
        self._copied_at = list(filter(None, [*copied_at, *(_time(row) for row in rows if _is_summary(row))]))
        self._seen: dict[int, set[float | None]] = {}
        for row in inherited:
            self._is_copy(row)
        self._calls: Recent[str, ToolCallEvent] = Recent(1000)
        self._is_at_limit = False

    def events(self, record: Record) -> Iterator[Event]:
        row = record.value
        role, text = keyword(row["role"]), _text(row)
        common = {**self._place, "time": _time(row), "source_ref": record.ref}
        if self._is_copy(row):
            return
        if _is_summary(row):
            yield ContextEvent(action="compaction", summary=text, **common)
        elif role == "assistant":
            yield from self._assistant(row, without_reasoning(text), common)
        elif role == "tool":
            call_id = label(row.get("tool_call_id"))
            call = self._calls.pop(call_id, None) or self._calls.pop(f"#{label(row.get('tool_name'))}", None)
            named = call or ToolCallEvent(call_id=call_id, tool=label(row.get("tool_name")))
            yield from result_events(named, _content(row), common)
        elif role == "user":
            self._is_at_limit = text.startswith(_STEP_LIMIT)
            yield Message(role="system" if text.startswith(_RUNTIME_NOTES) else "user", text=text, **common)
        elif role not in ("system", "session_meta"):
            raise ValueError(f"its role, {role!r}, is unknown")

    def _assistant(self, row: dict[str, Any], text: str, common: dict[str, Any]) -> Iterator[Event]:
        calls = _calls(row)
        if text.startswith("Operation interrupted"):
            yield _turn_end(common, outcome="aborted", reason="interrupted")
            return
        if text:
            yield Message(role="assistant", text=text, final=not calls, **common)
        for call in calls:
            function = mapping(call.get("function")) or call
            tool, call_id = label(function["name"]), label(call.get("id"))
            event = ToolCallEvent(
                call_id=call_id, tool=tool, args=decoded(function.get("arguments")), **common
            )
            self._calls[call_id or f"#{tool}"] = event
            yield event
        if self._is_at_limit and not calls:
            yield _turn_end(common, outcome="aborted", reason="step limit")
        elif not calls and keyword(row.get("finish_reason")) not in _GOES_ON:
            yield _turn_end(common, outcome="ok")

    def _is_copy(self, row: dict[str, Any]) -> bool:
        """Old results and long arguments are shortened in the copy, so those go by their ids."""
        ids = [call.get("id") for call in objects(decoded(row.get("tool_calls")))] or [
            row.get("tool_call_id")
        ]
        times = self._seen.setdefault(
            hash(str((row.get("role"), ids if ids[0] else row.get("content")))), set()
        )
        time = _time(row)
        is_copy = bool(times and time) and (
            (time in times and bool(self._copied_at))
            or any(abs((time or 0) - moment) < COPYING_SECONDS for moment in self._copied_at)
        )
        times.add(time)
        return is_copy


def _turn_end(common: dict[str, Any], **details: str) -> StateTransition:
    return StateTransition(state="turn_end", details=details, **common)


def _calls(row: dict[str, Any]) -> list[dict[str, Any]]:
    calls = decoded(row.get("tool_calls")) or []
    if not isinstance(calls, list):
        raise ValueError("its tool_calls are not a list in JSON")
    return calls


def _content(row: dict[str, Any]) -> Any:
    content = row.get("content")
    return decoded(content[6:]) if isinstance(content, str) and content.startswith("\0json:") else content


def _text(row: dict[str, Any]) -> str:
    return text_of(_content(row))


def _time(row: dict[str, Any]) -> float | None:
    return seconds(row.get("timestamp"))


def _is_summary(row: dict[str, Any]) -> bool:
    return row.get("role") != "tool" and _text(row).startswith(_SUMMARY_OPENINGS)
