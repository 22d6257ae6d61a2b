"""Finds the topics on which a profile is asked for advice, by reading the calls of `profile.fix`."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent


class Topic(NamedTuple):
    name: str
    module: Path
    values: tuple[str, ...]
    """The names that the advice may hold in braces."""
    generic: str
    """The advice for an agent that has none of its own. Empty if it is not a plain text."""


def topics() -> list[Topic]:
    sources = [*(ROOT / "detectors").rglob("*.py"), *(ROOT / "critiqor").rglob("*.py")]
    return sorted(topic for path in sources for topic in _asked_in(path))


def _asked_in(module: Path) -> Iterator[Topic]:
    source = module.read_text(encoding="utf-8")
    for node in ast.walk(ast.parse(source if ".fix(" in source else "")):
        match node:
            case ast.Call(func=ast.Attribute(attr="fix"), args=[ast.Constant(value=str(name)), *generic]):
                values = tuple(keyword.arg or "" for keyword in node.keywords)
                yield Topic(name, module, values, "".join(map(_text, generic)))


def _text(node: ast.expr) -> str:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=parts):
            return "".join(map(_text, parts))
        case ast.FormattedValue(value=value):
            return f"{{{ast.unparse(value)}}}"
    return ""
