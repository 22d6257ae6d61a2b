"""What Hermes' tool results say in their JSON: exit codes, errors, refusals, skills and memory."""

from collections.abc import Iterator
from typing import Any

from critiqor.importer import Event, MemoryEvent, SkillEvent, ToolCallEvent, ToolOutputEvent
from critiqor_adapters.content import attachments_in, text_of
from critiqor_adapters.values import decoded, integer, keyword, label, mapping

_REFUSALS = ("[Critiqor]", "BLOCKED", "Tool execution cancelled", "[Tool execution ")
_RUNNING = ("running", "dispatched", "pending_approval")


def result_events(call: ToolCallEvent, content: Any, common: dict[str, Any]) -> Iterator[Event]:
    text = text_of(content).partition("\n\n[Tool loop ")[0]  # its own warning, which counts the repeats
    result = mapping(decoded(text))
    error = text_of(result.get("error"))
    output = ToolOutputEvent(
        call_id=call.call_id, tool=call.tool, text=text, attachments=attachments_in(content), **common
    )
    if "output" in result:
        output.text = "\n".join(filter(None, [text_of(result["output"]), error]))
        output.exit_code = integer(result.get("exit_code"))
    elif error or (call.tool == "read_file" and "content" in result):
        output.text = error or text_of(result["content"])
    state = keyword(result.get("status"))
    if state == "blocked" or "guardrail" in result or (error or text).startswith(_REFUSALS):
        output.status, output.exit_code = "blocked", None
    elif state in _RUNNING or ("pid" in result and "session_id" in result and call.tool == "terminal"):
        output.status, output.exit_code = "running", None
    elif result:
        output.status = "error" if error or output.exit_code or result.get("success") is False else "ok"
    yield output
    if output.status != "blocked":
        yield from _uses(call, output, {"call_id": call.call_id, **common})


def _uses(call: ToolCallEvent, output: ToolOutputEvent, linked: dict[str, Any]) -> Iterator[Event]:
    args = mapping(call.args)
    outcome: Any = "error" if output.status == "error" else "ok"
    if call.tool == "skill_view" and (skill := label(args.get("name"))) and not args.get("file_path"):
        yield SkillEvent(action="read", skills=[skill], status=outcome, **linked)
    elif call.tool == "memory":
        path = "USER.md" if args.get("target") == "user" else "MEMORY.md"
        text = output.text if outcome == "error" else text_of(args.get("content"))
        yield MemoryEvent(action="write", path=path, status=outcome, text=text, **linked)
