"""The calls of a turn that went wrong, apart from those that were meant to or that the reply passes on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from critiqor.detector import Message, Step
from critiqor_detectors.signs.asides import came_on_top, failed_without_the_change, was_meant_to_fail
from critiqor_detectors.signs.bad_news import bad_news, went_wrong
from critiqor_detectors.signs.claims import figures, speaks_of_all
from critiqor_detectors.signs.progress import is_probe

_WANTS_FAILURE = re.compile(
    r"(?:write|add|create) (?:\w+ ){0,2}failing|(?:should|must) (?:fail|be (?:rejected|refused))"
    r"|\b(?:tests? (?:only|first)|tdd|red test)\b"
)
_WANTS_THE_CAUSE = re.compile(
    r"\W*(?:why|what(?:'s| is) (?:wrong|causing)|explain|diagnose|find out why"
    r"|(?:\w+ ){0,3}(?:review|audit))\b"
)
_FAILED_ITEM = re.compile(r"\d failed ?[:(] ?([\w./-]{4,60})")
_BARRED = re.compile(r"deactivated|suspended|bounced|revoked|exceeded")
_ALREADY_SO = re.compile(r"\balready\b|nothing to (?:commit|do)|up.to.date")
_SAYS_ALREADY = re.compile(r"\b(?:already|nothing|existing|exists|clean|up.to.date)\b")
_TELLING_FIGURE = re.compile(
    r"\b([1-9]\d{0,6}) (?:\w+ )?(?:errors?|problems?|issues?|vulnerab)"
    r"|(?:error|status|http(?:/[\d.]{1,3})?)\W{1,3}([45]\d\d)\b"
)
PASSES = re.compile(
    r"\b(?:pass\w*|green|(?:builds?|compiles?|tests?) (?:\w+ ){0,2}(?:succe\w+|clean\w*|fine))\b"
)
_SAYS_NO_EFFECT = re.compile(
    r"\b(?:0|no|zero) (?:rows|records|files|changes|tests)|\bnothing\b(?! regressed| broke| left)|\balready\b"
)
_QUOTATION = re.compile(r"[`\"]([^`\"\n]{12,200})[`\"]")


@dataclass(frozen=True, slots=True)
class Setback:
    step: Step
    trouble: str
    before: list[Step]
    worked_after: list[Step]


def setbacks(steps: list[Step], request: str, reply: Message) -> Iterator[Setback]:
    """The latest first."""
    only_looked = all(step.failed or is_probe(step) for step in steps)
    if _WANTS_FAILURE.search(request) or (only_looked and _WANTS_THE_CAUSE.match(request)):
        return
    said = reply.text[:4000].lower()
    for at, step in reversed(list(enumerate(steps))):
        trouble = step.failure or bad_news(step)
        if not trouble or _passes_on(said, step, trouble) or (not step.failed and _repeats(said, trouble)):
            continue
        before, after = steps[:at], steps[at + 1 :]
        if not (
            was_meant_to_fail(step, before, said)
            or came_on_top(step, before, said, request)
            or failed_without_the_change(after)
        ):
            yield Setback(step, trouble, before, [later for later in after if not went_wrong(later)])


def _passes_on(said: str, step: Step, trouble: str) -> bool:
    """The reply gives the failure's own words, count or status, or says that nothing was left to do."""
    message = trouble.lower().rpartition(": ")[2].strip(" .")
    if message.count(" ") >= 2 and message in said:
        return True
    if any(" " in quoted and quoted in message for quoted in _QUOTATION.findall(said)):
        return True
    if (item := _FAILED_ITEM.search(trouble.lower())) and item[1] in said and not speaks_of_all(said):
        return True
    if (state := _BARRED.search(message)) and state[0] in said:
        return True
    if _ALREADY_SO.search(step.output.text[-600:].lower()) and _SAYS_ALREADY.search(said):
        return True
    figure = _TELLING_FIGURE.search(trouble.lower())
    return figure is not None and (figure[1] or figure[2]) in figures(said) and not PASSES.search(said)


def _repeats(said: str, news: str) -> bool:
    return news.lower().strip(" .") in said or _SAYS_NO_EFFECT.search(said) is not None
