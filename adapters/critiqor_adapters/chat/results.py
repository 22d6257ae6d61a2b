"""What a tool returned, whichever dialect wrapped it."""

from typing import Any

from critiqor.importer import ToolOutputEvent
from critiqor.lazy_regex import regex
from critiqor_adapters.content import attachments_in, text_of
from critiqor_adapters.values import decoded, first, integer, label, mapping, objects

_CONTENT_KEYS = ("content", "output", "outputs", "result", "response", "results", "value", "text", "tools")
_OPENS_AN_OBJECT = regex(r"\s*\{")
_AI_SDK_OUTPUTS = ("text", "json", "content", "error-text", "error-json")


def output_event(result: dict[str, Any], **fields: Any) -> ToolOutputEvent:
    content = first(result, *_CONTENT_KEYS)
    kind = label(mapping(content).get("type"))
    flag = first(result, "is_error", "isError")
    failed = (
        flag is True
        or result.get("status") in ("error", "failed")
        or bool(result.get("error"))
        or kind in ("error-text", "error-json")
        or kind.endswith("tool_result_error")
    )
    exit_code = exit_code_in(content)
    if kind in _AI_SDK_OUTPUTS and "value" in content:
        content = content["value"]
    elif result.get("type") == "shell_call_output" and isinstance(content, list):
        content, exit_code, failed = _shell_output(objects(content))
    elif result.get("type") == "image_generation_call" and content:
        content = {"type": "image", "data": content}
    elif isinstance(content, list):
        content = list(map(_without_wrapping, content))
    error = result.get("error")
    reason = "" if isinstance(error, bool) else text_of(mapping(error).get("message") or error)
    return ToolOutputEvent(
        text=text_of(content) or reason,
        status="error" if failed else "ok" if flag is False else None,
        exit_code=exit_code,
        attachments=attachments_in(content),
        **fields,
    )


def exit_code_in(content: Any) -> int | None:
    """The exit code of a result that is an object, or JSON for one."""
    if isinstance(content, str) and not (_OPENS_AN_OBJECT.match(content) and "code" in content.lower()):
        return None  # spares parsing it
    fields = mapping(decoded(content))
    fields = mapping(fields.get("metadata")) | fields
    return integer(first(fields, "exit_code", "exitCode", "returncode", "return_code"))


def _shell_output(commands: list[dict[str, Any]]) -> tuple[list[str], int | None, bool]:
    """What the commands printed, the first exit code that is not 0, and whether one timed out."""
    printed = [text_of(command.get(stream)) for command in commands for stream in ("stdout", "stderr")]
    outcomes = [mapping(command.get("outcome")) for command in commands]
    timed_out = any(outcome.get("type") == "timeout" for outcome in outcomes)
    codes = (integer(outcome.get("exit_code")) for outcome in outcomes)
    return printed, next(filter(None, codes), None if timed_out else 0), timed_out


def _without_wrapping(part: Any) -> Any:
    fields = mapping(part)
    if fields.keys() == {"json"} or fields.get("type") == "logs":
        return text_of(first(fields, "json", "logs"))
    if "encrypted_content" in fields:  # differs at every search, and nobody can read it
        return {name: value for name, value in fields.items() if name != "encrypted_content"}
    return part
