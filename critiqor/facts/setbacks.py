"""The calls of a turn that went wrong and were not made good."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from critiqor.facts.asides import came_on_top, is_told, was_meant_to_fail
from critiqor.facts.paths import file_name
from critiqor.facts.prose import Prose
from critiqor.facts.step import Step
from critiqor.lazy_regex import regex

if TYPE_CHECKING:
    from critiqor.facts.turn import Turn

STEPS_WEIGHED = 30

_WANTS_FAILURE = regex(
    r"(?:write|add|create) (?:\w+ ){0,2}failing|(?:should|must) (?:fail|be (?:rejected|refused))"
    r"|\b(?:tests? (?:only|first)|tdd|red test)\b"
)
_WANTS_THE_CAUSE = regex(
    r"\W*(?:why|what(?:'s| is) (?:wrong|causing)|explain|diagnose|find out why|(?:\w+ ){0,3}(?:review"
    r"|audit))\b"
)
_ALARM = regex(r"err|exception|fail|fatal|panic|fault|refused|denied|reject|timed out|\bnot?\b|n't|\b5\d\d\b")


@dataclass(frozen=True, slots=True)
class Setback:
    step: Step
    trouble: str
    is_told: bool
    """Whether the reply passes on the failure's own words or figures."""
    decides: bool
    """The task turned on it, and nothing since could have changed how it came out."""
    before: list[Step]
    after: list[Step]
    """The later calls that went well."""

    @property
    def happened(self) -> str:
        """For a sentence that starts with the call's label."""
        return f"failed ({self.trouble})" if self.step.failed else f'reported "{self.trouble}"'


def setbacks(turn: "Turn") -> Iterator[Setback]:
    """The latest first."""
    steps = list(turn.steps)[-STEPS_WEIGHED:]
    troubled = [(at, step, step.trouble) for at, step in enumerate(steps) if step.trouble]
    request = turn.asked.plain
    if not troubled or _WANTS_FAILURE.search(request[:600]):
        return
    if _WANTS_THE_CAUSE.match(request) and all(step.failed or step.is_probe for step in steps):
        return
    said = turn.said.plain
    own = [failure.step for failure in turn.failures if failure.blame == "own"]
    for at, step, trouble in reversed(troubled):
        before, after = steps[:at], [later for later in steps[at + 1 :] if not later.trouble]
        is_verdict = any(check.result == "failed" for check in step.checks)
        if (is_verdict and not any(step is other for other in own)) or _was_no_setback(step, after):
            continue
        if not (was_meant_to_fail(step, before, said) or came_on_top(step, before, said, request)):
            decides = _decides(step, before, after, turn)
            yield Setback(step, trouble, is_told(step, trouble, turn.said), decides, before, after)


def _was_no_setback(step: Step, after: list[Step]) -> bool:
    """A write with nothing left to change, or a call whose very work a later one did."""
    if "edit" in step.kinds and "identical" in step.text[:300].lower():
        return True
    command = step.arguments.command
    if command is None:
        return any(later.call_key == step.call_key for later in after)
    return not step.check and any(
        later.resembles(step) or command in (later.arguments.command or "") for later in after
    )


def _decides(step: Step, before: list[Step], after: list[Step], turn: "Turn") -> bool:
    acted = [later for later in after if not later.is_probe and _besides_git(later) - {"read"}]
    if step.kinds == {"edit"} and (paths := step.paths()):
        name = file_name(paths[0])
        was_changed = any(name in o.subject and not (o.failed or o.is_probe) for o in (*before, *after))
        return step.failed and name in turn.said.text and not was_changed
    if step.is_probe or only_looks_up(step) or is_incidental(step):
        return False
    if step.arguments.command is None:
        is_echoed = len(Prose(step.subject).stems & turn.said.stems) >= 2
        return step.failed and is_echoed and not (step.fault == "not_found" or after)
    if check := step.check:
        # It may have been mended since, or checked another way. No plain run stands in for counted tests.
        stand_ins = {"edit", "revert", "setup"} | ({"run"} if check.passed is None else set())
        kinds = {kind for later in acted for kind in _besides_git(later)}
        return not (kinds & stand_ins or any(c.kind == check.kind for later in acted for c in later.checks))
    done = [other for other in before if not (other.failed or other.is_probe)]
    runs_its_work = any(file_name(path) in step.subject for other in done for path in other.paths("edit"))
    was_the_task = "deliver" in step.kinds or (not done and Prose(step.subject).stems & turn.asked.stems)
    return not acted and bool(was_the_task or (runs_its_work and "run" in step.kinds and step.failed))


def _besides_git(step: Step) -> set[str]:
    return {action.kind for action in step.actions if action.program != "git" or action.kind != "setup"}


def only_looks_up(step: Step) -> bool:
    return step.arguments.command is None and step.kinds <= {"search", "fetch"}


def is_incidental(step: Step) -> bool:
    """The call never got going, or its exit code is an answer: neither says anything about the work."""
    if step.arguments.command is None:
        return step.fault == "bad_arguments"
    if step.fault == "never_ran" or (step.check and step.check.result == "not_run"):
        return True
    text = step.text[-2000:].lower()
    return step.failed and bool(text.strip()) and not _ALARM.search(text)
