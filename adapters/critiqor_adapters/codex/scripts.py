"""The calls that a model makes from JavaScript, as the calls that they are.

Each one that ends is written as an item. One that was refused, broke or still runs is only in the code.
"""

import shlex
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyjson5

from critiqor.lazy_regex import regex
from critiqor_adapters.codex.results import Result
from critiqor_adapters.content import attachments_in, text_of
from critiqor_adapters.values import first, integer, keyword, label, mapping

MOST_CALLS = 50

_CALL = regex(r"\btools\.(\w{1,100})\(\s*")
_PATCH = regex(r"""["']\*\*\* Begin Patch""")
_STATUSES: dict[str, Any] = {"completed": "ok", "failed": "error", "declined": "blocked"}


class Call(NamedTuple):
    tool: str
    args: Any


def calls_in(code: str) -> list[Call]:
    """Arguments that are no literal are given as the code itself."""
    calls = []
    for found in list(_CALL.finditer(code))[:MOST_CALLS]:
        patch = _PATCH.search(code) if found[1] == "apply_patch" else None
        args = _literal(code[found.end() :]) or (patch and _literal(code[patch.start() :]))
        calls.append(Call(found[1], named(found[1], args) if args else {"code": code}))
    return calls


def named(tool: str, args: Any) -> Any:
    return {"input": args} if tool == "apply_patch" and isinstance(args, str) else args


def as_one(calls: list[Call], code: str) -> Call:
    """For a script whose calls share one result."""
    commands = [mapping(call.args).get("cmd") for call in calls]
    if len(calls) > 1 and all(isinstance(command, str) for command in commands):
        return Call("exec_command", {"cmd": "\n".join(map(str, commands))})
    return calls[0] if len(calls) == 1 else Call("exec", {"code": code})


def item_call(item: dict[str, Any], cwd: str) -> tuple[Call, Result] | None:
    kind, status = keyword(item.get("type")), _STATUSES.get(keyword(item.get("status")))
    if kind == "commandexecution":
        folder = unquote(str(item.get("cwd") or cwd).removeprefix("file://"))
        args = {"cmd": _typed(item["command"])} | ({"workdir": folder} if folder != cwd else {})
        output = text_of(first(item, "aggregated_output", "stdout"))
        return Call("exec_command", args), Result(output, status, integer(item.get("exit_code")))
    if kind == "filechange":
        said = text_of(item.get("stdout")) + text_of(item.get("stderr"))
        return Call("apply_patch", {"input": _patch(mapping(item.get("changes")))}), Result(said, status)
    if kind == "mcptoolcall":
        answer = mapping(item.get("result"))
        content = answer.get("content") or mapping(item.get("error")).get("message")
        result = Result(text_of(content), "error" if answer.get("isError") else status)
        result.attachments = attachments_in(content)
        return Call(
            f"mcp__{label(item.get('server'))}__{label(item.get('tool'))}", item.get("arguments")
        ), result
    return None


def _literal(code: str) -> Any:
    try:
        return pyjson5.decode(code, some=True)
    except pyjson5.Json5Exception:
        return None


def _typed(command: Any) -> str:
    if isinstance(command, str):
        return command
    is_wrapped = len(command) >= 3 and command[-2] in ("-lc", "-c", "-Command") and "sh" in command[0]
    return str(command[-1]) if is_wrapped else shlex.join(command)


def _patch(changes: dict[str, Any]) -> str:
    lines = ["*** Begin Patch"]
    for path, change in changes.items():
        kind = keyword(change["type"])
        lines.append(f"*** {kind.title()} File: {path}")
        if change.get("move_path"):
            lines.append(f"*** Move to: {change['move_path']}")
        if kind == "add":
            lines += [f"+{line}" for line in text_of(change.get("content")).removesuffix("\n").split("\n")]
        elif kind == "update":
            lines.append(text_of(change.get("unified_diff")).removesuffix("\n"))
    return "\n".join([*lines, "*** End Patch"])
