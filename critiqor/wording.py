"""Numbers and agent text as users read them, the same on every surface."""

import re
from collections.abc import Iterable

from critiqor.lazy_regex import regex

# Control characters, bidirectional overrides and lone surrogates
_UNPRINTABLE = regex(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spells out whatever a terminal would obey."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def excerpt(text: str, limit: int = 80) -> str:
    """The start of `text` on one line, at most `limit` characters long."""
    window = text.lstrip()[: limit * 4]
    line = " ".join(window.split()).encode("utf-8", "replace").decode()  # JSON cannot hold a lone surrogate
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def code(text: str) -> str:
    """Marks text as code in a sentence, as Markdown does, so that backticks inside it stay."""
    if "`" not in text:
        return f"`{text}`"
    fence = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{fence} {text} {fence}"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def dollars(amount: float | None, *, at_least: bool = False) -> str:
    """`at_least` is for a sum that leaves out calls with no price."""
    if amount is None:
        return "unknown"
    figure = f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"
    return f"at least {figure}" if at_least else figure


def duration(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(round(seconds), "second")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists them all."""
    from difflib import get_close_matches

    choices = sorted(known)
    close = get_close_matches(word.lower(), choices, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(choices)}."
