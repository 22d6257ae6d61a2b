"""What is written under the user's name, much of which is Claude Code's own."""

import re
from collections.abc import Iterator
from typing import Any

from critiqor.importer import ContextEvent, Event, Message, StateTransition
from critiqor.lazy_regex import regex

_LOCAL_OUTPUT = ("<local-command-", "<bash-stdout>", "<bash-stderr>")
_FROM_THE_RUNTIME = regex(r"<task-notification>|\w{1,30} hook feedback:")
_INSERTED_NOTE = regex(r"^<(system-reminder|ide_[a-z_]{1,30})>", re.MULTILINE)


def prompt_events(written: str, common: dict[str, Any], *, typed: bool = True) -> Iterator[Event]:
    text = _without_notes(written.strip())
    if text.startswith("[Request interrupted by user"):
        yield StateTransition(
            state="turn_end", details={"outcome": "aborted", "reason": "interrupted"}, **common
        )
    elif _FROM_THE_RUNTIME.match(text):
        yield Message(role="system", text=text, **common)
    elif not typed:
        return
    elif text.startswith("<bash-input>"):
        command = _inside("bash-input", text)
        yield StateTransition(state="user_command", details={"command": command}, **common)
    elif text.startswith("<command-name>"):  # a command that runs locally, and asks nothing of the model
        if _inside("command-name", text) == "/clear":
            yield ContextEvent(action="reset", **common)
    elif text.startswith("<command-message>"):
        request = f"{_inside('command-name', text)} {_inside('command-args', text)}"
        yield Message(role="user", text=request.strip(), **common)
    elif text and not text.startswith(_LOCAL_OUTPUT):
        yield Message(role="user", text=text, **common)


def _without_notes(text: str) -> str:
    """Claude Code and the editor put their own notes before and after what was typed."""
    kept, position = [], 0
    while note := _INSERTED_NOTE.search(text, position):
        closing = f"</{note[1]}>"
        if (end := text.find(closing, note.end())) < 0:
            break
        kept.append(text[position : note.start()])
        position = end + len(closing)
    return "".join([*kept, text[position:]]).strip()


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
