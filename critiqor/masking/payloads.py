"""What is kept of an event's content: masked, then cut, with its true size and a hash."""

import hashlib
import json
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from critiqor.events import Event, Payload, ToolCallEvent
from critiqor.masking.tags import keyed_digest
from critiqor.masking.text import mask

LONGEST_TEXT = 64_000
ALWAYS_KEPT = 200
DEEPEST_NESTING = 64
LONGEST_LEAD = 120

_GAP = "\n...\n"
"""In ASCII, since one wider character would double the memory that the whole text takes."""
_CONTENT_FIELDS = ("tool", "text", "summary", "args", "message", "reason", "query", "path", "details")

AnEvent = TypeVar("AnEvent", bound=Event)


def protect(event: AnEvent) -> AnEvent:
    """The event without secrets or overlong content: itself if it had none, and otherwise a copy."""
    fields = event.__dict__
    scrubber = _Scrubber()
    changes: dict[str, Any] = {}
    kind: type = type(event)
    for name in _content_fields(kind):
        if value := fields[name]:
            before = scrubber.masked + scrubber.cut
            clean = scrubber.scrub(value)
            if scrubber.masked + scrubber.cut != before:
                changes[name] = clean
    if not changes:
        return event
    if isinstance(event, Payload):
        changes["masked"] = event.masked + scrubber.masked
        if scrubber.cut and event.sha256 is None:
            whole = _content(event)
            data = whole.encode("utf-8", "replace")
            # A plain hash would confirm a guess at a secret.
            digest = keyed_digest(data).hex() if scrubber.masked else hashlib.sha256(data).hexdigest()
            changes |= {"size": len(whole), "sha256": digest}
    return replace(event, **changes)


@cache
def _content_fields(kind: Any) -> list[str]:
    return [name for name in _CONTENT_FIELDS if name in kind.__dataclass_fields__]


def _content(event: Payload) -> str:
    if not isinstance(event, ToolCallEvent):
        return str(event.__dict__.get("text") or event.__dict__.get("summary") or "")
    try:
        return json.dumps(event.args, ensure_ascii=False, separators=(",", ":"), default=repr)
    except (TypeError, ValueError, RecursionError):
        return repr(_Scrubber().scrub(event.args))


class _Scrubber:
    def __init__(self) -> None:
        self.masked = 0
        self.cut = 0
        self._room = 4 * LONGEST_TEXT  # for all the strings and items of one event together

    def scrub(self, value: Any, depth: int = 0, lead: str = "") -> Any:
        self._room -= 4
        if isinstance(value, str):
            return self._text(value, lead)
        if not isinstance(value, (dict, list, tuple)):
            return value
        if depth >= DEEPEST_NESTING:
            self.cut += 1
            return "[nested too deeply]"
        return self._fields(value, depth + 1) if isinstance(value, dict) else self._items(value, depth + 1)

    def _fields(self, fields: dict[Any, Any], depth: int) -> dict[Any, Any]:
        clean = {}
        for key, value in fields.items():
            if self._is_full():
                break
            name = self._text(key) if isinstance(key, str) else key
            clean[name] = self.scrub(value, depth, f"{str(name)[-LONGEST_LEAD:]}=\x02")
        return clean

    def _items(self, items: list[Any] | tuple[Any, ...], depth: int) -> list[Any]:
        """A list may be a command, in which `--password` gives the next word away."""
        clean, words = [], ""
        for item in items:
            if self._is_full():
                break
            clean.append(self.scrub(item, depth, words))
            words = f"{words}{clean[-1]} "[-LONGEST_LEAD:] if isinstance(item, str) else ""
        return clean

    def _is_full(self) -> bool:
        self.cut += self._room <= 0
        return self._room <= 0

    def _text(self, text: str, lead: str = "") -> str:
        # Masking comes first, so that the cut cannot leave half a secret that no rule knows.
        text, count = mask(text, lead)
        self.masked += count
        if len(text) > ALWAYS_KEPT and len(text) > (limit := min(LONGEST_TEXT, max(self._room, ALWAYS_KEPT))):
            self.cut += 1
            half = (limit - len(_GAP)) // 2  # the end of an output often holds its verdict
            text = f"{text[:half]}{_GAP}{text[-half:]}"
        self._room -= len(text)
        return text
