"""What is written under the user's name, much of which is Codex's own."""

import re
from collections.abc import Iterator
from typing import Any

from critiqor.importer import Event, Message, StateTransition
from critiqor.lazy_regex import regex
from critiqor_adapters.content import text_of

_WRAPPED = regex(r"<([a-z]+(?:_[a-z]+)+|skill)[^>]{0,500}>(.*)</\1>", re.DOTALL)
_TOLD_BY_THE_RUNTIME = ("hook_prompt", "subagent_notification")
_PREAMBLES = ("# AGENTS.md instructions", "<image", "</image>", "Warning: ")
_AFTER_EDITOR_CONTEXT = "## My request for Codex:\n"


def prompt_events(content: Any, common: dict[str, Any], *, has_items: bool) -> Iterator[Event]:
    """Where a rollout has items, one of those holds what the user typed."""
    typed = []
    for text in (text_of(part).strip() for part in (content if isinstance(content, list) else [content])):
        if not (wrapped := _WRAPPED.fullmatch(text)):
            typed += [text] * (bool(text) and not text.startswith(_PREAMBLES))
        elif wrapped[1] in _TOLD_BY_THE_RUNTIME:
            yield Message(role="system", text=wrapped[2].strip(), **common)
        elif wrapped[1] == "user_shell_command" and not has_items:
            command = wrapped[2].partition("<command>")[2].partition("</command>")[0].strip()
            yield StateTransition(state="user_command", details={"command": command}, **common)
    if typed and not has_items:
        yield request("\n".join(typed), common)


def request(text: str, common: dict[str, Any]) -> Message:
    return Message(role="user", text=text.rpartition(_AFTER_EDITOR_CONTEXT)[2], **common)
