"""Describing the calls of a loop, so that the observer can refuse them and no others."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from critiqor.diagnosis import Part
from critiqor.events import ToolCallEvent, ToolOutputEvent
from critiqor.facts import Step

_WORD = re.compile(r"[\w.:-]*")


class CallPattern(Part):
    """Matches the calls of `tool` whose arguments, as JSON with sorted keys, start and end like this."""

    tool: str
    starts: str
    ends: str = ""

    def matches(self, call: ToolCallEvent) -> bool:
        args = _sorted_json(call)
        return call.tool == self.tool and args.startswith(self.starts) and args.endswith(self.ends)


def as_asked(call: ToolCallEvent) -> ToolCallEvent:
    """A command without the arguments beside it, which an agent may keep from its hooks, or reword."""
    command = Step(call, ToolOutputEvent()).arguments.command
    return replace(call, args={"command": command}) if command else call


def call_patterns(calls: Iterable[ToolCallEvent]) -> tuple[CallPattern, ...]:
    """One for each call of the loop. It leaves open the part that varies, such as an id."""
    by_meaning: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
    by_tool: defaultdict[str, list[str]] = defaultdict(list)
    for call in {call.seq: call for call in calls}.values():
        by_meaning[call.tool, Step(call, ToolOutputEvent()).call_key].add(_sorted_json(call))
        by_tool[call.tool].append(_sorted_json(call))
    patterns = [_pattern(tool, sorted(texts)) for (tool, _), texts in by_meaning.items()]
    for tool, texts in by_tool.items():
        if len(set(texts)) == len(texts) > 2:  # never the same twice, but perhaps only one word changes
            wide = _pattern(tool, texts)
            if all(_WORD.fullmatch(text.removeprefix(wide.starts).removesuffix(wide.ends)) for text in texts):
                patterns = [*(pattern for pattern in patterns if pattern.tool != tool), wide]
    return tuple(patterns)


def _pattern(tool: str, texts: list[str]) -> CallPattern:
    if len(texts) == 1:
        return CallPattern(tool=tool, starts=texts[0])
    ends = _shared_start([text[::-1] for text in texts])[::-1]
    return CallPattern(tool=tool, starts=_shared_start(texts), ends=ends)


def _shared_start(texts: list[str]) -> str:
    """Up to the word in which they first differ."""
    first, last = min(texts), max(texts)  # what these two share, all do
    differences = (at for at, (one, other) in enumerate(zip(first, last, strict=False)) if one != other)
    shared = first[: next(differences, len(first))]
    unfinished = _WORD.match(shared[::-1])
    return shared[: len(shared) - unfinished.end()] if unfinished else shared


def _sorted_json(call: ToolCallEvent) -> str:
    return json.dumps(call.args, sort_keys=True, ensure_ascii=False, separators=(",", ":"))
