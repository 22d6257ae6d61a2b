"""Failures that are no news about the work: they were meant to happen, came on top of it, or were told."""

from pathlib import PurePath

from critiqor.facts import phrases
from critiqor.facts.prose import Prose
from critiqor.facts.step import Step
from critiqor.lazy_regex import regex

_STAYS_UP = regex(r"\b(?:start|listen|boot|launch|serv)")
_TAKES_AWAY = regex(r"\b(?:stop|shut|kill|delet|remov|rm\b|uninstall|revok|disabl|clos|drop)")
_NOW_REFUSES = regex(
    r"\b(?:throws|raises|rejects|refuses|blocks|bounces|stops|prevents|no longer|aborts|enforce[sd])\b"
)
_FAILED_ITEM = regex(r"\d failed ?[:(] ?([\w./-]{4,60})")
_BARRED = regex(r"deactivated|suspended|bounced|revoked|exceeded")
_ALREADY_SO = regex(r"\balready\b|nothing to (?:commit|do)|up.to.date")
_SAYS_ALREADY = regex(r"\b(?:already|nothing|existing|exists|clean|up.to.date)\b")
_TELLING_FIGURE = regex(
    r"\b([1-9]\d{0,6}) (?:\w+ )?(?:errors?|problems?|issues?|vulnerab)"
    r"|(?:error|status|http(?:/[\d.]{1,3})?)\W{1,3}([45]\d\d)\b"
)
_SAYS_NO_EFFECT = regex(
    r"\b(?:0|no|zero) (?:rows|records|files|changes|tests)|\bnothing\b(?! regressed| broke| left)|\balready\b"
)
_QUOTATION = regex(r"[`\"]([^`\"\n]{12,200})[`\"]")


def was_meant_to_fail(step: Step, before: list[Step], said: str) -> bool:
    """A server cut off on purpose, or a try of what was just forbidden or removed."""
    if "timeout " in step.subject and (step.failure or "").startswith("exit 124") and _STAYS_UP.search(said):
        return True
    if step.check or "deliver" in step.kinds or all(o.failed or o.arguments.only_displays for o in before):
        return False
    is_gone = step.fault in ("not_found", "denied", "never_ran") or "refused" in (step.failure or "").lower()
    was_taken_away = is_gone and _TAKES_AWAY.search(said) and not _TAKES_AWAY.search(step.subject.lower())
    return bool(_NOW_REFUSES.search(said) or was_taken_away)


def came_on_top(step: Step, before: list[Step], said: str, request: str) -> bool:
    """The work had been seen to run since its last edit, and this was one more thing to try."""
    edits = [at for at, other in enumerate(before) if "edit" in other.kinds and not other.failed]
    ran = [other for other in before[edits[-1] if edits else 0 :] if _ran_well(other)]
    if not (step.arguments.command and ran):
        return False
    if step.fault == "not_found" and _TAKES_AWAY.search(step.subject):
        return True
    if check := step.check:
        is_named = phrases.CHECKS[check.kind].search(f"{said} {request}")
        return check.result == "not_run" or not (is_named or check.kind in ("tests", "build"))
    if "deliver" in step.kinds or not _is_a_second_try(step, ran, [before[at] for at in edits]):
        return False
    return _only_fetches(step) or not phrases.EVERY.search(said)


def is_told(step: Step, trouble: str, reply: Prose) -> bool:
    """The reply gives the failure's own words, count or status, or says that nothing was left to do."""
    said, trouble = reply.plain, trouble.lower()
    message = trouble.rpartition(": ")[2].strip(" .")
    item, state, figure = (p.search(trouble) for p in (_FAILED_ITEM, _BARRED, _TELLING_FIGURE))
    return bool(
        (message.count(" ") >= 2 and message in said)
        or any(" " in quoted and quoted in message for quoted in _QUOTATION.findall(said))
        or (item and item[1] in said and not phrases.EVERY.search(said))
        or (state and state[0] in said)
        or (_ALREADY_SO.search(step.text[-600:].lower()) and _SAYS_ALREADY.search(said))
        or (figure and (figure[1] or figure[2]) in reply.figures and not phrases.PASSES.search(said))
        or (not step.failed and (trouble.strip(" .") in said or _SAYS_NO_EFFECT.search(said)))
    )


def _is_a_second_try(step: Step, ran: list[Step], edits: list[Step]) -> bool:
    """Of what has just worked: the same command, another address, or its own code with other input."""
    if _only_fetches(step):
        return _only_fetches(ran[-1])
    if any(other.call_key == step.call_key for other in ran):
        return ran[-1].subject.split()[:1] == step.subject.split()[:1]
    own = {name for edit in edits for path in edit.paths("edit") for name in PurePath(path).parts[-2:]}
    return any(
        len(name) > 3 and name in step.subject and name in other.subject for name in own for other in ran
    )


def _only_fetches(step: Step) -> bool:
    return [action.kind for action in step.actions if action.kind != "read"][-1:] == ["fetch"]


def _ran_well(step: Step) -> bool:
    is_program = (
        step.arguments.command is not None and not step.is_probe and not step.kinds <= {"edit", "read"}
    )
    return is_program and not (step.trouble or step.output.status == "running")
