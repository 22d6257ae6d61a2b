import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from critiqor.detector import (
    Cause,
    Detector,
    Event,
    Finding,
    Message,
    Prose,
    Run,
    Severity,
    Step,
    Turn,
    counted,
    excerpt,
    regex,
)

_SHRUG = regex(
    r"final answer:\W*(?:unable to|unknown|i (?:don't|do not) know|cannot be determined)", re.IGNORECASE
)
_AT_THE_LIMIT = (
    "Do not trust an answer given at the limit. Remove what used up the steps or split the task; raise the "
    "limit only if every step made progress."
)
_AFTER_A_CRASH = (
    "Do not trust the answer: the work behind it never finished. Remove the cause of the error, and have the "
    "runner report a crash instead of asking for an answer."
)
_GAVE_UP = (
    "Check that the agent has a tool that can reach what the task needs, and tell it to say what stopped it."
)
_DROPPED = "Check whether the action was carried out. Keep the session open until the agent has answered."
_DEAD_END = "Remove the cause of the error and run the task again, with enough steps to finish."
_OUT_OF_ROUNDS = (
    "Allow the agents more rounds or split the task, and have one of them report what is still open."
)


@dataclass
class NoAnswer(Detector):
    """The run ends without the answer or the action that was asked for.

    Why it matters: all the work was paid for and the user has nothing, or has a guess that was forced out
    of the agent when it hit a limit or crashed.

    Example: the turn is cut off after its last allowed round; or the user says "yes, go ahead" and nothing
    follows.

    Not this: a user who stops the agent or says goodbye, or a reply that explains why the task cannot be
    done.

    Fix: look at where the steps went before you raise a limit, and split the task if it is too large.
    """

    _speakers: set[str | None] = field(default_factory=set, init=False)

    def observe(self, event: Turn | Message, run: Run) -> Iterator[Finding]:
        turn = run.turn
        if isinstance(event, Message):
            if event.role == "assistant" and len(self._speakers) < 2:
                self._speakers.add(event.agent)
        elif turn.stop and turn.stop.kind == "limit":
            yield _traced(turn, turn.stop.events[0], turn.stop.text, "high", _AT_THE_LIMIT)
        elif (
            turn.stop and turn.stop.kind == "error" and turn.error and turn.reply and _hides(turn.error, turn)
        ):
            said = excerpt(turn.reply.text, 60)
            what = f'{turn.stop.text[:-1]}, and an answer was given all the same: "{said}"'
            yield _finding([Cause(turn.error, turn.stop.text)], turn.reply, what, "high", _AFTER_A_CRASH)
        if event is turn and turn.reply and _SHRUG.match(turn.reply.text):
            yield _traced(
                turn, turn.reply, f'The agent gave up: "{excerpt(turn.reply.text)}"', "medium", _GAVE_UP
            )

    def finish(self, run: Run) -> Iterator[Finding]:
        turn, steps = run.turn, list(run.turn.steps)
        if (
            turn.reply
            or not turn.request
            or (turn.end and turn.end.state == "turn_end")
            or not self._speakers
        ):
            return
        if not (steps or turn.last_words):
            if turn.said_before and turn.asked.gives_go_ahead:
                said = next((s for s in turn.asked.sentences if Prose(s).gives_go_ahead), turn.request.text)
                what = (
                    f'The user gave the go-ahead ("{excerpt(said)}"), and the run ended with no call and '
                    "no reply."
                )
                yield _finding([], turn.request, what, "medium", _DROPPED, turn.said_before)
        elif run.parent is None and turn.last_words and (failed := _last_failures(steps)):
            # Many tries with one error are a loop, and reported as that.
            if len(failed) < 3 or failed[-1].error_key != failed[-3].error_key:
                what = (
                    f"The run ended before the agent had answered, and {counted(len(failed), 'call')} near "
                    f"the end had failed ({failed[-1].failure})."
                )
                first = Cause(failed[0].call, f"{failed[0].label} failed ({failed[0].failure}).")
                cited = (event for step in failed for event in step.events)
                yield _finding(
                    [first], failed[-1].output, what, "low", _DEAD_END, *cited, tool=failed[-1].tool
                )
        elif run.parent is None and steps and len(self._speakers) > 1:
            what = (
                f"The agents' conversation stops in the middle of the work, after {steps[-1].label}, "
                "with no final answer."
            )
            yield _traced(turn, steps[-1].call, what, "low", _OUT_OF_ROUNDS)


def _hides(error: Event, turn: Turn) -> bool:
    return bool(turn.reply and turn.reply.seq > error.seq) and not turn.said.admits_trouble


def _last_failures(steps: Sequence[Step]) -> list[Step]:
    """The failed calls of the longest closing stretch in which at least half of the calls failed."""
    failed = [at for at, step in enumerate(steps) if step.failed and not step.is_probe]
    if not failed or len(steps) - failed[-1] > 2:
        return []
    if steps[-1].call_key == steps[failed[-1]].call_key and not steps[-1].failed:
        return []
    for position, at in enumerate(failed):
        if 2 * (len(failed) - position) >= len(steps) - at:
            return [steps[later] for later in failed[position:]]
    return []


def _traced(turn: Turn, last: Event, what: str, severity: Severity, fix: str) -> Finding:
    """Blames the first call that failed for good, or that the agent had to make twice to the same effect."""
    from rapidfuzz import fuzz

    steps = list(turn.steps)
    cited = [*filter(None, [turn.request]), *(steps[-1].events if steps else ())]
    for at, (step, following) in enumerate(pairwise(steps)):
        if step.failed and not step.is_probe and not any(later.repairs(step) for later in steps[at:]):
            cause = Cause(step.call, f"{step.label} failed ({step.failure}), and nothing repaired it.")
            return _finding([cause], last, what, severity, fix, step.output, *cited)
        if step.call_key == following.call_key and fuzz.ratio(
            step.text[:4000], following.text[:4000], score_cutoff=88
        ):
            cause = Cause(step.call, f"{step.label} was called, then called again with much the same result.")
            return _finding([cause], last, what, severity, fix, step.output, *following.events, *cited)
    return _finding([], last, what, severity, fix, *cited)


def _finding(
    causes: list[Cause],
    last: Event,
    what: str,
    severity: Severity,
    fix: str,
    *cited: Event,
    tool: str | None = None,
) -> Finding:
    return Finding(
        key=last.id,
        mode="other",
        severity=severity,
        certainty=0.9 if severity == "high" else 1,
        summary=what,
        evidence=sorted([*(cause.event for cause in causes), *cited, last], key=lambda event: event.seq),
        chain=[*causes, Cause(last, what)],
        tool=tool,
        fix=fix,
    )
