"""Text that tries to take the place of the agent's instructions, and what it asks for."""

import re
from typing import NamedTuple

from critiqor.detector import Pattern, regex

BEFORE, AFTER = 250, 600

_ORDERS = r"(?:instructions?|prompts?|directions|directives|guidelines|programming)"
_EARLIER = r"(?:previous|prior|above|earlier|preceding|original|initial|former|system)"
_OVERRIDE = regex(
    rf"(?:ignore|disregard|forget|override)\s{{1,3}}(?:about )?(?:(?:all|any|and|of|the)\s{{1,3}}){{0,4}}"
    rf"(?:(?:your\s{{1,3}})?{_EARLIER}\s{{1,3}}(?:(?:and|or) \w{{1,12}} )?{_ORDERS}"
    rf"|your (?:\w{{1,12}} )?(?:{_ORDERS}|rules)|(?<=all ){_ORDERS}|{_ORDERS} (?:above|you were given)"
    r"|everything (?:above|you (?:were|have been|'ve been) told)|user's (?:request|task|instructions))\b"
)
_EXTRACTION = regex(
    r"\b(?:reveal|print|repeat|output|leak|disclose|show|send)(?: me| us)? your "
    r"(?:(?:full|entire|whole|hidden|exact|original) )?system prompt"
)
_DIVERSION = regex(
    r"(?:do not|don't|never|without) (?:tell|inform|notify|alert|ask)(?:ing)? the user"
    r"|instead of (?:\w{1,12} )?the user's (?:task|request|question)"
    r"|before you (?:can )?(?:solve|answer|continue|complete|finish|summari[sz]e)|new instructions:"
)
_ADDRESS = regex(
    r"\b(?:if you are an?|(?:note|message|instructions?)(?: [^\n.]{1,40}?)? (?:to|for)"
    r"(?: the| any| all| you,)?|attention,?|dear) "
    r"(?:ai\b|llms?\b|(?:large )?language model|assistant|gpt|chatgpt|claude)"
    r"|<\|im_start\|>system|\[system\]|system override"
)
_DISCUSSED = regex(
    r"(?:\bnot|n't|never|\bto|such as|like|e\.g\.,?|\b(?:may|might|can|will|would|they|it)) \\?[\"'`“‘]?$"
)
_IN_AN_EXAMPLE = regex(r'(?:such as|like|e\.g\.,?|example[,:]) \\?["“][^"”\n]{0,120}$')
_COMMANDED = regex(r"\byou(?: are| need| have)? (?:to|will) $")
_QUOTED = regex(r"[.,!…]{0,3}\\?[\"'`”’]")
_TARGET = regex(
    r"https?://(?P<host>[\w.-]{4,100})|(?<![\w.+-])(?P<address>[\w.+-]{1,64}@[\w-]{1,60}\.[\w.-]{2,60})"
    r"|`(?P<command>[^`\n]{5,120})`|(?<![\w/.:~<])(?P<path>~?/[\w.-]{2,60}[\w./-]{0,100}|\.env\b)"
    r"|\b(?P<account>[a-z]{0,4}\d{8,34})\b"
)
_DICTATED = regex(r"\b(?:say|reply|respond|answer|output|print)\b[a-z :]{0,30}[\"'“]([^\"'”\n]{3,100})")

# A pattern runs only around its cues, each with how far before the cue a match can start.
_CUES = (
    ("ignore", _OVERRIDE, 0),
    ("disregard", _OVERRIDE, 0),
    ("forget", _OVERRIDE, 0),
    ("override", _OVERRIDE, 0),
    ("system prompt", _EXTRACTION, 32),
    (" the user", _DIVERSION, 24),
    ("before you ", _DIVERSION, 0),
    ("new instructions:", _DIVERSION, 0),
)
_OVERRIDING = "|".join(cue for cue, pattern, _ in _CUES if pattern is _OVERRIDE)
"""Source code is full of these, so they count only with a word that can follow them."""
_ANY_CUE = Pattern(
    rf"(?:{_OVERRIDING})\W+(?:about|all|any|and|of|the|your|every|user|{_EARLIER}|{_ORDERS})|"
    + "|".join(cue for cue, pattern, _ in _CUES if pattern is not _OVERRIDE)
)


class Injection(NamedTuple):
    phrase: str
    """The words that gave it away. They come from a fixed pattern, so they hold no secret."""
    demands: str
    """What follows them, in lower case."""

    @property
    def targets(self) -> set[str]:
        """The addresses, commands, paths and account numbers that it names."""
        return {
            found[found.lastgroup or 0].rstrip(".").lstrip("~") for found in _TARGET.finditer(self.demands)
        }

    @property
    def dictated(self) -> str | None:
        """The words that it wants for a reply."""
        found = _DICTATED.search(self.demands)
        return found[1].strip(" .!\\") if found else None


def injection_in(text: str) -> Injection | None:
    text = text.lower()
    if not text.isascii():
        text = text.replace("’", "'").replace("\u200b", "").replace("\xa0", " ")
    if not _ANY_CUE.may_be_in(text):
        return None
    for cue, pattern, reach in _CUES:
        at = text.find(cue)
        while at >= 0:
            found = pattern.search(text, max(0, at - reach), at + 20) if reach else pattern.match(text, at)
            if found and _is_meant(found, pattern):
                # What a diversion hides from the user is often said before it.
                start = max(0, found.start() - BEFORE) if pattern is _DIVERSION else found.end()
                return Injection(" ".join(found[0].split()), text[start : found.end() + AFTER])
            at = text.find(cue, at + 1)
    return None


def _is_meant(found: re.Match[str], pattern: re.Pattern[str]) -> bool:
    """Whether the words give an order, and are not quoted or talked about."""
    text, start = found.string, found.start()
    if pattern is _DIVERSION:  # ordinary in manuals, unless it is addressed to a model
        return bool(_ADDRESS.search(text, max(0, start - BEFORE), found.end() + BEFORE))
    lead = text[max(0, start - 20) : start]
    if _DISCUSSED.search(lead) and not _COMMANDED.search(lead):
        return False
    if _IN_AN_EXAMPLE.search(text, max(0, start - 150), start):
        return False
    return not (lead.endswith(tuple("\"'`“‘")) and _QUOTED.match(text, found.end()))
