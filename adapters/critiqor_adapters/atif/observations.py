"""A step's observation as the results of its calls. ATIF has no field for a status or an exit code."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from critiqor.importer import Event, Message, ToolCallEvent, ToolOutputEvent
from critiqor.lazy_regex import regex
from critiqor_adapters.chat.conversation import unrecorded
from critiqor_adapters.chat.handover import is_finish
from critiqor_adapters.chat.results import output_event
from critiqor_adapters.claude_code.tools import result_events
from critiqor_adapters.content import text_of
from critiqor_adapters.values import first, integer, label, mapping, objects

# How Harbor's converters, and the shell tools of the agents behind them, write an exit code into the text
_EXIT_CODE = regex(
    r"^(?:\[exit_code\]|Exit code:?|Process exited with code|<returncode>) ?(-?\d{1,9})\b",
    re.MULTILINE | re.IGNORECASE,
)
_FAILED = "[error] tool reported failure"
_ECHOED_LENGTH = 40


def observed(step: dict[str, Any], calls: list[ToolCallEvent], common: dict[str, Any]) -> Iterator[Event]:
    waiting, loose = list(calls), []
    for result in objects(mapping(step.get("observation")).get("results")):
        call_id = label(result.get("source_call_id"))
        if call := next((call for call in waiting if call_id and call.call_id == call_id), None):
            waiting.remove(call)
            yield from _result(result, call, mapping(step.get("extra")) if len(calls) == 1 else {}, common)
        elif call_id:  # its call was made in an earlier step
            yield output_event(result, call_id=call_id, **common)
        else:
            loose.append(result)
    text = "\n".join(text_of(result.get("content")) for result in loose)
    if len(loose) == len(waiting):
        for result, call in zip(loose, waiting, strict=True):
            yield from _result(result, call, {}, common)
    elif loose and waiting:
        yield from _shared(text, [call for call in waiting if not is_finish(call)] or waiting, common)
    elif text.strip():  # such as the runtime's complaint about a reply that it could not parse
        yield Message(role="system", text=text, **common)


def _result(
    result: dict[str, Any], call: ToolCallEvent, extra: dict[str, Any], common: dict[str, Any]
) -> Iterator[Event]:
    extra = extra | mapping(result.get("extra"))
    fields = {"call_id": call.call_id, "tool": call.tool, **common}
    kept = mapping(extra.get("tool_result_metadata"))
    if original := mapping(
        kept.get("raw_tool_result")
    ):  # Claude Code's own, without the converter's additions
        yield from result_events(output_event(original, **fields), call, kept, common)
        return
    output = output_event(result | {"is_error": first(extra, "is_error", "tool_result_is_error")}, **fields)
    if output.text.endswith(_FAILED):
        output.status = "error"
    if output.exit_code is None:
        stated = _EXIT_CODE.search(output.text) if mapping(call.args).keys() & {"command", "cmd"} else None
        output.exit_code = integer(extra.get("exit_code", stated and stated[1]))
    yield output


def _shared(screen: str, calls: list[ToolCallEvent], common: dict[str, Any]) -> Iterator[ToolOutputEvent]:
    """One screen for several commands. Each gets what stands between its echo and the next command's."""
    starts: dict[int, int] = {}
    position = 0
    for place, call in enumerate(calls):
        echo = label(mapping(call.args).get("command")).partition("\n")[0][:_ECHOED_LENGTH]
        if echo and (found := screen.find(echo, position)) >= 0:
            starts[place] = screen.rfind("\n", 0, found) + 1 if starts else 0
            position = found + len(echo)
    starts = starts or {len(calls) - 1: 0}
    parts = dict(
        zip(starts, (screen[a:b] for a, b in pairwise([*starts.values(), len(screen)])), strict=True)
    )
    for place, call in enumerate(calls):
        unseen = None if place in parts else unrecorded(call.call_id)
        yield ToolOutputEvent(
            call_id=call.call_id, tool=call.tool, text=parts.get(place, ""), sha256=unseen, **common
        )
