"""Patterns that cost nothing until they are used, and those that few texts hold and all are tried on."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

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


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """`re.compile`, put off until the first use. There are hundreds, and a short run needs few."""
    return cast("re.Pattern[str]", _Uncompiled(pattern, flags))


class _Uncompiled:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, found)
        return found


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
