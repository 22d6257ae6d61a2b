"""Patterns that few texts hold and all are tried on."""

import re
from collections.abc import Callable
from functools import cached_property

from pydantic_core import SchemaValidator, core_schema

# Each lets the pattern match more, never less. Counts and Unicode classes make a large, slow automaton.
_LOOSENINGS = [
    (r"\(\?<?[=!](?:[^()\\]|\\.|\((?:[^()\\]|\\.)*\))*\)", ""),
    (r"\{0,\d+\}", "*"),
    (r"\{\d+,\d+\}", "+"),
    (r"\\b", r"(?-u:\\b)"),
    (r"\\w", "[[:word:][:^ascii:]]"),
    (r"\\W", "[[:^word:]]"),
]


class Pattern:
    """Pydantic's regex engine rules a text out some twenty times faster than `re`, and in linear time.

    It is given a looser pattern, and `re` has the last word. For the two to agree, `$` needs `(?m)`, `\\b`
    belongs beside an ASCII letter or digit, and a negated class must not hold `\\w` or `\\W`.
    """

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def search(self, text: str) -> re.Match[str] | None:
        return self._exact.search(text) if self.may_be_in(text) else None

    def may_be_in(self, text: str) -> bool:
        return self._screen(text if text.isascii() else text.encode("utf-8", "replace"))

    @cached_property
    def _exact(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    @cached_property
    def _screen(self) -> Callable[[str | bytes], bool]:
        loose = self.pattern
        for strict, replacement in _LOOSENINGS:
            loose = re.sub(strict, replacement, loose)
        return SchemaValidator(core_schema.str_schema(pattern=loose)).isinstance_python
