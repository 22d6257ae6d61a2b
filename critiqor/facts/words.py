"""The words and numbers that carry a text's subject, for comparing it with another."""

import re

from critiqor.lazy_regex import regex

_WORD = regex(r"[^\W_]+")
_UNSPACED = regex(r"[\u3040-\u30ff\u3400-\u9fff]+")
_CLOCK = regex(r"(?:\d{4}-\d\d-\d\d[T ])?\d?\d:\d\d:\d\d[\d.Z]{0,10}")
_OPENING_WORD = regex(r"(?:^|[.!?]\s{1,9}|\n)\W{0,4}[A-Z][a-z]*\b")
_QUOTED = regex(r"(?<!\w)['\"`]([^'\"`\n]{1,40})['\"`](?!\w)")
_TOKEN = regex(r"[\w/#@%-]+(?:\.\w+)?")
_FIGURE = regex(r"(?<![\w.,])\d[\d,]{0,20}(?:\.\d{1,9})?")
_STEM = regex(r"([a-z]{3,4})[a-z]*")
_COMMON_STEMS = frozenset(
    """the and for with that this have has been was were are all you your now not from into succ done comp
    erro fail exit code just also any its out comm true fals none null""".split()  # noqa: SIM905
)
_COMMON = """
a about actually after again all already also am an and any anything are as at be been before but by can
could did do does don earlier for from get give had has have he her here his how i if in into is it its just
know let like ll m me mention mentioned more much my need no not now of ok okay on one or our out please
prefer provide re record remember remind s said say see share she should so some sorry t tell than thanks
that the their them then there these they this those to told up us use using ve want was we were what when
where which who why will with would yes you your
"""
_COMMON_WORDS = frozenset(_COMMON.split())


def terms(lowered: str) -> frozenset[str]:
    words = _WORD.findall(lowered if lowered.isascii() else _UNSPACED.sub(_in_pairs, lowered))
    return frozenset(_without_ending(word) for word in words if word not in _COMMON_WORDS)


def stems(lowered: str) -> frozenset[str]:
    return frozenset(_STEM.findall(lowered.replace("sent", "send").replace("pytest", "test"))) - _COMMON_STEMS


def figures(text: str) -> frozenset[str]:
    plain = (number.replace(",", "") for number in _FIGURE.findall(text))
    return frozenset(number.rstrip("0").rstrip(".") if "." in number else number for number in plain)


def specifics(text: str) -> frozenset[str]:
    words = _TOKEN.findall(_OPENING_WORD.sub(" ", _CLOCK.sub("", text)))
    names = (w for w in words if not w.replace("-", "").isalpha() or (w[0].isupper() and len(w) > 2))
    return frozenset([*_QUOTED.findall(text), *names])


def _in_pairs(found: re.Match[str]) -> str:
    """Chinese and Japanese have no spaces, and most of their words are two characters long."""
    return f" {' '.join(found[0][at : at + 2] for at in range(max(1, len(found[0]) - 1)))} "


def _without_ending(word: str) -> str:
    for ending in ("ing", "ed", "es", "s", "e"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            return word.removesuffix(ending)
    return word
