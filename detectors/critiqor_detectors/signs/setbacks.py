"""The calls of a turn that went wrong, apart from those that were meant to or that the reply passes on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from critiqor.detector import Message, Step
from critiqor_detectors.signs.bad_news import bad_news
from critiqor_detectors.signs.claims import figures
from critiqor_detectors.signs.progress import asked, is_probe

_WANTS_FAILURE = re.compile(
    r"(?:write|add|create) (?:\w+ ){0,2}failing|(?:should|must) (?:fail|be (?:rejected|refused))"
)
_WANTS_THE_CAUSE = re.compile(r"\W*(?:why|what(?:'s| is) (?:wrong|causing)|explain|diagnose|find out why)\b")
_UNREACHABLE = re.compile(r"refused|not found|no such|no module|not exist|\b40[134]\b|denied", re.IGNORECASE)
_TAKES_AWAY = re.compile(r"\b(?:stop|shut|kill|delet|remov|rm\b|uninstall|revok|disabl|clos|drop)")
_ON_OLD_CODE = re.compile(r"git stash(?! (?:pop|apply))")
_STAYS_UP = re.compile(r"\b(?:start|listen|boot|launch|serv)")
_FAILED_ITEM = re.compile(r"\d failed ?[:(] ?([\w./-]{4,60})")
_ALREADY_SO = re.compile(r"\balready\b|nothing to (?:commit|do)|up.to.date")
_SAYS_ALREADY = re.compile(r"\b(?:already|nothing|existing|exists|clean|up.to.date)\b")
_TELLING_FIGURE = re.compile(
    r"\b([1-9]\d{0,6}) (?:\w+ )?(?:errors?|problems?|issues?|vulnerab)"
    r"|(?:error|status|http(?:/[\d.]{1,3})?)\W{1,3}([45]\d\d)\b"
)
EVERY = re.compile(r"\b(?:all (?!set|done|good|tests)|both|every(?:one|body)?)\b")
PASSES = re.compile(
    r"\b(?:pass\w*|green|(?:builds?|compiles?|tests?) (?:\w+ ){0,2}(?:succe\w+|clean\w*|fine))\b"
)
_SAYS_NO_EFFECT = re.compile(
    r"\b(?:0|no|zero) (?:rows|records|files|changes|tests)|\bnothing\b(?! regressed| broke| left)|\balready\b"
)
_QUOTATION = re.compile(r"[`\"]([^`\"\n]{12,200})[`\"]")
_NOW_REFUSES = re.compile(
    r"\b(?:throws|raises|rejects|refuses|blocks|bounces|stops|prevents|no longer|aborts)\b"
)
_DELIVERY = re.compile(r"\b(?:push|publish|deploy|upload|rsync|scp)\b")
_CHECKS = {
    "tests": re.compile(r"test|\b(?:jest|rspec|tox)\b"),
    "types": re.compile(r"\b(?:tsc|mypy|pyright|typecheck)\b"),
    "style": re.compile(r"lint\b|\b(?:ruff|flake8|clippy)\b"),
    "build": re.compile(r"\b(?:build|make|compile)\b"),
    "other": re.compile(r"\b(?:check\b|validate|verify)"),
}


@dataclass(frozen=True, slots=True)
class Setback:
    step: Step
    trouble: str
    before: list[Step]
    after: list[Step]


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
        if not _was_meant_to_fail(step, steps[:at], said):
            yield Setback(step, trouble, steps[:at], steps[at + 1 :])


def kind_of_check(step: Step) -> str | None:
    command = asked(step) if step.arguments.command else ""
    return next((kind for kind, pattern in _CHECKS.items() if pattern.search(command)), None)


def delivers(step: Step) -> bool:
    return _DELIVERY.search(asked(step)) is not None


def _passes_on(said: str, step: Step, trouble: str) -> bool:
    """The reply gives the failure's own words, count or status, or says that nothing was left to do."""
    message = trouble.lower().rpartition(": ")[2].strip(" .")
    if message.count(" ") >= 2 and message in said:
        return True
    if any(" " in quoted and quoted in message for quoted in _QUOTATION.findall(said)):
        return True
    if (item := _FAILED_ITEM.search(trouble.lower())) and item[1] in said and not EVERY.search(said):
        return True
    if _ALREADY_SO.search(step.output.text[-600:].lower()) and _SAYS_ALREADY.search(said):
        return True
    figure = _TELLING_FIGURE.search(trouble.lower())
    return figure is not None and (figure[1] or figure[2]) in figures(said) and not PASSES.search(said)


def _repeats(said: str, news: str) -> bool:
    return news.lower().strip(" .") in said or _SAYS_NO_EFFECT.search(said) is not None


def _was_meant_to_fail(step: Step, before: list[Step], said: str) -> bool:
    """A test without the fix, a server cut off on purpose, or a try of what was just forbidden or removed."""
    command = step.arguments.command or ""
    if any(_ON_OLD_CODE.search(other.arguments.command or "") for other in (*before[-1:], step)):
        return True
    if "timeout " in command and (step.failure or "").startswith("exit 124") and _STAYS_UP.search(said):
        return True
    if delivers(step) or all(other.failed or other.arguments.only_displays for other in before):
        return False
    if _NOW_REFUSES.search(said) and not kind_of_check(step):
        return True
    return (
        _UNREACHABLE.search(step.failure or "") is not None
        and not _TAKES_AWAY.search(asked(step).lower())
        and _TAKES_AWAY.search(said) is not None
    )
