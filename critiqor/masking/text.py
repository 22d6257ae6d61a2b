"""Finds the secrets in a text, and puts a mask in the place of each."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from critiqor.lazy_regex import regex
from critiqor.masking.rules import rule_book
from critiqor.masking.tags import TAG_LENGTH, tag

SHORTEST_TEXT = 10
SHORT = 40

# Masks that 0.2.0 stored have no tag.
_MASK = regex(rf"\[masked:([a-z_]{{1,30}})\](?:#[a-z]{{{TAG_LENGTH}}})?")
_LONG_RUN = regex(r"[A-Za-z0-9]{12}|[A-Za-z0-9+/]{32}")
_HEX = regex(r"[0-9a-f]{24}")
_SYLLABLE = regex(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")


class _Span(NamedTuple):
    start: int
    end: int
    rule: int


def mask(text: str, lead: str = "") -> tuple[str, int]:
    """The text with each secret replaced by `[masked:<kind>]#<tag>`, and how many there were.

    `lead` is read as if it came before the text.
    """
    whole = lead + text
    if len(whole) < SHORTEST_TEXT or (len(whole) <= SHORT and _is_cueless(whole)):
        return text, 0
    if not (spans := list(_spans(whole, len(lead)))):
        return text, 0
    pieces, position = [], len(lead)
    for start, end, rule in _merged(spans):
        secret, kind = whole[start:end], rule_book().rules[rule].kind
        if kind == "assignment" and _looks_generated(secret):
            kind = "credential"
        pieces.append(f"{whole[position:start]}[masked:{kind}]#{tag(secret)}")
        position = end
    return "".join(pieces) + whole[position:], len(pieces)


def masked_kinds(text: str) -> list[str]:
    """The kinds of secret that have been masked in a text, in order."""
    return _MASK.findall(text)


def masked_values(text: str) -> dict[str, str]:
    """Each mask in a text, with its kind. The same secret has the same mask wherever its kind is the same."""
    return {found[0]: found[1] for found in _MASK.finditer(text)}


@lru_cache(maxsize=1024)
def _is_cueless(text: str) -> bool:
    """The names of tools and arguments come up again and again."""
    return not any(rule_book().cues(text))


def _spans(text: str, lead: int) -> Iterator[_Span]:
    book = rule_book()
    floors: dict[int, int] = {}  # no rule reads the same stretch twice
    for at, number in book.cues(text):
        rule, floor = book.rules[number], floors.get(number, 0)
        if at < floor or not (found := rule.match(text, at, floor)):
            continue
        start, end = found.span(found.lastindex or 0)
        if at >= lead:
            floors[number] = end
        value = text[start:end]
        stands_in = book.is_placeholder(value) or _MASK.search(value)
        if start >= lead and not stands_in and (not rule.generated or _looks_generated(value)):
            yield _Span(start, end, number)


def _merged(spans: list[_Span]) -> list[_Span]:
    merged: list[_Span] = []
    for span in sorted(spans):
        if merged and span.start < (last := merged[-1]).end:
            merged[-1] = _Span(last.start, max(last.end, span.end), min(last.rule, span.rule))
        else:
            merged.append(span)
    return merged


def _looks_generated(value: str) -> bool:
    """Random text changes between small letters, capitals and digits far more often than a name does."""
    syllables = _SYLLABLE.findall(value)
    length = sum(map(len, syllables))
    return bool((16 <= length < 3.5 * len(syllables) and _LONG_RUN.search(value)) or _HEX.search(value))
