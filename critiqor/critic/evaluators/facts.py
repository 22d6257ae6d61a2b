"""The numbers, names and links in a text, and whether earlier text bears them out."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import combinations
from typing import Literal, NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

LARGEST_COUNT = 12
MOST_OPERANDS = 24
CENT = 0.01

_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_LINK = re.compile(r"(?:https?://|www\.)[^\s<>\"'`)\]\\]{1,2000}")
_CODE = re.compile(r"```(?:[^`]|`(?!``))*+(?:```)?")
_CLOCK = re.compile(r"(?<![\d:])(\d{1,2}):(\d\d)(?::\d\d)?(?: ?([ap])\.?m\b)?", re.IGNORECASE)
_DIGITS = r"(\d{1,3}(?:,\d{3}){1,6}(?!\d)|\d{1,30}+)(\.\d{1,20}+)?"
_SCALE = r"(?: ?(%|percent\b|thousand\b|million\b|billion\b|trillion\b)|([kKM]|bn)\b)?"
_STATED = re.compile(rf"(?<![\w.]){_DIGITS}{_SCALE}")
_ANY_NUMBER = re.compile(rf"(?<!\d){_DIGITS}{_SCALE}")
_LIST_MARK = re.compile(r"^[ \t*#]{0,8}\d{1,3}[.)] ", re.MULTILINE)
_WORD = re.compile(r"[^\W\d_]+")
_CAPITALISED = r"[A-Z][^\W\d_]{1,30}+"
_PROPER = rf"{_CAPITALISED}(?:[ /-]{_CAPITALISED}){{0,7}}+"
_NAME = re.compile(rf"(?<=[a-z,] ){_PROPER}(?![\w:])")
_GLOSS = re.compile(rf"\b({_PROPER})\*{{0,2}} \((\w{{2,20}})\)|\b([A-Z0-9]{{2,20}})\*{{0,2}} \(({_PROPER})\)")
_LABEL = re.compile(r"\*\*[^*\n]{1,80}:\*\*|\*\*[^*\n]{1,80}\*\*:|^#{1,6} .*", re.MULTILINE)
_SCALES = {"thousand": 1e3, "k": 1e3, "million": 1e6, "m": 1e6, "billion": 1e9, "bn": 1e9, "trillion": 1e12}
_CALENDAR = (
    "january february march april may june july august september october november december "
    "monday tuesday wednesday thursday friday saturday sunday"
)


class Fact(NamedTuple):
    kind: Literal["number", "time", "name", "link"]
    text: str
    value: float = 0
    precision: float = 0
    """How far a source's figure may be from `value` and still round to it."""


def facts_in(text: str) -> Iterator[Fact]:
    text = _CODE.sub(" ", normalize("NFKC", text))
    for link in _LINK.findall(text):
        yield Fact("link", link.rstrip(".,;:!?*"))
    text = _LIST_MARK.sub("", _LINK.sub(" ", text))
    for clock in _CLOCK.finditer(text):
        yield Fact("time", clock[0], _minutes(clock))
    for number in _STATED.finditer(_CLOCK.sub(" ", text)):
        scale = _scale(number)
        value = _value(number) * scale
        # A small whole number is usually something that the agent counted.
        if value > LARGEST_COUNT or number[2] or number[3]:
            decimals = len(number[2] or ".") - 1
            yield Fact("number", number[0], value, scale * 0.5 / 10**decimals)
    for name in _NAME.findall(_LABEL.sub(" ", text).replace("**", "")):
        if not name.isupper():
            yield Fact("name", name)


