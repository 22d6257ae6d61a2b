"""Many runtimes hand the model a command's output and exit code wrapped in JSON."""

from dataclasses import replace
from typing import Any

from critiqor.events import ToolOutputEvent
from critiqor.facts.arguments import json_object
from critiqor.lazy_regex import regex

_STREAMS = ("output", "stdout", "stderr")
_STREAM_KEY = regex(r'"(?:output|stdout)":')
_COLOUR = regex(r"\x1b\[[\d;]{0,30}[mK]")
_EXIT_CODES = ("exit_code", "exitCode", "returncode", "return_code")


def unwrapped(output: ToolOutputEvent) -> ToolOutputEvent:
    """The result as the command printed it, without colours."""
    result = _out_of_json(output)
    return replace(result, text=_COLOUR.sub("", result.text)) if "\x1b[" in result.text else result


def _out_of_json(output: ToolOutputEvent) -> ToolOutputEvent:
    if not (output.text.startswith("{") and _STREAM_KEY.search(output.text, 0, 300)):
        return output
    body = json_object(output.text[: output.text.rfind("}") + 1]) or {}  # a runtime may append a note
    streams = [text for name in _STREAMS if isinstance(text := body.get(name), str)]
    code = exit_code_in(body)
    if code is None:
        return replace(output, text=streams[0]) if streams and len(body) == 1 else output
    if output.exit_code not in (None, code) or not streams or (code and not any(streams)):
        return output
    return replace(output, text="\n".join(filter(None, streams)), exit_code=code)


def exit_code_in(body: dict[str, Any]) -> int | None:
    places = (body, body["metadata"]) if isinstance(body.get("metadata"), dict) else (body,)
    codes = (place.get(key) for place in places for key in _EXIT_CODES)
    return next((code for code in codes if type(code) is int), None)
