"""Changing one place in a JSON file that a person keeps, and leaving its layout and comments as they are."""

import json
from collections.abc import Sequence
from textwrap import indent
from typing import Any

import tree_sitter_json
from tree_sitter import Language, Node, Parser

Place = Sequence[str | int]

_INDENT = "  "


def appended(text: str, place: Sequence[str], value: Any) -> str:
    """With `value` at the end of the list at `place`, which is made if it is not there."""
    source = text.encode()
    container, depth = _root(source), 0
    while depth < len(place) and (item := _item(container, place[depth])):
        container, depth = _value(item), depth + 1
    if missing := place[depth:]:
        value = [value]
        for key in reversed(missing[1:]):
            value = {key: value}
    written = (f"{json.dumps(missing[0])}: " if missing else "") + json.dumps(value, indent=_INDENT)
    written = "\n" + indent(written, _INDENT * (depth + 1))
    items, end = _items(container), container.children[-2].end_byte
    if container.start_point.row == container.end_point.row and not items:
        written += "\n" + _INDENT * depth
    addition = written.replace("\n", "\r\n" if "\r\n" in text else "\n").encode()
    comma = items[-1].end_byte if items else end
    return (source[:comma] + b"," * bool(items) + source[comma:end] + addition + source[end:]).decode()


def without(text: str, place: Place) -> str:
    source = text.encode()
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
    nearest = [*reversed(tokens[:position]), *tokens[position:]]
    cuts += [(token.start_byte, token.end_byte) for token in nearest if token.type == ","][:1]
    for start, end in sorted(cuts, reverse=True):
        source = source[:start] + source[end:]
    return source.decode()


def _root(source: bytes) -> Node:
    return _items(Parser(Language(tree_sitter_json.language())).parse(source).root_node)[0]


def _items(container: Node) -> list[Node]:
    return [node for node in container.named_children if node.type not in ("comment", "ERROR")]


def _item(container: Node, step: str | int) -> Node | None:
    """Of two members with one name, the last counts."""
    items = _items(container)
    if isinstance(step, int):
        return items[step]
    return next((pair for pair in reversed(items) if json.loads(pair.children[0].text or b"") == step), None)


def _value(item: Node) -> Node:
    return item.child_by_field_name("value") or item