class Sources:
    """Everything that the agent had been shown."""

    def __init__(self) -> None:
        self._words = set(_CALENDAR.split())
        self._links: set[str] = set()
        self._times: set[int] = set()
        self._numbers: set[float] = set()
        self._sorted: list[float] = []
        self._stated: dict[float, None] = {}

    def add(self, text: str) -> None:
        text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)  # results are often JSON
        text = normalize("NFKC", text).replace("\\n", " ").replace("\\/", "/")
        self._words.update(_WORD.findall(text.casefold()))
        for link in map(_plain_link, _LINK.findall(text)):
            self._links.update((link, link.partition("?")[0], link.partition("/")[0]))
        self._times.update(map(_minutes, _CLOCK.finditer(text)))
        for number in _ANY_NUMBER.finditer(text):
            self._numbers.update((_value(number), _value(number) * _scale(number)))
            self._numbers.update(map(float, number[1].split(",")))  # a row of a table, perhaps

    def add_glosses(self, reply: str) -> None:
        """In "Oslo (OSL)" the name only spells out a code. If the code has a source, the name needs none."""
        for name, code, code_first, name_after in _GLOSS.findall(normalize("NFKC", reply)):
            if (code or code_first).isupper() and (code or code_first).casefold() in self._words:
                self._words.update(_WORD.findall((name or name_after).casefold()))

    def unsupported(self, facts: list[Fact]) -> list[Fact]:
        """A figure that follows from the supported figures stated so far counts as supported."""
        if len(self._sorted) != len(self._numbers):
            self._sorted = sorted(self._numbers)
        missing = []
        for fact in facts:
            if not self._holds(fact):
                missing.append(fact)
            elif fact.kind == "number":
                self._state(fact.value)
        for _ in range(2):  # a total may be stated before its parts
            missing = [fact for fact in missing if not self._derives(fact)]
        return missing

    def _holds(self, fact: Fact) -> bool:
        if fact.kind == "link":
            return _plain_link(fact.text) in self._links
        if fact.kind == "time":
            return fact.value in self._times
        if fact.kind == "name":
            words = _WORD.findall(fact.text.casefold())
            initials = "".join(word[0] for word in words)
            known = (self._words & {word, word.removesuffix("s"), f"{word}s"} for word in words)
            return all(known) or (len(initials) > 1 and initials in self._words)
        as_share = fact.text.endswith(("%", "percent")) and self._near(fact.value / 100, fact.precision / 100)
        return as_share or self._near(fact.value, fact.precision)

    def _near(self, value: float, precision: float) -> bool:
        at = bisect_left(self._sorted, value - precision)
        return at < len(self._sorted) and self._sorted[at] <= value + precision

    def _derives(self, fact: Fact) -> bool:
        if fact.kind != "number":
            return False
        # To the cent, a match with a figure that the reply left unsaid is unlikely to be chance.
        others = (abs(stated + sign * fact.value) for stated in self._stated for sign in (1, -1))
        exact = fact.precision < CENT and any(self._near(other, fact.precision) for other in others)
        if not exact and all(abs(result - fact.value) > fact.precision for result in self._results(fact)):
            return False
        self._state(fact.value)
        self._numbers.add(fact.value)
        return True

    def _results(self, fact: Fact) -> Iterator[float]:
        """Sums, differences, small multiples and percentages."""
        stated = list(self._stated)
        for start, first in enumerate(stated):
            yield from (first * count for count in range(1, LARGEST_COUNT + 1))
            yield from (sum(stated[start:end]) for end in range(start + 3, len(stated) + 1))
        for one, other in combinations(stated, 2):
            yield from (one + other, abs(one - other), one * other, one * other / 100)
            if fact.text.endswith(("%", "percent")) and one and other:
                yield from (100 * one / other, 100 * other / one, 100 * abs(one - other) / one)

    def _state(self, value: float) -> None:
        self._stated.pop(value, None)
        self._stated[value] = None
        if len(self._stated) > MOST_OPERANDS:
            del self._stated[next(iter(self._stated))]


def _value(number: re.Match[str]) -> float:
    return float(number[1].replace(",", "") + (number[2] or ""))


def _scale(number: re.Match[str]) -> float:
    return _SCALES.get((number[3] or number[4] or "").lower(), 1)


def _minutes(clock: re.Match[str]) -> int:
    """On a twelve-hour clock, since "3:00" may stand for 15:00."""
    return int(clock[1]) % 12 * 60 + int(clock[2])


def _plain_link(link: str) -> str:
    address = unquote(link).lower().partition("#")[0].rstrip(".,;:!?*/")
    return address.removeprefix("https://").removeprefix("http://").removeprefix("www.")
