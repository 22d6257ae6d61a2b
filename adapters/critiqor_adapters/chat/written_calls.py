"""Calls that a model writes into its reply: in XML tags, after `Action:`, or as a fenced command."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from critiqor.lazy_regex import regex
from critiqor_adapters.values import decoded, first, label, mapping

MOST_ELEMENTS = 50

_NAMED = regex(r"""<(function|invoke|parameter)(?:=| name=)["']?([\w.:-]{1,100})["']?>""")
_TAG = regex(r"<([a-z][\w-]{0,60})>")
_ACTION = regex(r"^[*#]{0,3} ?Action(?: \d{1,3})?\*{0,2}:\*{0,2}\s*", re.MULTILINE)
_ACTION_INPUT = regex(r"\n[*#]{0,3} ?Action Input\*{0,2}:\*{0,2}")
_APPLIED = regex(r"([\w.-]{1,100}) ?(?:\[(.*)\]|\((.*)\))", re.DOTALL)
_FENCE = regex(r"^```(\w{0,30})[^\S\n]*\n", re.MULTILINE)
_SHELL = regex(r"(execute_|mswea_|run_)?(bash|sh|shell|console|terminal|cmd|command)(_command)?|")
_CODE = regex(r"(execute_)?(i?python|py|code)|execute")
_PROSE = frozenset({"think", "thinking", "thought", "answer", "summary", "plan", "reasoning"})


class Written(NamedTuple):
    syntax: str
    calls: list[tuple[str, Any]]
    prose: str
    """What stands before the first call."""


def written_calls(text: str) -> Written | None:
    for syntax, find in (("tags", _tagged), ("action", _after_action), ("fence", _fenced)):
        if found := list(islice(find(text), MOST_ELEMENTS)):
            return Written(syntax, [(tool, args) for _, tool, args in found], text[: found[0][0]].strip())
    return None


def _elements(text: str, opening: re.Pattern[str]) -> Iterator[tuple[re.Match[str], str]]:
    """Each outermost element with its content. A stop sequence may have eaten the last closing tag."""
    position = 0
    for _ in range(MOST_ELEMENTS):
        if not (tag := opening.search(text, position)):
            return
        end = text.find(f"</{tag[1]}>", tag.end())
        if end < 0 and opening is _TAG:  # a placeholder in a sentence
            position = tag.end()
            continue
        position = len(text) if end < 0 else end
        yield tag, text[tag.end() : position].strip("\n")


def _tagged(text: str) -> Iterator[tuple[int, str, Any]]:
    if named := list(_elements(text, _NAMED)):
        for tag, body in named:
            args = {name[2]: value for name, value in _elements(body, _NAMED)}
            yield tag.start(), tag[2], args or decoded(body) or None
        return
    for tag, body in _elements(text, _TAG):
        if text.count("```", 0, tag.start()) % 2 or tag[1] in _PROSE:  # markup in a code block is content
            continue
        if call := _in_json(body):
            yield tag.start(), *call
        elif body.lstrip().startswith("<") and (fields := list(_elements(body, _TAG))):
            yield tag.start(), tag[1], {name[1]: value for name, value in fields}
        elif program := {"message": body} if tag[1] == "finish" else _as_program(tag[1], body):
            yield tag.start(), tag[1], program


def _after_action(text: str) -> Iterator[tuple[int, str, Any]]:
    if not (action := _ACTION.search(text)):
        return
    body = text[action.end() :].partition("\nObservation")[0].strip()
    name, *given = _ACTION_INPUT.split(body, 1)
    if given:
        yield action.start(), name.strip(" `\n")[:100], _as_input(given[0])
    elif call := _in_json(body):
        yield action.start(), *call
    elif applied := _APPLIED.fullmatch(body):
        yield action.start(), applied[1], _as_input(applied[2] or applied[3] or "")
    elif body and "```" not in body:
        yield action.start(), "action", {"command": body}


def _fenced(text: str) -> Iterator[tuple[int, str, Any]]:
    position = 0
    while (fence := _FENCE.search(text, position)) and (end := text.find("\n```", fence.end() - 1)) >= 0:
        body, position = text[fence.end() : end], end + len("\n```")
        if call := _in_json(body):
            yield fence.start(), *call
        elif args := _as_program(fence[1].lower(), body):
            yield fence.start(), "bash" if "command" in args else "python", args


def _as_program(language: str, body: str) -> dict[str, str] | None:
    key = "command" if _SHELL.fullmatch(language) else "code" if _CODE.fullmatch(language) else None
    return {key: body.strip()} if key else None


def _as_input(text: str) -> Any:
    value = decoded(_unfenced(text))
    return value if isinstance(value, dict) else {"input": value}


def _in_json(text: str) -> tuple[str, Any] | None:
    fields = mapping(decoded(_unfenced(text)))
    tool = label(first(fields, "name", "tool", "tool_name", "action"))
    args = first(fields, "arguments", "args", "parameters", "action_input", "tool_input", "input")
    return (tool, decoded(args)) if tool and args is not None else None


def _unfenced(text: str) -> str:
    return text.strip().removeprefix("```json").strip("`").strip()
