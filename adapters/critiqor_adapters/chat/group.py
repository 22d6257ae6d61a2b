"""Transcripts in which several agents speak, and their actions are written into the text."""

import re
from collections.abc import Iterator
from typing import Any

from critiqor.importer import Event, Message, StateTransition, ToolCallEvent, ToolOutputEvent
from critiqor_adapters.chat.messages import ROLES, Conversation, content_of, speaker_of, unwrapped, usage_of
from critiqor_adapters.values import label, objects, text_of

_RUNNABLE = frozenset(
    {"python", "py", "python3", "sh", "bash", "shell", "console", "powershell", "javascript"}
)

# How AutoGen's executors, browser and file reader word their reports
_EXECUTION = re.compile(
    r"exitcode: (-?\d{1,9})[^\n]*\n?(?:Code output: ?)?"
    r"|The script ran[^\n]{0,80}?exit code:? (?:was:? )?(-?\d{1,9})[^\n]*\n?(?:Its output was:\n?)?"
)
_BROWSER_VIEW = re.compile(r"Here is a screenshot of \[|The web browser is open to the page \[")
_FILE_VIEW = re.compile(r"(?:Address|Path): ([^\n]*)\n(?:Title: [^\n]*\n)?Viewport position: ([^\n]*)")
_LIMIT_REACHED = re.compile(r"Max(?:imum)? [^\n]{1,60} reached")
_FINAL_ANSWER = re.compile(r"FINAL ANSWER:[^\n]*")


def is_group(messages: list[dict[str, Any]]) -> bool:
    """Whether the speakers are agents with names, and not one user and one assistant."""
    names = set()
    for message in map(unwrapped, messages):
        speaker = speaker_of(message)
        if speaker and speaker.lower() not in ROLES:
            return True
        if ROLES.get(speaker.lower()) in ("user", "assistant"):
            names.add((label(message.get("name")), ROLES[speaker.lower()]))
    # In a group chat, every agent but the one that keeps the log is written down as a named user.
    return bool(names) and all(name for name, _ in names)


class GroupChat:
    def __init__(self, request: str = "") -> None:
        self._request = request.strip()
        self._opened = False
        self._conversation = Conversation()
        self._code: tuple[str, dict[str, Any]] | None = None
        self._calls = 0

    def events(self, item: dict[str, Any], **common: Any) -> Iterator[Event]:
        message = unwrapped(item)
        speaker, _, aside = speaker_of(message).partition(" (")
        role = ROLES.get(speaker.lower())
        name = label(message.get("name")) or (speaker if role is None else "")
        content = content_of(message)
        if (
            role in ("system", "tool")
            or not speaker
            or message.get("tool_calls")
            or message.get("function_call")
        ):
            named = (
                {**message, "role": "assistant", "name": name} if name and role in (None, "user") else message
            )
            yield from self._conversation.events(named, **common)
            return
        common["agent"] = name or None
        if usage := usage_of(message, **common):
            yield usage
        if actions := [block for block in objects(content) if "arguments" in block or "call_id" in block]:
            for block in actions:
                kind = "function_call" if "arguments" in block else "function_call_output"
                yield from self._conversation.events(
                    {"call_id": block.get("id"), **block, "type": kind}, **common
                )
            return
        text = text_of(content)
        opening, self._opened = not self._opened, True
        if (role == "user" and (not name or name.lower() in ROLES)) or (opening and (self._request[:200] in text if self._request else role == "user")):
            yield Message(role="user", text=text, **common)
        else:
            if opening and self._request:
                yield Message(role="user", text=self._request)
            yield from self._said(text, aside.removesuffix(")").lower(), common)

    def _said(self, text: str, aside: str, common: dict[str, Any]) -> Iterator[Event]:
        tool = common["agent"] or "environment"
        if execution := _EXECUTION.match(text):
            code, author = self._code or (None, common)
            self._code = None
            exit_code = int(execution[1] or execution[2])
            args = {"code": code} if code else None
            yield from self._step(
                tool, args, author, text=text[execution.end() :], exit_code=exit_code, **common
            )
        elif (view := _BROWSER_VIEW.search(text, 0, 2000)) and not aside:
            action = text[: view.start()].strip()
            yield from self._step(tool, {"action": action}, common, text=text[view.start() :], **common)
        elif page := _FILE_VIEW.match(text):
            yield from self._step(tool, {"path": page[1], "position": page[2]}, common, text=text, **common)
        elif aside.startswith("termination"):
            if answer := _FINAL_ANSWER.search(text):
                yield Message(role="assistant", text=answer[0], **common)
            outcome = "aborted" if _LIMIT_REACHED.match(text) else "ok"
            details = {"outcome": outcome, "reason": text.partition("\n")[0]}
            yield StateTransition(state="turn_end", details=details, **common)
        elif text.strip():
            if code := _runnable_code(text):
                self._code = code, common
            # Notes to self and orders to another agent are no answer to the user.
            final = not code and (not aside or "answer" in aside)
            yield Message(role="assistant", text=text, final=final, **common)

    def _step(self, tool: str, args: Any, caller: dict[str, Any], **result: Any) -> Iterator[Event]:
        self._calls += 1
        call_id = f"action-{self._calls}"
        yield ToolCallEvent(call_id=call_id, tool=tool, args=args, **caller)
        yield ToolOutputEvent(call_id=call_id, tool=tool, **result)


def _runnable_code(text: str) -> str:
    fenced = (block.partition("\n") for block in text.split("```")[1::2])
    return "\n".join(code for language, _, code in fenced if language.strip().lower() in _RUNNABLE)
