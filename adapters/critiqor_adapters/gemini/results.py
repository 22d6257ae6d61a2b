"""What Gemini CLI's tool results say beyond their text: exit codes, refusals, skills and memory."""

import re
from collections.abc import Iterator
from typing import Any

from critiqor.importer import Event, MemoryEvent, Message, SkillEvent, ToolCallEvent, ToolOutputEvent
from critiqor.lazy_regex import regex
from critiqor_adapters.content import text_of
from critiqor_adapters.values import first, label, mapping, objects

LONGEST_TRAILER = 500

_OPENING = regex(r"(?:Command: .{0,5000}?Directory: .{0,1000}?)?Output: (?:\(empty\))?", re.DOTALL)
_TRAILER = regex(
    r"(?:(?:\n|\\n)(?:Error: \(none\)"
    r"|(?:Exit Code|Signal|Background PIDs|Process Group PGID): [-\w(), ]{1,99}))+$"
)
_EXIT_CODE = regex(r"Exit Code: (-?\d{1,9})")
_REFUSALS = ("Tool execution blocked", "Tool execution denied", "Agent execution stopped by hook")


def result_events(call: ToolCallEvent, status: str, result: Any, common: dict[str, Any]) -> Iterator[Event]:
    parts = objects(result)
    answer = next((mapping(part["functionResponse"]) for part in parts if "functionResponse" in part), {})
    response = mapping(answer.get("response"))
    text = text_of(first(response, "error", "output") if answer else result)
    text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    linked = {"call_id": call.call_id, **common}
    attachments = sum("inlineData" in part for part in [*parts, *objects(answer.get("parts"))])
    output = ToolOutputEvent(tool=call.tool, text=text, attachments=attachments, **linked)
    if status == "cancelled" or (status == "error" and text.startswith(_REFUSALS)):
        output.status = "blocked"
    else:
        output.status = "ok" if status == "success" else "error"
        if call.tool == "run_shell_command":
            _settle_command(output)
    yield output
    args = mapping(call.args)
    outcome: Any = output.status
    if call.tool == "activate_skill" and outcome != "blocked":
        yield SkillEvent(action="read", skills=[label(args.get("name"))], status=outcome, **linked)
    elif call.tool == "save_memory" and outcome != "blocked":
        yield MemoryEvent(action="write", status=outcome, text=text_of(args.get("fact")), **linked)
    elif call.tool == "complete_task" and outcome == "ok":  # how a sub-agent replies
        answered = next(iter(args.values()), "")
        yield Message(role="assistant", text=text_of(mapping(answered).get("response") or answered), **common)


def _settle_command(output: ToolOutputEvent) -> None:
    """The exit code is named only when it is not zero."""
    text = output.text
    if text.startswith(("Command moved to background", "Command is running in background")):
        output.status = "running"
    elif text.startswith(("Command was automatically cancelled", "Command was cancelled")):
        output.status = "error"
    elif trailer := _TRAILER.search(text, max(0, len(text) - LONGEST_TRAILER)):
        opening = _OPENING.match(text)
        output.text = text[opening.end() if opening else 0 : trailer.start()]
        code = _EXIT_CODE.search(trailer[0])
        output.exit_code = int(code[1]) if code else None if "Signal" in trailer[0] else 0
        output.status = "ok" if output.exit_code == 0 else "error"
