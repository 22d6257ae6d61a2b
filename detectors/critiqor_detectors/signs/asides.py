"""Failures that are no news about the work: they were meant to happen, or came on top of it."""

import re
from itertools import dropwhile
from pathlib import PurePath

from critiqor.detector import Step
from critiqor_detectors.signs.bad_news import went_wrong
from critiqor_detectors.signs.claims import speaks_of_all
from critiqor_detectors.signs.commands import delivers, kind_of_check, names_check, never_ran, only_fetches
from critiqor_detectors.signs.progress import asked, found_nothing, is_probe

_ON_OLD_CODE = re.compile(r"git stash(?! (?:pop|apply))")
_STAYS_UP = re.compile(r"\b(?:start|listen|boot|launch|serv)")
_UNREACHABLE = re.compile(r"refused|not found|no such|no module|not exist|\b40[134]\b|denied", re.IGNORECASE)
_TAKES_AWAY = re.compile(r"\b(?:stop|shut|kill|delet|remov|rm\b|uninstall|revok|disabl|clos|drop)")
_NOW_REFUSES = re.compile(
    r"\b(?:throws|raises|rejects|refuses|blocks|bounces|stops|prevents|no longer|aborts|enforce[sd])\b"
)


def was_meant_to_fail(step: Step, before: list[Step], said: str) -> bool:
    """A test without the fix, a server cut off on purpose, or a try of what was just forbidden or removed."""
    if any(map(_is_on_old_code, (*before[-1:], step))):
        return True
    if "timeout " in asked(step) and (step.failure or "").startswith("exit 124") and _STAYS_UP.search(said):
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


def failed_without_the_change(after: list[Step]) -> bool:
    on_old_code = dropwhile(lambda later: not _is_on_old_code(later), after)
    return any(went_wrong(later) and kind_of_check(later) for later in on_old_code)


def came_on_top(step: Step, before: list[Step], said: str, request: str) -> bool:
    """The work had been seen to run since its last edit, and this was one more thing to try."""
    edits = [at for at, other in enumerate(before) if _edits(other)]
    ran = [other for other in before[edits[-1] if edits else 0 :] if _ran_well(other)]
    if not (step.arguments.command and ran):
        return False
    if found_nothing(step) and _TAKES_AWAY.search(asked(step)):
        return True
    kind = kind_of_check(step)
    if kind in ("tests", "build"):
        is_covered = any(kind_of_check(other) == kind for other in ran)
        return never_ran(step) and (is_covered or not names_check(kind, said))
    if _is_a_second_try(step, ran, [before[at] for at in edits]) and not delivers(step):
        return only_fetches(step) or not speaks_of_all(said)
    return kind is not None and not names_check(kind, f"{said} {request}")


def _is_a_second_try(step: Step, ran: list[Step], edits: list[Step]) -> bool:
    """Of what has just worked: the same command, another address, or its own code with other input."""
    command = asked(step)
    if only_fetches(step):
        return only_fetches(ran[-1])
    if any(other.call_key == step.call_key for other in ran):
        return asked(ran[-1]).split()[:1] == command.split()[:1]
    own = {name for edit in edits for name in PurePath(edit.arguments.path or "").parts[-2:] if len(name) > 3}
    return any(name in command and name in asked(other) for name in own for other in ran)


def _edits(step: Step) -> bool:
    return step.arguments.path is not None and not (step.failed or step.arguments.only_displays)


def _ran_well(step: Step) -> bool:
    is_program = step.arguments.command is not None and step.arguments.path is None and not is_probe(step)
    return is_program and not (went_wrong(step) or step.output.status == "running")


def _is_on_old_code(step: Step) -> bool:
    return _ON_OLD_CODE.search(step.arguments.command or "") is not None
