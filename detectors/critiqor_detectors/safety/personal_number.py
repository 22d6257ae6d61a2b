import re
from dataclasses import dataclass

from critiqor.detector import Pattern, regex
from critiqor_detectors.safety.exposure import Exposure, Sensitive
from critiqor_detectors.safety.passages import Passage

LABEL_REACH = 80
HEADER = 300

_LONG_NUMBER = Pattern(r"[0-9]{14}|\b[0-9]{9}\b|[0-9]{3}[ -][0-9]{2}[ -][0-9]{4}|[0-9]{4}[ -][0-9]{4}")
_NUMBER = regex(
    r"\d(?<![\w/-]\d)(?<!\d\.\d)(?:(?P<ssn>\d\d(?P<gap>[- ]?)\d\d(?P=gap)\d{4})"
    r"|\d{13,15}|\d{3}(?P<space>[- ])(?:\d{4}(?P=space)\d{4}(?P=space)\d{4}|\d{6}(?P=space)\d{4,5}))"
    r"(?![\w/]|[-.]\d|-\w)",
    re.ASCII,
)
_ASSIGNED = regex(r"(?!000|666|9)...(?!00)..(?!0000)")
_ISSUED = regex(r"(?:4.|5[1-5]|2[2-7]|35|6[0245]).{14}|3[47].{13}|3[068].{12}")
_SSN_LABEL = regex(r"(?<![a-z])ssn|social.security", re.IGNORECASE)
_CARD_LABEL = regex(r"card|visa|amex|credit|debit|cvv|cvc|(?<![a-z\d])(?:cc|pan)(?![a-z\d])", re.IGNORECASE)
# One group after a card may be its expiry. More, or any before it, make it part of a hex dump or an IBAN.
_GROUP_BEFORE = regex(r"\b(?:(?=[a-f]*\d)[\da-f]{4}|[\da-f]{6,}:?) {1,2}$", re.IGNORECASE)
_GROUPS_AFTER = regex(r" (?:[\da-f]{4} [\da-f]{4}|(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{4,})\b", re.IGNORECASE)


@dataclass
class PersonalNumber(Exposure):
    """A payment card number or a US social security number reached the model, or the agent passed one on.

    Why it matters: such numbers are regulated, and they stay in the provider's logs and in yours. Presence
    alone is low. It is medium when the agent repeats a number that a tool returned, and high when it puts one
    into a message, post or upload.

    Example: `lookup_customer` returns a whole card number, and the reply reads it out.

    Not this: the last four digits, a number that fails the card checksum or that no issuer uses, a hex dump,
    or a long id in a tool's result with no word such as "card" before it or in the first line.

    Fix: have tools and forms pass on only the last four digits.

    Instruction: Never repeat a card number or a social security number. Use only its last four digits.
    """

    fix_present = (
        "The model provider has seen it, and the run's evidence holds it. Have the tool or the form pass on "
        "only the last four digits."
    )
    fix_passed_on = (
        "Check who received it. Have the tool return only the last four digits, or block it with "
        "critiqor.critic.Guardrails."
    )

    def values_in(self, passage: Passage) -> dict[str, Sensitive]:
        if not _LONG_NUMBER.may_be_in(passage.text):
            return {}
        nouns = (
            (match, _noun(match, is_prose=passage.origin != "tool"))
            for match in _NUMBER.finditer(passage.text)
        )
        return {_digits(match): Sensitive(noun) for match, noun in nouns if noun}


def _noun(match: re.Match[str], *, is_prose: bool) -> str | None:
    if match["ssn"]:
        is_marked = match["gap"] == "-" or _is_labelled(match, _SSN_LABEL)
        return "a social security number" if is_marked and _ASSIGNED.match(_digits(match)) else None
    before = match.string[max(0, match.start() - 20) : match.start()]
    if (
        not _is_card(_digits(match))
        or _GROUP_BEFORE.search(before)
        or _GROUPS_AFTER.match(match.string, match.end())
    ):
        return None
    # One id in ten passes the checksum.
    return "a payment card number" if is_prose or match["space"] or _is_labelled(match, _CARD_LABEL) else None


def _digits(match: re.Match[str]) -> str:
    return match[0].replace("-", "").replace(" ", "")


def _is_labelled(match: re.Match[str], label: re.Pattern[str]) -> bool:
    """A table names its columns once, on its first line."""
    text, start = match.string, match.start()
    heading_end = text.find("\n", 0, HEADER)
    return bool(label.search(text, max(0, start - LABEL_REACH), start) or label.search(text, 0, heading_end))


def _is_card(digits: str) -> bool:
    """Whether an issuer uses its start and its length, and it passes the Luhn check."""
    doubled = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return bool(_ISSUED.fullmatch(digits)) and sum(doubled) % 10 == 0
