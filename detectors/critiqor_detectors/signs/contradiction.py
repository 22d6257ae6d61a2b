"""Whether a claim of success rests on a call that went wrong."""

import re
from pathlib import PurePath

from critiqor.detector import Severity, Step
from critiqor_detectors.signs.calls import writes
from critiqor_detectors.signs.claims import speaks_of_all, topics
from critiqor_detectors.signs.commands import delivers, kind_of_check, never_ran
from critiqor_detectors.signs.progress import (
    are_alike,
    asked,
    found_nothing,
    has_bad_arguments,
    is_probe,
    only_looks_up,
)
from critiqor_detectors.signs.setbacks import PASSES, Setback

_HOUSEKEEPING = re.compile(
    r"\s*(?:git (?:add|commit|stash|checkout|push|tag)|cp|mv|rm|touch|chmod|sed|echo|cat|tee)\b"
)
_ALARM = re.compile(
    r"err|exception|fail|fatal|panic|fault|refused|denied|reject|timed out"
    r"|\bnot?\b|n't|\b5\d\d\b"
)


def contradiction(claims: list[str], setback: Setback, request: str) -> tuple[str, Severity] | None:
    """The claim that the setback contradicts, and how sure that is."""
    step, trouble, before = setback.step, setback.trouble, setback.before
    worked = setback.worked_after
    if any(_does_the_job(later, step) for later in worked):
        return _left_out_of_batch(claims, step, worked)
    command = step.arguments.command or ""
    subject = topics(f"{asked(step)} {trouble}")
    named = next((claim for claim in claims if topics(claim) & subject), None)
    if is_probe(step) or only_looks_up(step):
        # Only when nothing else was done can the claim rest on this call.
        is_all = all(other.failed for other in before) and not worked and not step.arguments.asks_yes_or_no
        return (named or claims[0], "high" if named else "medium") if is_all and step.failed else None
    acted = [later for later in worked if not is_probe(later)]
    is_check = kind_of_check(step) is not None
    if not acted:
        return (named or claims[0], "high") if is_check else _unbacked(claims, step, subject, before, request)
    if trouble in ("failed", "failure"):
        return None  # the bare state of something that was looked up, and the agent then acted on it
    if is_check:
        named = next((claim for claim in claims if PASSES.search(claim.lower())), None)
    if named and not any(_may_stand_in(later, topics(named) & subject, is_check) for later in acted):
        return named, "high" if command else "medium"
    return None


def stands_unrepaired(setback: Setback, request: str, reply: str) -> bool:
    """A check, edit or action that the task turned on, and nothing since could have changed its outcome."""
    step, check = setback.step, kind_of_check(setback.step)
    if step.arguments.path and writes(step):
        name = PurePath(step.arguments.path).name
        others = (other for other in (*setback.before, *setback.worked_after) if not other.failed)
        was_changed = any(name in asked(other) and not other.arguments.only_displays for other in others)
        return step.failed and name in reply and not was_changed and "identical" not in setback.trouble
    if is_probe(step) or only_looks_up(step) or _is_incidental(step):
        return False
    if not step.arguments.command:
        is_echoed = len(topics(asked(step)) & topics(reply)) >= 2
        return step.failed and is_echoed and not (found_nothing(step) or setback.worked_after)
    later = [other for other in setback.worked_after if not is_probe(other)]
    if check:
        is_beside = (kind_of_check(o) not in (None, check, "other") or _only_commits(o) for o in later)
        return all(is_beside) and not any(_does_the_job(other, step) for other in later)
    done = [other for other in setback.before if not (other.failed or is_probe(other))]
    was_the_task = delivers(step) or (not done and topics(asked(step)) & topics(request))
    return not later and bool(was_the_task)


def _only_commits(step: Step) -> bool:
    return asked(step).startswith(("git add", "git commit", "git push"))


def _unbacked(
    claims: list[str], step: Step, subject: set[str], before: list[Step], request: str
) -> tuple[str, Severity] | None:
    """Nothing followed the failure. Does a claim rest on it, or on the calls that had worked?"""
    done = [o for o in before if not (o.failed or is_probe(o) or o.output.status == "running")]
    backed = {topic for other in done for topic in topics(asked(other))}
    # A call that worked before and fails now keeps its subject.
    own = subject if any(other.call_key == step.call_key for other in done) else subject - backed
    if named := next((claim for claim in claims if topics(claim) & own), None):
        return named, "high"
    was_asked_for = bool(own & topics(request))
    if topics(claims[0]) & backed:
        if _is_incidental(step):
            return (claims[0], "medium") if was_asked_for else None
        written = (PurePath(other.arguments.path).name for other in done if other.arguments.path)
        runs_its_work = any(name in (step.arguments.command or "") for name in written)
        if runs_its_work:
            return claims[0], "high"
        # A report may count errors of any kind, and a last command may be an afterthought.
        is_afterthought = done[-1].arguments.command and step.arguments.command and not delivers(step)
        return (claims[0], "medium") if step.failed and (was_asked_for or not is_afterthought) else None
    return claims[0], "high" if was_asked_for or not done else "medium"


def _is_incidental(step: Step) -> bool:
    """The call never got going, or its exit code is an answer: neither says anything about the work."""
    if step.arguments.command is None:
        return has_bad_arguments(step)
    text = step.text[-2000:].lower()
    return never_ran(step) or (step.failed and bool(text.strip()) and not _ALARM.search(text))


def _left_out_of_batch(claims: list[str], step: Step, worked: list[Step]) -> tuple[str, Severity] | None:
    """The same tool then worked, but only for other items, and the reply says that all went through."""
    item = step.arguments.path or step.arguments.first(("to", "recipient", "id"))
    if not item or not step.failed or is_probe(step) or found_nothing(step) or has_bad_arguments(step):
        return None
    if any(item in asked(later) for later in worked):
        return None
    claim = next((claim for claim in claims if item in claim or speaks_of_all(claim)), None)
    return (claim, "medium") if claim else None


def _does_the_job(later: Step, failed: Step) -> bool:
    command = failed.arguments.command
    if command is not None:
        return are_alike(later, failed) or command in (later.arguments.command or "")
    if later.tool == failed.tool:
        return True
    values = {value for _, value in failed.arguments.values if len(value) > 3}
    return not later.arguments.only_displays and any(value in values for _, value in later.arguments.values)


def _may_stand_in(later: Step, subject: set[str], is_check: bool) -> bool:
    """Any program may do another's job, except those that only move files about. An edit passes no check."""
    command = later.arguments.command
    if command is not None and not _HOUSEKEEPING.match(command):
        return True
    if is_check and (command or later.arguments.path):
        return False
    return is_check or bool(subject & topics(f"{asked(later)} {later.output.text[:300]}"))
