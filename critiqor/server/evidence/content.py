"""What the page shows of an event in full. A search and a diff go by the same text."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from critiqor.diagnosis import Part
from critiqor.wording import printable

Fields = Mapping[str, Any]

_LONG = ("args", "details", "text", "summary", "message", "reason", "query", "skills", "tools")
_TITLES = {"args": "Arguments", "tools": "Tools on offer"}
_ENVELOPE = {
    "id",
    "v",
    "type",
    "seq",
    "time",
    "session",
    "parent",
    "turn",
    "trigger",
    "job",
    "call_id",
    "cwd",
}
_SHOWN_ELSEWHERE = {*_LONG, "tool", "role", "state", "final", "sha256", "size", "duration_ms"}
_ONLY_IF_SET = {"masked", "attachments", "replaces", "summed"}
_FACT_NAMES = {"masked": "Secrets masked", "source_ref": "Place in the log", "status": "Reported status"}
_PASSES_FOR_JSON = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?|true|false|null|\[]|\{}|")
_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")


class Block(Part):
    """A long part of an event: what was said, asked for or returned."""

    title: str
    text: str
    speech: bool
    size: int | None
    """Its true length, if it was cut when it was recorded."""
    partial: bool
    """Secrets were masked or attachments left out, so two that look alike may not have been."""
    fingerprint: str
    """Differs wherever the content did: in its layout, or in the part that was cut."""


class _Digits(str):
    """A number as it was written, which parsing would round."""


def blocks_of(event: Fields) -> Iterator[Block]:
    for name, text in _texts(event):
        title = "Result" if event["type"] == "tool_output" else _TITLES.get(name, name.capitalize())
        yield Block(
            title=title,
            text=text,
            speech=event["type"] == "message",
            size=event.get("size"),
            partial=bool(event.get("masked") or event.get("attachments")),
            fingerprint=hashlib.sha256(ascii((event[name], event.get("sha256"))).encode()).hexdigest()[:16],
        )


def facts_of(event: Fields) -> dict[str, str]:
    """The short fields that are worth a line of their own."""
    return {
        _FACT_NAMES.get(name, name.replace("_", " ").capitalize()): _laid_out(value, quoted=False)
        for name, value in event.items()
        if name not in _ENVELOPE and name not in _SHOWN_ELSEWHERE
        if value or (value != "" and name not in _ONLY_IF_SET)
    }


def searchable(event: Fields, line: str) -> str:
    """The event's line in the list, its blocks, and a result as the tool wrote it."""
    texts = [line, *(text for _, text in _texts(event)), event.get("text") or "", event.get("call_id") or ""]
    texts += [_ESCAPES.sub(_unescaped, text) for text in texts if "\\u" in text]
    return as_searched(" · ".join(dict.fromkeys(texts)))


def as_searched(text: str) -> str:
    """A row shows any run of white space as one space."""
    return " ".join(printable(text).split()).casefold()


def _unescaped(escapes: re.Match[str]) -> str:
    return str(json.loads(f'"{escapes[0]}"'))


def _texts(event: Fields) -> Iterator[tuple[str, str]]:
    for name in _LONG:
        value = event.get(name)
        if value is None or value == "" or (name != "args" and not value):
            continue
        if event["type"] == "tool_output" and value[0] in "[{" and "\n" not in value.rstrip():
            with suppress(ValueError, RecursionError):
                value = _laid_out(json.loads(value, parse_int=_Digits, parse_float=_Digits))
        yield name, printable(_laid_out(value, quoted=False).replace("\r\n", "\n"))


def _laid_out(value: Any, indent: str = "", *, quoted: bool = True) -> str:
    """Fields one to a line, with text as it was written. Only text that passes for a number is quoted."""
    if isinstance(value, str):
        return f'"{value}"' if quoted and type(value) is str and _PASSES_FOR_JSON.fullmatch(value) else value
    if not _has_parts(value):
        return json.dumps(value)
    lines = []
    for name, part in value.items() if isinstance(value, dict) else enumerate(value):
        text = _laid_out(part, indent + "  ")
        if isinstance(value, list):
            lines.append(f"{indent}- {text.lstrip() if _has_parts(part) else text}")
        else:
            lines.append(f"{indent}{name}:" + ("\n" if _has_parts(part) else " ") + text)
    return "\n".join(lines)


def _has_parts(value: object) -> bool:
    return isinstance(value, dict | list) and bool(value)
