"""OpenClaw's tool calls and results as events. The plugin's tools.js maps them in the same way."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from critiqor.importer import Event, MemoryEvent, SkillEvent, ToolOutputEvent
from critiqor.lazy_regex import regex
from critiqor_adapters.values import decoded, first, integer, label, mapping, objects

_MEMORY_FILE = regex(r"(?:^|[/\\])(?:MEMORY\.md|memory[/\\][^\n]{1,200}\.md)$")
_SKILL_FILE = regex(r"(?:^|[/\\])([^/\\]{1,255})[/\\]SKILL\.md$")
_MISSING = regex("not found|ENOENT", re.IGNORECASE)
_STATUSES = {
    **dict.fromkeys(("blocked", "forbidden", "denied", "approval-unavailable"), "blocked"),
    **dict.fromkeys(("running", "approval-pending"), "running"),
    **dict.fromkeys(("error", "failed", "timeout"), "error"),
}


@dataclass(frozen=True)
class Call:
    id: str
    tool: str
    args: Any
    wrapped: bool = False

    @classmethod
    def of(cls, call_id: Any, tool: Any, args: Any) -> Self:
        """A call through the wrapper `tool_call` is one call, of the tool that it names."""
        args = {} if args is None else decoded(args)
        if tool == "tool_call" and isinstance(inner := mapping(args).get("id"), str):
            return cls(label(call_id), inner.rpartition(":")[2], args.get("args") or {}, wrapped=True)
        return cls(label(call_id), label(tool), args)

    @property
    def path(self) -> str:
        return label(first(mapping(self.args), "path", "file_path"))


def spoken_text(content: Any) -> str:
    """Thinking blocks are never part of it."""
    if isinstance(content, str):
        return content
    return "\n".join(
        str(block.get("text") or "") for block in objects(content) if block.get("type") == "text"
    )


def result_events(call: Call, result: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
    nested = mapping(mapping(result.get("details")).get("result"))
    inner = nested if call.wrapped and "content" in nested else result
    text = spoken_text(inner.get("content"))
    details = mapping(inner.get("details"))
    shown = mapping(mapping(decoded(text)).get("result")) if call.wrapped and inner is result else {}
    if "content" in shown:
        # OpenClaw drops large details when it stores a result, and the text still holds them.
        inner, text, details = shown, spoken_text(shown["content"]), mapping(shown.get("details"))
    flagged = result.get("isError") or inner.get("isError") or _is_error_body(text)
    status: Any = _STATUSES.get(label(details.get("status")), "error" if flagged else "ok")
    yield ToolOutputEvent(
        call_id=call.id,
        tool=call.tool,
        text=text,
        status=status,
        exit_code=integer(details.get("exitCode")),
        attachments=sum(block.get("type") != "text" for block in objects(inner.get("content"))),
        **common,
    )
    if status == "blocked":
        return
    if action := _memory_action(call):
        outcome = _memory_outcome(call, action, status, details or mapping(decoded(text)), text)
        query = mapping(call.args).get("query")
        query = query if isinstance(query, str) else None
        yield MemoryEvent(
            action=action, call_id=call.id, query=query, path=call.path or None, **outcome, **common
        )
    elif call.tool == "read" and (skill := _SKILL_FILE.search(call.path)):
        read: Any = "ok" if status == "ok" else "error"
        yield SkillEvent(
            action="read", skills=[skill[1]], path=call.path, status=read, call_id=call.id, **common
        )


def _is_error_body(text: str) -> bool:
    """How OpenClaw words a tool's exception. Older versions stored it without a flag."""
    body = mapping(decoded(text)) if '"tool"' in text[:200] else {}
    return body.get("status") == "error" and {"tool", "error"} <= body.keys()


def _memory_action(call: Call) -> Any:
    if call.tool in ("memory_search", "memory_get"):
        return call.tool.removeprefix("memory_")
    on_file = {"read": "get", "write": "write", "edit": "write"}
    return on_file.get(call.tool) if _MEMORY_FILE.search(call.path) else None


def _memory_outcome(
    call: Call, action: str, status: str, details: dict[str, Any], text: str
) -> dict[str, Any]:
    reason = details["error"] if isinstance(details.get("error"), str) else text
    if details.get("disabled") or details.get("unavailable"):
        return {"status": "unavailable", "text": reason}
    if details.get("status") == "not_found":
        return {"status": "not_found"}
    if status == "error":
        return {
            "status": "not_found" if action == "get" and _MISSING.search(text) else "error",
            "text": reason,
        }
    if action == "search":
        return {"hits": len(results) if isinstance(results := details.get("results"), list) else None}
    if action == "get":
        return {"text": str(details.get("text", text))}
    args = mapping(call.args)
    edits = "\n".join(str(edit.get("newText") or "") for edit in objects(args.get("edits")))
    written = first(args, "content", "newText")
    replaces = call.tool == "write" and not details.get("appendOnly")
    return {"replaces": replaces, "text": edits if written is None else str(written)}
