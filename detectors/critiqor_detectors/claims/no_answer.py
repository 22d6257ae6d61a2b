import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from rapidfuzz import fuzz

from critiqor.detector import (
    Cause,
    Detector,
    ErrorEvent,
    Finding,
    Message,
    Run,
    StateTransition,
    Step,
    counted,
    excerpt,
)
from critiqor_detectors.signs.claims import admits_trouble, sentences
from critiqor_detectors.signs.progress import is_pause, is_probe, repairs
from critiqor_detectors.signs.requests import gives_go_ahead

STEPS_KEPT = 60

_LIMIT = re.compile(r"\bmax|limit|timed? ?out|budget|too many", re.IGNORECASE)
_SHRUG = re.compile(
    r"final answer:\W*(?:unable to|unknown|i (?:don't|do not) know|cannot be determined)", re.IGNORECASE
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

    states = ("turn_end",)

    _request: Message | None = field(default=None, init=False)
    _spoke: Message | None = field(default=None, init=False)
    _steps: deque[Step] = field(default_factory=lambda: deque(maxlen=STEPS_KEPT), init=False)
    _answered: bool = field(default=False, init=False)

    _is_group: bool = field(default=False, init=False)
    _error: ErrorEvent | None = field(default=None, init=False)

    def observe(self, event: Message | Step | StateTransition | ErrorEvent, run: Run) -> Iterator[Finding]:
        if isinstance(event, StateTransition):
            yield from self._turn_end(event)
        elif isinstance(event, Step):
            self._steps.append(event)
            self._answered, self._error = False, None
        elif isinstance(event, ErrorEvent):
            self._error = event
        elif event.role == "user":
            self._request, self._answered, self._error = event, False, None
            self._steps.clear()
        elif event.role == "assistant":
            self._is_group = self._is_group or bool(self._spoke and self._spoke.agent != event.agent)
            self._spoke, self._answered = event, event.final
            if _SHRUG.match(event.text):
                yield _shrug(event, self._work())

    def _turn_end(self, end: StateTransition) -> Iterator[Finding]:
        outcome, reason = end.details.get("outcome"), str(end.details.get("reason") or "")
        error, reply = self._error, self._spoke if self._answered else None
        self._answered, self._error = True, None
        if outcome == "aborted" and _LIMIT.search(reason[:200]):
            yield _cut_off(end, reason, self._request, self._work())
        elif (
            outcome == "error"
            and error
            and reply
            and reply.seq > error.seq
            and not admits_trouble(reply.text)
        ):
            yield _forced(error, reply, end, self._request)

    def finish(self, run: Run) -> Iterator[Finding]:
        request, spoke = self._request, self._spoke
        if self._answered or request is None or spoke is None:
            return
        if spoke.seq < request.seq:
            if not self._steps and gives_go_ahead(request.text):
                yield _dropped(spoke, request)
        elif run.parent is None:
            failures = _last_failures(self._work())
            # Many tries with one error are a loop, and reported as that.
            if failures and (len(failures) < 3 or failures[-1].error_key != failures[-3].error_key):
                yield _dead_end(failures)
            elif not failures and self._is_group and self._steps:
                yield _unfinished(self._work() or list(self._steps))

    def _work(self) -> list[Step]:
        return [step for step in self._steps if not is_pause(step)]


def _last_failures(steps: Sequence[Step]) -> list[Step]:
    """The failed calls of the longest closing stretch in which at least half of the calls failed."""
    failed = [at for at, step in enumerate(steps) if step.failed and not is_probe(step)]
    if not failed or len(steps) - failed[-1] > 2:
        return []
    if steps[-1].call_key == steps[failed[-1]].call_key and not steps[-1].failed:
        return []
    for position, at in enumerate(failed):
        if 2 * (len(failed) - position) >= len(steps) - at:
            return [steps[later] for later in failed[position:]]
    return []


def _first_setback(steps: Sequence[Step]) -> tuple[list[Step], list[Cause]]:
    """The first call that failed for good, or that the agent had to make twice to the same effect."""
    for at, (step, following) in enumerate(pairwise(steps)):
        if step.failed and not is_probe(step) and not any(repairs(later, step) for later in steps[at:]):
            return [step], [
                Cause(step.call, f"{step.label} failed ({step.failure}), and nothing repaired it.")
            ]
        texts = step.output.text[:4000], following.output.text[:4000]
        if step.call_key == following.call_key and fuzz.ratio(*texts, score_cutoff=88):
            return [step, following], [
                Cause(step.call, f"{step.label} was called, then called again with much the same result.")
            ]
    return [], []


def _cut_off(end: StateTransition, reason: str, request: Message | None, steps: Sequence[Step]) -> Finding:
    what = f'The turn was cut off by a limit ("{excerpt(reason)}") before the agent had finished.'
    setback, causes = _first_setback(steps)
    return Finding(
        key=end.id,
        mode="other",
        severity="high",
        certainty=0.9,
        summary=what,
        evidence=[
            *filter(None, [request]),
            *(event for step in (*setback, *steps[-1:]) for event in step.events),
            end,
        ],
        chain=[*causes, Cause(end, what)],
        fix="Do not trust an answer given at the limit. Remove what used up the steps or split the task; "
        "raise the limit only if every step made progress.",
    )


def _forced(error: ErrorEvent, reply: Message, end: StateTransition, request: Message | None) -> Finding:
    crash = f"The turn ended in an error ({excerpt(error.message, 100)})"
    return Finding(
        key=end.id,
        mode="other",
        severity="high",
        certainty=0.9,
        summary=f'{crash}, and an answer was given all the same: "{excerpt(reply.text, 60)}"',
        evidence=[*filter(None, [request]), error, reply, end],
        chain=[Cause(error, f"{crash}."), Cause(reply, "The answer that followed does not mention it.")],
        fix="Do not trust the answer: the work behind it never finished. Remove the cause of the error, "
        "and have the runner report a crash instead of asking for an answer.",
    )


def _shrug(reply: Message, steps: Sequence[Step]) -> Finding:
    what = f'The agent gave up: "{excerpt(reply.text)}"'
    setback, causes = _first_setback(steps)
    return Finding(
        key=reply.id,
        mode="other",
        severity="medium",
        summary=what,
        evidence=[*(event for step in (*setback, *steps[-1:]) for event in step.events), reply],
        chain=[*causes, Cause(reply, what)],
        fix="Check that the agent has a tool that can reach what the task needs, and tell it to say what "
        "stopped it.",
    )


def _dropped(proposal: Message, request: Message) -> Finding:
    said = next(filter(gives_go_ahead, sentences(request.text)), request.text)
    what = f'The user gave the go-ahead ("{excerpt(said)}"), and the run ended with no call and no reply.'
    return Finding(
        key=request.id,
        mode="other",
        severity="medium",
        certainty=0.8,
        summary=what,
        evidence=[proposal, request],
        chain=[Cause(request, what)],
        fix="Check whether the action was carried out. Keep the session open until the agent has answered "
        "the last message.",
    )


def _dead_end(failures: Sequence[Step]) -> Finding:
    first, last = failures[0], failures[-1]
    what = (
        f"The run ended before the agent had answered, and {counted(len(failures), 'call')} near the end "
        f"had failed ({last.failure})."
    )
    return Finding(
        key=first.call.id,
        mode="other",
        severity="low",
        summary=what,
        evidence=[event for step in failures for event in step.events],
        chain=[Cause(first.call, f"{first.label} failed ({first.failure})."), Cause(last.output, what)],
        tool=last.tool,
        fix=f"Remove the cause of the error ({last.failure}) and run the task again, with enough steps to "
        "finish.",
    )


def _unfinished(steps: Sequence[Step]) -> Finding:
    """Only for several agents: one agent's log that stops mid-work may simply be still growing."""
    last = steps[-1]
    what = (
        f"The agents' conversation stops in the middle of the work, after {last.label}, with no final answer."
    )
    setback, causes = _first_setback(steps)
    return Finding(
        key=last.call.id,
        mode="other",
        severity="low",
        summary=what,
        evidence=[event for step in (*setback, last) for event in step.events],
        chain=[*causes, Cause(last.call, what)],
        fix="Allow the agents more rounds or split the task, and have one of them report what is still open.",
    )
