"""What Claude Code's tool results say beyond their text: exit codes, refusals, skills and memory."""

from collections.abc import Iterator
from typing import Any

from critiqor.importer import Event, MemoryEvent, SkillEvent, ToolCallEvent, ToolOutputEvent
from critiqor.lazy_regex import regex
from critiqor_adapters.content import text_of
from critiqor_adapters.values import first, label, mapping

_EXIT_CODE = regex(r"(?:Error: )?Exit code:? (-?\d{1,9})")
_REFUSAL = regex(
    r"The user doesn't want to|Claude requested permissions|Permission to use |\[Request interrupted by user"
)
_MEMORY_FILE = regex(r"[/\\]\.claude[/\\]projects[/\\][^/\\]{1,300}[/\\]memory[/\\]")
_MEMORY_ACTIONS: dict[str, Any] = {"Read": "get", "Write": "write", "Edit": "write"}


def result_events(
    output: ToolOutputEvent, call: ToolCallEvent | None, line: dict[str, Any], common: dict[str, Any]
) -> Iterator[Event]:
    _settle_status(output, line)
    yield output
    if output.status == "blocked":
        return
    args = mapping(call.args if call else None)
    linked = {"call_id": output.call_id, **common}
    outcome: Any = "error" if output.status == "error" else "ok"
    path = label(args.get("file_path"))
    if output.tool == "Skill" and (skill := label(first(args, "skill", "command"))):
        yield SkillEvent(action="read", skills=[skill], status=outcome, **linked)
    elif _MEMORY_FILE.search(path) and (action := _MEMORY_ACTIONS.get(output.tool)):
        missing = outcome == "error" and action == "get" and "does not exist" in output.text
        text = text_of(first(args, "content", "new_string")) if action == "write" else output.text
        status: Any = "not_found" if missing else outcome
        yield MemoryEvent(
            action=action, path=path, status=status, replaces=output.tool == "Write", text=text, **linked
        )


def _settle_status(output: ToolOutputEvent, line: dict[str, Any]) -> None:
    details = mapping(first(line, "toolUseResult", "tool_use_result"))
    output.status = output.status or "ok"
    output.exit_code = None
    if output.status == "error":
        output.exit_code = int(match[1]) if (match := _EXIT_CODE.match(output.text)) else None
        if line.get("toolDenialKind") or _REFUSAL.match(output.text):
            output.status = "blocked"
    elif details.get("backgroundTaskId") or details.get("isAsync"):
        output.status = "running"
    elif "stdout" in details and not details.get("returnCodeInterpretation"):
        output.exit_code = 0
