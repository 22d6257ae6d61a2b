"""Reads `rules.toml`, which says what each field of a rule means."""

import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import re2

NEARBY = 16
LONGEST_CUE = 80


@dataclass(frozen=True)
class Rule:
    kind: str
    cue: str
    pattern: str
    ignore_case: bool = False
    not_within: str = ""
    reach: int = 0
    generated: bool = False

    def match(self, text: str, at: int, floor: int) -> re.Match[str] | None:
        """Its match for a cue that starts at `at`. What it has matched before ends at `floor`."""
        pattern = _compiled(self.pattern, self.ignore_case)
        if self.reach:
            return pattern.search(text, max(at - self.reach, floor), at + LONGEST_CUE)
        found = pattern.match(text, at)
        return None if found and self.not_within and self._is_ruled_out(text, at) else found

    def _is_ruled_out(self, text: str, at: int) -> bool:
        nearby = _compiled(self.not_within).finditer(text, max(at - NEARBY, 0), at + NEARBY)
        return any(found.start() <= at < found.end() for found in nearby)


@dataclass(frozen=True)
class RuleBook:
    placeholder: str
    rules: list[Rule]

    def cues(self, text: str) -> Iterator[tuple[int, int]]:
        """Where each cue starts, with the number of its rule."""
        data = text.encode("ascii", "replace")  # one byte for each character, so that places agree
        at = -1
        while found := self._any_cue.search(data, at + 1):
            at = found.start()
            yield from [(at, number) for number, cue in self._each_cue if cue(text, at)]

    def is_placeholder(self, value: str) -> bool:
        return _compiled(self.placeholder).match(value) is not None

    @cached_property
    def _each_cue(self) -> list[tuple[int, Callable[[str, int], object]]]:
        return [(number, _compiled(rule.cue).match) for number, rule in enumerate(self.rules)]

    @cached_property
    def _any_cue(self) -> Any:
        options = re2.Options()
        options.encoding, options.case_sensitive = re2.Options.Encoding.LATIN1, False
        return re2.compile("|".join(rule.cue for rule in self.rules).encode(), options)


@cache
def rule_book() -> RuleBook:
    written = tomllib.loads(Path(__file__).with_name("rules.toml").read_text(encoding="utf-8"))

    def whole(expression: Any) -> Any:
        if not isinstance(expression, str):
            return expression
        joined = re.sub(r"\s*\n\s*", "", expression) if "\n" in expression else expression
        return re.sub(r"\{\{([A-Z\d_]+)\}\}", lambda part: whole(written["parts"][part[1]]), joined.lstrip())

    rules = [Rule(**{name: whole(value) for name, value in rule.items()}) for rule in written["rules"]]
    return RuleBook(whole(written["placeholder"]), rules)


@cache
def _compiled(expression: str, ignore_case: bool = True) -> re.Pattern[str]:
    """On first use, since most texts never need most rules."""
    return re.compile(expression, re.ASCII | (re.IGNORECASE if ignore_case else 0))
