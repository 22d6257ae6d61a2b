"""The syntax tree of a shell script, at a cost in proportion to its length whatever it holds."""

import re
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

ALWAYS_PARSED_BYTES = 2000
MOST_READINGS = 32
"""How many times over the parser may read a script. Recovering from errors, it can do so at every byte."""
MOST_PIPES = 500
"""The parser's time on an unfinished pipeline grows with the square of its length, without any reading."""

_CHUNK_BYTES = 256
# ASCII, since the binding crashes on a character that is split between chunks.
_HARMLESS = bytes.maketrans(b"|" + bytes(range(128, 256)), b"&" + b"x" * 128)


def syntax_of(script: str) -> "Node":
    """Of its start alone, if the rest is garbage."""
    from tree_sitter import Parser

    source = script.encode("utf-8", "replace")
    if len(source) > ALWAYS_PARSED_BYTES:
        source = source[: _affordable_length(source)]
    return Parser(_bash()).parse(source + b"\n").root_node


def _affordable_length(source: bytes) -> int:
    """Found by a trial on a copy without pipes, which ends when it has read too much."""
    from tree_sitter import Parser

    copy = source.translate(_HARMLESS) + b"\n"
    chunks_left = MOST_READINGS * len(copy) // _CHUNK_BYTES

    def read(offset: int, point: object) -> bytes:
        nonlocal chunks_left
        chunks_left -= 1
        return copy[offset : offset + _CHUNK_BYTES] if chunks_left > 0 else b""

    root = Parser(_bash()).parse(read).root_node
    if chunks_left <= 0:
        return ALWAYS_PARSED_BYTES
    nodes = (root.descendant_for_byte_range(*bar.span()) for bar in re.finditer(rb"\|", source))
    pipes = (node.start_byte for node in nodes if node and (node.is_error or not node.is_named))
    return next(islice(pipes, MOST_PIPES, None), len(source))


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())
