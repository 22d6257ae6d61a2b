"""Chats in which the model writes its calls as text, and the runtime answers them in the user's role.

A reply can also just show a command. It is a call only where the answer or the instructions say so.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from critiqor.importer import Event, Message, ToolCallEvent, ToolOutputEvent
from critiqor.lazy_regex import regex
from critiqor_adapters.chat.handover import is_finish, place_of
from critiqor_adapters.chat.results import exit_code_in
from critiqor_adapters.chat.written_calls import Written, written_calls

_OBSERVATION = regex(
    r"\s*(?:Observation(?: \d{1,3})?:\s*|EXECUTION RESULT of \[[^\]\n]{1,100}\]:\s*|API output:\s*"
    r"|\[\w{1,60}(?: for [^\n]{0,500})?\] Result:\s*"
    r"|(?=<(?:returncode|output|observation|result|(?:tool|function)_(?:response|results?|output))>))",
    re.IGNORECASE,
)
_OUTPUT = regex(
    r"\s*(?:(?:command |tool |execution )?(?:output|result)|stdout|exit ?code):?\s", re.IGNORECASE
)
_EXIT_CODE = regex(
    r"<returncode>(-?\d{1,9})<"
    r"|^\[?(?:(?:the )?command (?:finished|completed) with )?exit ?code:? (-?\d{1,9})\b",
    re.IGNORECASE | re.MULTILINE,
)
_WRAPPING = regex(r"\A\s*(?:<returncode>-?\d+</returncode>\s*)?<(\w{1,30})>\n?(.*?)\n?</\1>\s*\Z", re.DOTALL)
_RUNS_THEM = regex(r"\b(?:execut|observation|tool)", re.IGNORECASE)
_COMPLAINT = regex(r"exactly one|\bformat|did not use a tool|could not parse", re.IGNORECASE)


def with_written_calls(events: Iterable[Event]) -> Iterator[Event]:
    protocol = _Protocol()
    for event in events:
        yield from protocol.take(event)
    yield from protocol.end()


class _Protocol:
    def __init__(self) -> None:
        self._declared: set[str] = set()
        self._in_use: set[str] = set()
        self._has_real_calls = self._model_spoke = False
        self._unconfirmed: tuple[Message, Written] | None = None
        self._waiting: list[ToolCallEvent] = []
        self._calls = 0

    def take(self, event: Event) -> Iterator[Event]:
        self._has_real_calls |= isinstance(event, ToolCallEvent)
        if self._has_real_calls or not isinstance(event, Message | ToolOutputEvent):
            yield event
        elif isinstance(event, ToolOutputEvent):
            yield from self._confirmed()
            yield from self._results(event)
        elif event.role == "assistant":
            yield from self._reply(event)
        elif self._model_spoke and event.role == "user":
            yield from self._answer(event)
        else:
            shown = written_calls(event.text) if _RUNS_THEM.search(event.text) else None
            if shown and (event.role == "system" or shown.syntax != "fence"):
                self._declared.add(shown.syntax)
            yield event

    def end(self) -> Iterator[Event]:
        if self._unconfirmed and not self._has_real_calls:
            tool, _ = self._unconfirmed[1].calls[-1]
            yield from self._confirmed() if is_finish(ToolCallEvent(tool=tool)) else ()

    def _reply(self, reply: Message) -> Iterator[Event]:
        written = written_calls(reply.text)
        self._model_spoke, self._waiting = True, []
        self._unconfirmed = (reply, written) if written else None
        calls = self._confirmed() if written and written.syntax in self._in_use else []
        yield from [reply, *calls] if reply.text else calls

    def _answer(self, message: Message) -> Iterator[Event]:
        text, marker = message.text, _OBSERVATION.match(message.text)
        is_declared = self._unconfirmed and self._unconfirmed[1].syntax in self._declared
        if marker or is_declared or _OUTPUT.match(text) or exit_code_in(text) is not None:
            yield from self._confirmed()
        self._unconfirmed = None
        if self._waiting and not marker and is_finish(self._waiting[-1]):
            self._waiting = []
        if self._waiting or marker:  # without a call, it shows that the calls could not be read
            yield from self._results(_output(text[marker.end() if marker else 0 :], message))
            return
        if self._in_use and _COMPLAINT.search(text, 0, 200):
            message.role = "system"
        yield message

    def _confirmed(self) -> list[ToolCallEvent]:
        if not self._unconfirmed:
            return []
        (reply, written), self._unconfirmed = self._unconfirmed, None
        self._in_use.add(written.syntax)
        reply.final, reply.text = False, written.prose  # an import has held it back until now
        for tool, args in written.calls:
            self._calls += 1
            call = ToolCallEvent(call_id=f"written-{self._calls}", tool=tool, args=args, **place_of(reply))
            self._waiting.append(call)
        return list(self._waiting)

    def _results(self, output: ToolOutputEvent) -> Iterator[Event]:
        """One message can answer several calls, each between tags of its own."""
        parts = re.split(r"</tool_response>\s*<tool_response>\s*", output.text)
        for part in parts:
            result = replace(output, text=part.rstrip()) if len(parts) > 1 else output
            if self._waiting:
                call = self._waiting.pop(0)
                result.call_id, result.tool = call.call_id, call.tool
            yield result


def _output(text: str, message: Message) -> ToolOutputEvent:
    stated = _EXIT_CODE.search(text)
    text = wrapped[2] if (wrapped := _WRAPPING.match(text)) else text
    exit_code = int(stated[1] or stated[2]) if stated else exit_code_in(text)
    return ToolOutputEvent(text=text, exit_code=exit_code, **place_of(message))
