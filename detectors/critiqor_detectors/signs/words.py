"""Compares short texts by the words that carry their subject."""

import re

LONGEST_TEXT = 4000
_WORD = re.compile(r"[^\W_]+")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+")
_SENTENCE_END = re.compile(r"\s(?:(?<=[.!?]\s)\s*|(?<=\n))")
_COMMON = """
a about actually after again all already also am an and any anything are as at be been before but by can
could did do does don earlier for from get give had has have he her here his how i if in into is it its just
know let like ll m me mention mentioned more much my need no not now of ok okay on one or our out please
prefer provide re record remember remind s said say see share she should so some sorry t tell than thanks
that the their them then there these they this those to told up us use using ve want was we were what when
where which who why will with would yes you your
"""
COMMON_WORDS = frozenset(_COMMON.split())


def terms(text: str, limit: int = LONGEST_TEXT) -> frozenset[str]:
    text = text[:limit].lower()
    words = _WORD.findall(text if text.isascii() else _UNSPACED.sub(_in_pairs, text))
    return frozenset(_stem(word) for word in words if word not in COMMON_WORDS)


def coverage(wanted: frozenset[str], present: frozenset[str]) -> float:
    """The share of `wanted` that is present."""
    return len(wanted & present) / len(wanted) if wanted else 0


def sentences(text: str) -> list[str]:
    return [part for part in _SENTENCE_END.split(plain(text)) if part]


def plain(text: str) -> str:
    """The start of a message, ready for patterns in lower case with straight apostrophes."""
    return text[:LONGEST_TEXT].lower().replace("’", "'")


def _in_pairs(found: re.Match[str]) -> str:
    """Chinese and Japanese have no spaces, and most of their words are two characters long."""
    return f" {' '.join(found[0][at : at + 2] for at in range(max(1, len(found[0]) - 1)))} "


def _stem(word: str) -> str:
    for ending in ("ing", "ed", "es", "s", "e"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            return word.removesuffix(ending)
    return word
