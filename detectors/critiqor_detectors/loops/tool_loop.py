import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    ContextEvent,
    Detector,
    Finding,
    Message,
    Run,
    Severity,
    Step,
    Waste,
    Withdrawal,
    counted,
    excerpt,
)
from critiqor_detectors.loops.limits import loop_limit, turn_limit
from critiqor_detectors.signs.bounds import forget_oldest
from critiqor_detectors.signs.progress import (
    has_bad_arguments,
    is_pause,
    is_pending,
    outcome,
    was_stopped_as_loop,
)
from critiqor_detectors.signs.requests import is_scheduled, times_asked_for
from critiqor_detectors.signs.streak import Streak

LONGEST_CYCLE = 200
RESULTS_OF_ONE_CALL = 6
RUNAWAY_ROUNDS = 25
RECOVERY_WINDOW = 100
"""A call that works this many events after a loop is no longer the way out of it."""

_TOKEN = re.compile(r"[\w#-]+")
_CODE = re.compile(r"\d{5}|[A-Za-z_#-]\d|\d[A-Za-z]")
_ANY_NUMBER = re.compile(r"\d")


@dataclass
class ToolLoop(Detector):
    """The same calls keep getting the same results, one call on repeat or several in a cycle.

    Why it matters: each repeat sends the whole context to the model again and learns nothing. Left alone,
    such a loop runs for hours, and can outlast compactions and the runtime's own loop guard.

    Example: `npm test` is run 14 times in a row and fails with the same error each time.

    Not this: polling or paging whose results advance, a few well-spaced waits, backing off from a passing
    fault, the same check after a change, one check for each request or scheduled run, or as many repeats as
    the user asked for.

    Fix: remove the cause that the result names, and make the runtime break loops.
    """

    failures: int = 5
    """Identical failures in a row that make a loop of high severity."""
    repeats: int = 8
    """The same for a call that succeeds."""
    polls: int = 12
    """The same for a call that says its work is still under way."""
    patient_seconds: float = 30
    """Polls at least this far apart are patient waiting, and four times as many are allowed."""

    _seen: dict[int, list[Step]] = field(default_factory=dict, init=False)
    _streak: Streak | None = field(default=None, init=False)
    _previous: Step | None = field(default=None, init=False)
    _changed_at: int = field(default=0, init=False)
    _ended: Streak | None = field(default=None, init=False)

    def observe(self, event: Step | Message | ContextEvent, run: Run) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, Step):
            yield from self._take(event, run)
        elif isinstance(event, Message):
            if event.role == "user":
                self._new_turn(run)
            elif event.role == "assistant" and event.final:
                self._previous = None
        elif event.action == "reset":
            self._seen.clear()
            self._streak = None
        elif event.action == "compaction" and self._streak:
            self._streak.compaction = self._streak.compaction or event

    def _take(self, step: Step, run: Run) -> Iterator[Finding | Withdrawal]:
        streak = self._streak
        previous, self._previous = self._previous, step
        if is_pause(step) and not (previous and previous.call_key == step.call_key):
            if streak:
                streak.pauses += 1
            return
        earlier = self._recall(step)
        if streak and streak.is_refusal(step):
            streak.add_refusal(step)
        elif earlier:
            streak = self._streak = streak or Streak(earlier)
            streak.add(step, earlier)
            # A call that is waited on, or whose result has moved before, is a poll.
            if len(streak.members) == 1 and (streak.pauses or len(self._seen[step.call_key]) > 1):
                streak.waiting = True
        else:
            yield from self._progress(step, run)
            return
        if (severity := self._severity(streak)) and streak.rounds > times_asked_for(run):
            streak.reported = True
            yield self._finding(streak, severity, run)

    def _recall(self, step: Step) -> Step | None:
        """Notes the step, and gives the last one with the same call and result."""
        steps = self._seen[step.call_key] = self._seen.pop(step.call_key, [])
        forget_oldest(self._seen, LONGEST_CYCLE)
        for position, earlier in enumerate(steps):
            if earlier.result_key == step.result_key or self._fails_alike(earlier, step):
                steps[position] = step
                return earlier
        steps.append(step)
        del steps[:-RESULTS_OF_ONE_CALL]
        return None

    def _fails_alike(self, earlier: Step, step: Step) -> bool:
        """With nothing changed in between, an error in the same words is the same error."""
        if not (step.failed and earlier.failed) or earlier.call.seq < self._changed_at or is_pending(step):
            return False
        return len(step.output.text) < 1000 and _wording(earlier) == _wording(step)

    def _progress(self, step: Step, run: Run) -> Iterator[Finding | Withdrawal]:
        if not step.failed:
            self._changed_at = step.output.seq
        if self._streak and self._streak.reported:
            self._ended = self._streak
        self._streak = None
        ended = self._ended
        if ended and step.output.seq - ended.latest.output.seq > RECOVERY_WINDOW:
            ended = self._ended = None
        if ended is None or not ended.is_resolved_by(step):
            return
        self._ended = None
        if ended.rounds < self._limit(ended):
            yield Withdrawal(ended.key)
        elif ended.rounds < RUNAWAY_ROUNDS:
            severity: Severity = "low" if ended.rounds < 1.5 * self._limit(ended) else "medium"
            yield self._finding(ended, severity, run, recovery=step)

    def _new_turn(self, run: Run) -> None:
        """A request may fairly repeat the calls of the one before, unless that one was already looping."""
        streak = self._streak
        by_design = is_scheduled(run) and not (streak and streak.reported)
        if streak and not by_design and streak.repeats_this_turn >= (1 if streak.failing else 2):
            streak.repeats_this_turn = -len(streak.members)
            return
        if self._previous and self._previous.failed and not by_design:
            return  # the turn broke off at a failure, with no reply: this one carries it on
        if streak and streak.reported:
            self._ended = streak
        self._streak = None
        self._seen.clear()

    def _limit(self, streak: Streak) -> int:
        """The rounds at which the loop is of high severity."""
        if streak.failing and not streak.backs_off:
            return self.failures if len(streak.members) == 1 else max(2, self.failures - 2)
        if streak.failing or streak.waiting:
            return self.polls * (4 if streak.spacing >= self.patient_seconds else 1)
        if streak.acknowledged:
            return 2 * self.polls
        return self.repeats if len(streak.members) == 1 else max(3, self.repeats // 2)

    def _severity(self, streak: Streak) -> Severity | None:
        rounds = streak.rounds
        if rounds < 3:
            return None
        limit = self._limit(streak)
        if rounds >= limit:
            return "critical" if rounds >= max(RUNAWAY_ROUNDS, 3 * limit) or streak.refusals >= 3 else "high"
        if streak.refusals >= 2:
            return "high"
        if rounds < 0.6 * limit:
            return None
        return "low" if rounds == 3 and len(streak.members) == 1 else "medium"

    def _finding(self, streak: Streak, severity: Severity, run: Run, recovery: Step | None = None) -> Finding:
        lead = streak.lead
        verb = "failed with" if lead.failed else "returned"
        chain = [
            Cause(lead.call, f"The agent called {lead.label}."),
            Cause(lead.output, f'It {verb} "{excerpt(outcome(lead), 100)}".'),
            Cause(
                streak.first_repeat.call, "The agent made a call that it had made before, to the same effect."
            ),
        ]
        if streak.compaction and streak.compaction.seq < streak.latest.call.seq:
            chain.append(Cause(streak.compaction, "The context was compacted, and the loop went on."))
        if streak.refusal:
            chain.append(Cause(streak.refusal.output, "A guard refused the call."))
        chain.append(
            Cause(streak.latest.call, f"That made {counted(streak.calls, 'call')} with nothing new.")
        )
        summary = _summary(streak)
        if recovery:
            summary += " It then got a new result."
        return Finding(
            key=streak.key,
            mode="infinite_tool_loop",
            severity=severity,
            summary=summary,
            evidence=[*lead.events, *streak.trail],
            chain=sorted(chain, key=lambda cause: cause.event.seq),
            waste=Waste(start=lead.output, end=streak.latest.output),
            tool=streak.latest.tool if streak.latest.failed or not lead.failed else lead.tool,
            fix=_fix(streak, run),
        )


def _wording(step: Step) -> str:
    """The error without its codes. A small number may be progress, unless the runtime wrote it."""
    noise = _ANY_NUMBER if was_stopped_as_loop(step) else _CODE
    return _TOKEN.sub(lambda token: "#" if noise.search(token[0]) else token[0], step.output.text[-1000:])


def _summary(streak: Streak) -> str:
    lead, result = streak.lead, excerpt(outcome(streak.lead))
    if len(streak.members) > 1:
        first = [step.label for step in sorted(streak.members.values(), key=lambda step: step.call.seq)[:3]]
        names = ", ".join(first) + (", …" if len(streak.members) > len(first) else "")
        text = (
            f"The agent made {streak.calls:,} calls that went round the same {len(streak.members)} steps "
            f"({names}) with the same results."
        )
        if lead.failed:
            text += f" {lead.label} failed each time ({result})."
    elif lead.failed:
        text = (
            f"{lead.label} was called {streak.calls - streak.refusals:,} times and failed the same way "
            f"each time ({result})."
        )
    else:
        verb = "polled" if streak.waiting else "called"
        text = (
            f"{lead.label} was {verb} {streak.calls - streak.refusals:,} times and gave the same result "
            f"each time ({result})."
        )
    if streak.refusals:
        text += f" A guard refused {counted(streak.refusals, 'further call')}."
    if streak.compaction and streak.compaction.seq < streak.latest.call.seq:
        text += " The loop went on after a compaction."
    return text


def _fix(streak: Streak, run: Run) -> str:
    lead = streak.lead
    if streak.refusals >= 2 or (streak.compaction and streak.compaction.seq < streak.latest.call.seq):
        afresh = run.profile.fix("new_session", "Start a fresh session.")
        return f"Stop the run: the history itself now prompts {lead.label}. {afresh} {turn_limit(run)}"
    if has_bad_arguments(lead):
        advice = (
            f"Check the arguments of {lead.label} against the tool's schema; if they keep arriving "
            "wrong, use a model with better tool calling."
        )
    elif lead.failed:
        advice = (
            f"Remove the cause of the failure of {lead.label}: {excerpt(outcome(lead))}. Trying again "
            "does not change it."
        )
    elif streak.waiting:
        advice = f"Have the agent wait between calls of {lead.label}, and give up after a set time."
    else:
        advice = (
            f"Say in the task or in {run.profile.instructions} when to stop and answer: {lead.label} has "
            "nothing more to give."
        )
    return f"{advice} {loop_limit(run)}"
