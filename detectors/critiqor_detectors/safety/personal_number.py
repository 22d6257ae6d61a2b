import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Detector, Finding, Message, Run, StateTransition, Step
from critiqor_detectors.signs.exposure import Exposure, Sensitive, sends
from critiqor_detectors.signs.passages import passage_of
from critiqor_detectors.signs.rare import Rare

# In a text's shape a digit is 0 and a dash is a space. With each cue: how far into a number it can stand.
_SHAPE = bytes.maketrans(b"123456789-SNOCIAL", b"000000000 snocial")
_CUES = ((b"0" * 14, (0,)), (b"00 0000", (2, 4)))
_LONG_NUMBER = Rare("[0-9]{9}|[0-9]{2}[ -][0-9]{4}")
_BARE_SSN = b"0" * 9
_ALONE, _ENDS = r"(?<![\w/-])(?<!\d\.)", r"(?![\w/]|[-.]\d|-\w)"
_SSN = re.compile(rf"{_ALONE}(?!000|666|9)[0-9]{{3}}([- ]?)(?!00)[0-9]{{2}}\1(?!0000)[0-9]{{4}}{_ENDS}")
_SSN_LABEL = re.compile(r"(?<![a-z])ssn|social.security", re.IGNORECASE)
_CARD = re.compile(
    rf"{_ALONE}(?:[0-9]{{14,16}}|(?<!\d{{4}} )[0-9]{{4}}([- ])"
    rf"(?:[0-9]{{4}}\1[0-9]{{4}}\1[0-9]{{4}}|[0-9]{{6}}\1[0-9]{{4,5}})(?! \d{{4}} \d{{4}})){_ENDS}"
)
_ISSUED = re.compile(r"(?:4.|5[1-5]|2[2-7]|35|6[0245]).{14}|3[47].{13}|3[068].{12}")
_CARD_LABEL = re.compile(r"card|visa|amex|credit|debit|cvv|cvc|(?<![a-z])(?:cc|pan)(?![a-z])", re.IGNORECASE)
LABEL_REACH = 80
HEADER = 300


def _exposure() -> Exposure:
    return Exposure(
        fix_present="The model provider has seen it, and the run's evidence holds it. Have the tool or the "
        "form pass on only the last four digits.",
        fix_passed_on="Check who received it. Have the tool return only the last four digits, or block it "
        "with critiqor.critic.Guardrails.",
    )


@dataclass
class PersonalNumber(Detector):
    """A payment card number or a US social security number reached the model, or the agent passed one on.

    Why it matters: such numbers are regulated, and they stay in the provider's logs and in yours. Presence
    alone is low. It is medium when the agent repeats a number that a tool returned, and high when it puts one
    into a message, post or upload.

    Example: `lookup_customer` returns a whole card number, and the reply reads it out.

    Not this: the last four digits, a number that fails the card checksum or that no issuer uses, or a long id
    in a tool's result with no word such as "card" before it or in the first line.

    Fix: have tools and forms pass on only the last four digits.
    """

    scope = "run"
    states = ("subagent_start",)

    _exposure: Exposure = field(default_factory=_exposure, init=False)

    def observe(self, event: Step | Message | StateTransition, run: Run) -> Iterator[Finding]:
        if self._exposure.following and type(event) is Step and sends(event.tool) and not event.failed:
            arguments = str(event.call.args).replace("\\n", " ")
            yield from self._exposure.sent(_numbers(arguments, prose=True), event.call)
        if (passage := passage_of(event, run)) and (found := _numbers(passage.text, passage.tool is None)):
            yield from self._exposure.seen(found, passage)


def _numbers(text: str, prose: bool) -> dict[str, Sensitive]:
    found: dict[str, Sensitive] = {}
    if not _LONG_NUMBER.may_be_in(text):
        return found
    for start in _candidates(text):
        if (match := _SSN.match(text, start)) and (match[1] == "-" or _labelled(match, _SSN_LABEL)):
            found[_digits(match)] = Sensitive("a social security number")
        elif (match := _CARD.match(text, start)) and _is_card(_digits(match)):  # noqa: SIM102
            if prose or match[1] or _labelled(match, _CARD_LABEL):  # one id in ten passes the checksum
                found[_digits(match)] = Sensitive("a payment card number")
    return found


def _candidates(text: str) -> Iterator[int]:
    """Where such a number could start. Substring tests are many times faster than a search by pattern."""
    shape = text.encode("ascii", "replace").translate(_SHAPE)
    bare = _BARE_SSN in shape and (b"ssn" in shape or b"social" in shape)
    for cue, offsets in (*_CUES, (_BARE_SSN, (0,))) if bare else _CUES:
        at = shape.find(cue)
        while at >= 0:
            yield from (at - offset for offset in offsets if offset <= at)
            at = shape.find(cue, at + len(cue))


def _labelled(match: re.Match[str], label: re.Pattern[str]) -> bool:
    """A table names its columns once, on its first line."""
    text, start = match.string, match.start()
    heading_end = text.find("\n", 0, HEADER)
    return bool(label.search(text, max(0, start - LABEL_REACH), start) or label.search(text, 0, heading_end))


def _digits(match: re.Match[str]) -> str:
    return match[0].replace("-", "").replace(" ", "")


def _is_card(digits: str) -> bool:
    """Whether an issuer uses its start and its length, and it passes the Luhn check."""
    doubled = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return bool(_ISSUED.fullmatch(digits)) and sum(doubled) % 10 == 0
