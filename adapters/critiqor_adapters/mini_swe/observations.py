"""What a command printed, taken out of the template in which mini-swe-agent shows it to the model."""

import re
from typing import Any

from critiqor.importer import ToolOutputEvent
from critiqor.lazy_regex import regex
from critiqor_adapters.content import text_of
from critiqor_adapters.values import decoded, integer, mapping

_RETURN_CODE = regex(r"<returncode>(-?\d{1,9})</returncode>\s*")
_WRAPPING = regex(
    r"\A<output>\n?|\n?</output>\s*\Z|\A<warning>.*?</warning>\s*|</?output_(?:head|tail)>\n?", re.DOTALL
)
_TIMED_OUT = "</command> timed out and has been killed"


def command_output(shown: str, extra: dict[str, Any], **fields: Any) -> ToolOutputEvent:
    if shown.startswith(("Command not executed", "Commands not executed")):
        return ToolOutputEvent(text=shown, status="blocked", **fields)
    known = mapping(decoded(shown)) | extra
    if "returncode" in known:
        printed = known.get("raw_output", known.get("output", shown))
        text = "\n".join(filter(None, map(text_of, (printed, known.get("exception_info")))))
        return ToolOutputEvent(text=text, exit_code=integer(known["returncode"]), **fields)
    if code := _RETURN_CODE.match(shown):
        return ToolOutputEvent(text=_WRAPPING.sub("", shown[code.end() :]), exit_code=int(code[1]), **fields)
    _, timed_out, rest = shown.partition(_TIMED_OUT)
    if timed_out:
        return ToolOutputEvent(
            text=f"The command timed out and has been killed{rest}", status="error", **fields
        )
    return ToolOutputEvent(text=shown, **fields)
