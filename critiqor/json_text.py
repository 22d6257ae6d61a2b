"""Changing a JSON or JSON5 file that a person keeps, and leaving its layout and comments as they are."""

import json
from collections.abc import Sequence
from textwrap import indent
from typing import Any

import pyjson5
import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

Place = Sequence[str | int]

_INDENT = "  "


def appended(text: str, place: Sequence[str], value: Any) -> str:
    """With `value` at the end of the list at `place`, which is made if it is not there."""
    source, node, depth = _nearest(text, place)
    return _inserted(source, node, depth, place[depth:], [value] if place[depth:] else value)


def with_value(text: str, place: Sequence[str], value: Any) -> str:
    source, node, depth = _nearest(text, place)
    if missing := place[depth:]:
        return _inserted(source, node, depth, missing, value)
    written = _written(source, json.dumps(value, indent=_INDENT), depth).lstrip()
    return _text(source[: node.start_byte] + written + source[node.end_byte :])


def without(text: str, place: Place) -> str:
    source = _source(text)
    item = _root(source)
    for step in place:
        container = _value(item)
        if (found := _item(container, step)) is None:
            return text
        item = found
    tokens = container.children
    position = tokens.index(item)
    cuts = [(tokens[position - 1].end_byte, item.end_byte)]
    if len(tokens) == 3:
        cuts = [(tokens[0].end_byte, tokens[2].start_byte)]
    before, after = tokens[:position], tokens[position:]
    commas = [token for token in after if token.type == ","][:1] or [t for t in before if t.type == ","][-1:]
    cuts += [(comma.start_byte, comma.end_byte) for comma in commas]
    for start, end in sorted(cuts, reverse=True):
        source = source[:start] + source[end:]
    return _text(source)


def rewritten(text: str, old: Any, new: Any, place: tuple[str, ...] = ()) -> str:
    """The text of `old`, changed only where `new` differs."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return text if old == new else with_value(text, place, new)
    for key in old.keys() - new.keys():
        text = without(text, (*place, key))
    for key, value in new.items():
        at = (*place, key)
        text = rewritten(text, old[key], value, at) if key in old else with_value(text, at, value)
    return text


def _nearest(text: str, place: Sequence[str]) -> tuple[bytes, Node, int]:
    """The deepest value on the way to `place`, and its depth."""
    source = _source(text)
    node, depth = _root(source), 0
    while depth < len(place) and (item := _item(node, place[depth])):
        node, depth = _value(item), depth + 1
    return source, node, depth


def _inserted(source: bytes, container: Node, depth: int, keys: Sequence[str], value: Any) -> str:
    for key in reversed(keys[1:]):
        value = {key: value}
    item = (f"{json.dumps(keys[0])}: " if keys else "") + json.dumps(value, indent=_INDENT)
    items, end = _items(container), container.children[-2].end_byte
    ends_in_comma = [token.type for token in container.children if token.type != "comment"][-2] == ","
    addition = _written(source, item + "," * ends_in_comma, depth + 1)
    if container.start_point.row == container.end_point.row and not items:
        addition += _written(source, "", depth) + (_INDENT * depth).encode()
    last = items[-1].end_byte if items else end
    comma = b"," if items and not ends_in_comma else b""
    return _text(source[:last] + comma + source[last:end] + addition + source[end:])


def _written(source: bytes, lines: str, depth: int) -> bytes:
    """On a new line, with the file's own line ends."""
    written = ("\n" + indent(lines, _INDENT * depth)).encode()
    return written.replace(b"\n", b"\r\n") if b"\r\n" in source else written


def _source(text: str) -> bytes:
    """In brackets, JSON5 is an expression of JavaScript."""
    return f"({text}\n)".encode()


def _text(source: bytes) -> str:
    return source[1:-2].decode()


def _root(source: bytes) -> Node:
    node = Parser(Language(tree_sitter_javascript.language())).parse(source).root_node
    while node.type != "object":
        node = _items(node)[0]
    return node


def _items(container: Node) -> list[Node]:
    return [node for node in container.named_children if node.type not in ("comment", "ERROR")]


def _item(container: Node, step: str | int) -> Node | None:
    """Of two members with one name, the last counts."""
    items = _items(container)
    if isinstance(step, int):
        return items[step]
    return next((pair for pair in reversed(items) if _name(pair.children[0]) == step), None)


def _name(key: Node) -> str:
    written = (key.text or b"").decode()
    return str(pyjson5.decode(written)) if key.type == "string" else written


def _value(item: Node) -> Node:
    return item.child_by_field_name("value") or item
