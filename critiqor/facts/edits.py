"""Edits that stand in a text: a patch, a `sed` expression, or a script given to an interpreter."""

import posixpath
import re
import sys
from collections.abc import Callable, Iterator

from critiqor.facts.action import Action
from critiqor.facts.paths import is_code
from critiqor.lazy_regex import regex

Place = Callable[[str], str]

_FILE_HEADER = regex(
    r"^(?:\*\*\* (Add|Update|Delete) File: (.+)|--- (?:a/)?(\S+).*\n\+\+\+ (?:b/)?(\S+).*)$", re.MULTILINE
)
_SUBSTITUTION = regex(r"s([/|#,@!:])((?:\\.|(?!\1).){0,2000})\1((?:\\.|(?!\1).){0,2000})\1", re.DOTALL)
_LINE_COMMAND = regex(r"(?:/((?:\\.|[^/]){1,500})/|\d+)[^/a-z]{0,20}(?:d\W*$|[ia][\\ ](.*))", re.DOTALL)
_LONG_STRING = regex(r"('''|\"\"\").*?\1", re.DOTALL)
_IMPORT = regex(r"^(?:from (\w+)|import (\w+(?:, ?\w+)*))", re.MULTILINE)
_TARGET = r"""([\w.]{1,60}|[rf]?'[^'\n]{1,300}'|[rf]?"[^"\n]{1,300}")"""
_WRITE = regex(
    rf"""\bopen\(\s*(?:{_TARGET}|[^,\n]{{1,200}}),\s*(?:mode=)?['"](?:[wax]|r\+)"""
    rf"""|(?:\bPath\({_TARGET}\)|\b(\w{{1,60}})|\))\.(?:write_text\(|write_bytes\(|open\(\s*['"][wax])"""
    rf"""|\b(?:writeFile(?:Sync)?|appendFile(?:Sync)?|File\.write)\(\s*{_TARGET}?"""
)


def patched(patch: str, place: Place = posixpath.normpath) -> list[Action]:
    """One action for each file of a unified diff, or of a patch in the `*** Update File:` style."""
    headers = list(_FILE_HEADER.finditer(patch))
    ends = [*(header.start() for header in headers[1:]), len(patch)]
    return [
        _hunks(header, patch[header.end() : end], place) for header, end in zip(headers, ends, strict=False)
    ]


def _hunks(header: re.Match[str], body: str, place: Place) -> Action:
    verb, named, old, new = header.groups()
    if verb == "Delete" or new == "/dev/null":
        return Action("delete", (place((named or old).strip()),))
    lines = body.split("\n")
    removed, added = ("\n".join(line[1:] for line in lines if line.startswith(sign)) for sign in "-+")
    is_new = verb == "Add" or old == "/dev/null"
    return Action("edit", (place((named or new).strip()),), removed=None if is_new else removed, added=added)


def substituted(expression: str) -> tuple[str, str]:
    """What a `sed` or `perl` expression takes out, and what it puts in."""
    if pairs := _SUBSTITUTION.findall(expression[:8000]):
        removed, added = ("\n".join(pair[side] for pair in pairs) for side in (1, 2))
    else:
        found = _LINE_COMMAND.match(expression)
        removed, added = ("", found[2]) if found and found[2] else ((found and found[1]) or "", "")
    return removed.replace("\\", ""), added.replace("\\n", "\n").replace("\\", "")


def script_actions(script: str, place: Place = posixpath.normpath) -> Iterator[Action]:
    written = list(_written_by(script))
    if written:
        yield Action("edit", tuple(dict.fromkeys(map(place, filter(None, written)))), removed="")
    # A script that only rewrites source exercises nothing.
    if not written or not all(path is None or is_code(path) for path in written) or _runs_more(script):
        yield Action("run")


def _written_by(script: str) -> Iterator[str | None]:
    """The files that a script writes to. None stands for one whose name it works out."""
    if "open(" not in script and "rite" not in script and "appendFile" not in script:
        return
    for found in _WRITE.finditer(script):
        target = next(filter(None, found.groups()), "")
        yield _literal(target) if target[-1:] in "'\"" else _value_of(target, script[: found.start()])


def _runs_more(script: str) -> bool:
    """Whether a Python script starts a program, or imports what is not the standard library's."""
    found = _IMPORT.findall(_LONG_STRING.sub("", script))
    names = {name.strip() for one, several in found for name in (one or several).split(",")}
    return "subprocess" in names or not names <= sys.stdlib_module_names


def _value_of(name: str, earlier: str, hops: int = 2) -> str | None:
    assignments = re.findall(rf"\b{re.escape(name)} ?= ?(?:[\w.]*Path\()?{_TARGET}\)?(?:[;\n]|$)", earlier)
    if not assignments:
        return None
    value = assignments[-1]
    return _literal(value) if value[-1] in "'\"" else _value_of(value, earlier, hops - 1) if hops else None


def _literal(quoted: str) -> str | None:
    return None if not quoted or "{" in quoted else quoted.lstrip("rf")[1:-1]
