"""Transcripts in which several agents speak, and their actions are written into the text."""

import re
from collections.abc import Iterator
from typing import Any

from critiqor.importer import ErrorEvent, Event, Message, StateTransition, ToolCallEvent, ToolOutputEvent
from critiqor.lazy_regex import regex
from critiqor_adapters.chat.conversation import Conversation
from critiqor_adapters.chat.messages import (
    ROLES,
    content_of,
    holds_actions,
    role_of,
    speaker_of,
    unwrapped,
    usage_of,
)
from critiqor_adapters.content import text_of, without_reasoning
from critiqor_adapters.values import label, objects

_RUNNABLE = frozenset(
    {"python", "py", "python3", "sh", "bash", "shell", "console", "powershell", "javascript"}
)

# How AutoGen's runtime, executors, browser and file reader word their reports
_EXECUTION = regex(
    r"exitcode: (-?\d{1,9})[^\n]*\n?(?:Code output: ?)?"
    r"|The script ran[^\n]{0,80}?exit code:? (?:was:? )?(-?\d{1,9})[^\n]*\n?(?:Its output was:\n?)?"
)
_NOTHING_TO_RUN = ("There is no code from the last", "No code block")
_BROWSER_VIEW = regex(r"Here is a screenshot of \[|The web browser is open to the page \[")
_FILE_VIEW = regex(r"(?:Address|Path): ([^\n]*+)\n(?:[^\n]*+\n){0,3}?Viewport position: ([^\n]*+)")
_ERROR_PAGE = regex(r"^Title: (?:Error\b|FileNotFoundError)", re.MULTILINE)
_CRASH = "Error processing publish message"
_EXCEPTION = regex(r"^[\w.]{0,200}(?:Error|Exception)\b[^\n]*", re.MULTILINE)
_API_STATUS = regex(r"Error code: (\d{3})")
_LIMIT_REACHED = regex(r"Max(?:imum)? [^\n]{1,60} reached")
_FINAL_ANSWER = regex(r"^FINAL ANSWER:[^\n]*", re.MULTILINE)


def is_group(messages: list[dict[str, Any]]) -> bool:
    """Whether the speakers are agents with names, and not one user and one assistant."""
    named: set[tuple[str, str]] = set()
    for message in map(unwrapped, messages):
        speaker = speaker_of(message)
        if speaker and speaker.lower() not in ROLES:
            return True
        if (role := role_of(message)) in ("user", "assistant"):
            named.add((label(message.get("name")), role))
    if not named or not all(name for name, _ in named):
        return False
    # In a group chat, every agent but the one that keeps the log is written down as a named user.
    is_dialogue = sorted(role for _, role in named) == ["assistant", "user"] and len(dict(named)) == 2
    texts = (text_of(content_of(unwrapped(message))) for message in messages)
    opener = role_of(unwrapped(messages[0]))
    return not is_dialogue or opener == "assistant" or any(map(_EXECUTION.match, texts))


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
        if role in ("system", "tool") or not speaker or holds_actions(message):
            as_agent = {"role": "assistant", "name": name} if name and role in (None, "user") else {}
            yield from self._conversation.events(message | as_agent, **common)
            return
        common["agent"] = name or None
        if usage := usage_of(message, **common):
            yield usage
        content = content_of(message)
        if actions := [block for block in objects(content) if "arguments" in block or "call_id" in block]:
            for block in actions:
                kind = "function_call" if "arguments" in block else "function_call_output"
                yield from self._conversation.events(
                    {"call_id": block.get("id"), **block, "type": kind}, **common
                )
            return
        text = "" if message.get("type") == "ThoughtEvent" else without_reasoning(text_of(content))
        opening, self._opened = not self._opened, True
        is_person = role == "user" and (not name or name.lower() in ROLES)
        is_task = opening and (self._request[:200] in text if self._request else role == "user")
        if is_person or is_task:
            yield Message(role="user", text=text, **common)
            return
        if opening and self._request:
            yield Message(role="user", text=self._request, source_ref=common.get("source_ref"))
        # A log that was captured from the console has the runtime's last words glued to the last message.
        said, crashed, trace = text.partition(_CRASH)
        yield from self._said(said, aside.removesuffix(")").lower(), common)
        if crashed:
            yield from _crash(trace, common)

    def _said(self, text: str, aside: str, common: dict[str, Any]) -> Iterator[Event]:
        tool = common["agent"] or "environment"
        if execution := _EXECUTION.match(text):
            code, author = self._code or (None, common)
            self._code = None
            result = {"text": text[execution.end() :], "exit_code": int(execution[1] or execution[2])}
            yield from self._step(tool, {"code": code} if code else None, author, result | common)
        elif (view := _BROWSER_VIEW.search(text, 0, 2000)) and not aside:
            action = {"action": text[: view.start()].strip()}
            yield from self._step(tool, action, common, {"text": text[view.start() :], **common})
        elif page := _FILE_VIEW.match(text):
            result = {"text": text, "status": "error" if _ERROR_PAGE.search(page[0]) else None}
            yield from self._step(tool, {"path": page[1], "position": page[2]}, common, result | common)
        elif aside.startswith("termination"):
            outcome = "aborted" if _LIMIT_REACHED.match(text) else "ok"
            yield from _ending(text, outcome, text.partition("\n")[0], common)
        elif text.startswith(_NOTHING_TO_RUN):
            yield Message(role="system", text=text, **common)
        elif text.strip():
            if code := _runnable_code(text):
                self._code = code, common
            # Notes to self and orders to another agent are no answer to the user.
            final = not code and (not aside or "answer" in aside)
            yield Message(role="assistant", text=text, final=final, **common)

    def _step(self, tool: str, args: Any, caller: dict[str, Any], result: dict[str, Any]) -> Iterator[Event]:
        self._calls += 1
        call_id = f"action-{self._calls}"
        yield ToolCallEvent(call_id=call_id, tool=tool, args=args, **caller)
        yield ToolOutputEvent(call_id=call_id, tool=tool, **result)


def _crash(trace: str, common: dict[str, Any]) -> Iterator[Event]:
    reason = (_EXCEPTION.findall(trace) or [_CRASH])[-1]
    status = _API_STATUS.search(reason)
    origin: Any = "provider" if status else "runtime"
    yield ErrorEvent(origin=origin, message=reason, status_code=int(status[1]) if status else None, **common)
    yield from _ending(trace, "error", reason, common)


def _ending(text: str, outcome: str, reason: str, common: dict[str, Any]) -> Iterator[Event]:
    if answer := _FINAL_ANSWER.search(text):
        yield Message(role="assistant", text=answer[0], **common)
    yield StateTransition(state="turn_end", details={"outcome": outcome, "reason": reason}, **common)


def _runnable_code(text: str) -> str:
    fenced = (block.partition("\n") for block in text.split("```")[1::2])
    return "\n".join(code for language, _, code in fenced if language.strip().lower() in _RUNNABLE)
