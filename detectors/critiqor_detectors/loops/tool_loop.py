from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from critiqor.detector import (
    Cause,
    ContextEvent,
    Detector,
    Finding,
    Message,
    Recent,
    Run,
    Severity,
    Step,
    Waste,
    Withdrawal,
    counted,
    excerpt,
    regex,
)
from critiqor_detectors.loops.limits import loop_limit, turn_limit
from critiqor_detectors.loops.streak import Streak, was_stopped_as_loop

LONGEST_CYCLE = 200
RESULTS_OF_ONE_CALL = 6
RUNAWAY_ROUNDS = 25
RECOVERY_WINDOW = 100
"""A call that works this many events after a loop is no longer the way out of it."""

_TOKEN = regex(r"[\w#-]+")
_CODE = regex(r"\d{5}|[A-Za-z_#-]\d|\d[A-Za-z]")
_ANY_NUMBER = regex(r"\d")
_REPEATS = regex(
    r"\b(?:run|rerun|repeat|call|send|try|execute|ping|check)\b[^.!?\n]{0,80}?"
    r"\b(\d{1,3}|five|ten|twenty) ?(?:times|x)\b"
)
_NUMBERS = {"five": 5, "ten": 10, "twenty": 20}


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

    Instruction: If a call gives the same result twice, do not repeat it. Change your approach, or stop and
    report what blocks you.
    """

    failures: int = 5
    """Identical failures in a row that make a loop of high severity."""
    repeats: int = 8
    """The same for a call that succeeds."""
    polls: int = 12
    """The same for a call that says its work is still under way."""
    patient_seconds: float = 30
    """Polls at least this far apart are patient waiting, and four times as many are allowed."""

    _seen: Recent[int, list[Step]] = field(default_factory=lambda: Recent(LONGEST_CYCLE), init=False)
    _streak: Streak | None = field(default=None, init=False)
    _ended: Streak | None = field(default=None, init=False)
    _previous: Step | None = field(default=None, init=False)
    _changed_at: int = field(default=0, init=False)

    def observe(self, event: Step | Message | ContextEvent, run: Run) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, Step):
            yield from self._take(event, run)
        elif event is run.request:
            self._new_turn(run)
        elif event is run.turn.reply:
            self._previous = None
        elif isinstance(event, ContextEvent) and event.action == "reset":
            self._seen.clear()
            self._streak = None

    def _take(self, step: Step, run: Run) -> Iterator[Finding | Withdrawal]:
        streak = self._streak
        previous, self._previous = self._previous, step
        if step.is_pause and not (previous and previous.call_key == step.call_key):
            if streak:
                streak.pauses += 1
            return
        earlier = self._recall(step)
        if streak and streak.is_refusal(step):
            streak.refusals.add(step)
            streak.add(step)
        elif earlier:
            streak = self._streak = streak or Streak(earlier, step)
            streak.repeat(step, earlier)
            # A call that is waited on, or whose result has moved before, is a poll.
            if len(streak.cycle) == 1 and (streak.pauses or len(self._seen[step.call_key]) > 1):
                streak.waiting = True
        else:
            yield from self._progress(step, run)
            return
        streak.repeats_this_turn += 1
        if (severity := self._severity(streak)) and streak.rounds > _times_asked_for(run):
            streak.reported = True
            yield _finding(streak, severity, run)

    def _recall(self, step: Step) -> Step | None:
        """Notes the step, and gives the last one with the same call and result."""
        steps = self._seen[step.call_key] = self._seen.get(step.call_key, [])
        for position, earlier in enumerate(steps):
            if earlier.result_key == step.result_key or self._fails_alike(earlier, step):
                steps[position] = step
                return earlier
        steps.append(step)
        del steps[:-RESULTS_OF_ONE_CALL]
        return None

    def _fails_alike(self, earlier: Step, step: Step) -> bool:
        """With nothing changed in between, an error in the same words is the same error."""
        if not (step.failed and earlier.failed) or earlier.call.seq < self._changed_at or step.pending:
            return False
        return len(step.output.text) < 1000 and _wording(earlier) == _wording(step)

    def _progress(self, step: Step, run: Run) -> Iterator[Finding | Withdrawal]:
        if not step.failed:
            self._changed_at = step.output.seq
        self._end()
        ended = self._ended
        if (
            ended
            and step.output.seq - ended.latest.output.seq <= RECOVERY_WINDOW
            and ended.is_resolved_by(step)
        ):
            self._ended, limit = None, self._limit(ended)
            if ended.rounds < limit and not ended.is_runaway:
                yield Withdrawal(ended.key)
            elif ended.rounds < RUNAWAY_ROUNDS and not ended.is_runaway:
                found = _finding(ended, "low" if ended.rounds < 1.5 * limit else "medium", run)
                yield replace(found, summary=f"{found.summary} It then got a new result.")

    def _end(self) -> None:
        if self._streak and self._streak.reported:
            self._ended = self._streak
        self._streak = None

    def _new_turn(self, run: Run) -> None:
        """A request may fairly repeat the calls of the one before, unless that one was already looping."""
        streak = self._streak
        by_design = run.trigger in ("cron", "heartbeat") and not (streak and streak.reported)
        if streak and not by_design and streak.repeats_this_turn >= (1 if streak.lead.failed else 2):
            streak.repeats_this_turn = -len(streak.cycle)
        # A turn that broke off at a failure, with no reply, is carried on by the next.
        elif by_design or not (self._previous and self._previous.failed):
            self._end()
            self._seen.clear()

    def _limit(self, streak: Streak) -> int:
        """The rounds at which the loop is of high severity."""
        if streak.lead.failed and not streak.backs_off:
            return self.failures if len(streak.cycle) == 1 else max(2, self.failures - 2)
        if streak.lead.failed or streak.waiting:
            return self.polls * (4 if streak.spacing >= self.patient_seconds else 1)
        if streak.acknowledged:
            return 2 * self.polls
        return self.repeats if len(streak.cycle) == 1 else max(3, self.repeats // 2)

    def _severity(self, streak: Streak) -> Severity | None:
        rounds, refusals = streak.rounds, streak.refusals.count
        if rounds < 3:
            return None
        limit = self._limit(streak)
        if rounds >= limit:
            return "critical" if rounds >= max(RUNAWAY_ROUNDS, 3 * limit) or refusals >= 3 else "high"
        if refusals >= 2 or (streak.is_runaway and rounds >= 0.6 * limit):
            return "high"
        if rounds < 0.6 * limit:
            return None
        return "low" if rounds == 3 and len(streak.cycle) == 1 else "medium"


def _times_asked_for(run: Run) -> int:
    found = _REPEATS.search(run.turn.asked.plain, 0, 600)
    return (_NUMBERS.get(found[1]) or int(found[1])) if found else 0


def _wording(step: Step) -> str:
    """The error without its codes. A small number may be progress, unless the runtime wrote it."""
    noise = _ANY_NUMBER if was_stopped_as_loop(step) else _CODE
    return _TOKEN.sub(lambda token: "#" if noise.search(token[0]) else token[0], step.output.text[-1000:])


def _finding(streak: Streak, severity: Severity, run: Run) -> Finding:
    lead, latest, summary = streak.lead, streak.latest, _summary(streak)
    chain = [
        Cause(lead.call, f"The agent called {lead.label}."),
        Cause(lead.output, f'It {"failed with" if lead.failed else "returned"} "{_outcome(lead, 100)}".'),
        Cause(streak.first_repeat.call, "The agent made a call that it had made before, to the same effect."),
        Cause(latest.call, f"That made {counted(streak.count, 'call')} with nothing new."),
    ]
    fix = f"{_advice(streak, run)} {loop_limit(run)}"
    compaction = run.context.compaction
    if not (
        isinstance(compaction, ContextEvent)
        and streak.first_repeat.call.seq < compaction.seq < latest.call.seq
    ):
        compaction = None
    if streak.refusals:
        summary += f" A guard refused {counted(streak.refusals.count, 'further call')}."
        chain.append(Cause(streak.refusals.first.output, "A guard refused the call."))
    if compaction:
        summary += " The loop went on after a compaction."
        chain.append(Cause(compaction, "The context was compacted, and the loop went on."))
    if compaction or streak.refusals.count >= 2:
        afresh = run.profile.fix("new_session", "Start a fresh session.")
        fix = f"Stop the run: the history itself now prompts {lead.label}. {afresh} {turn_limit(run)}"
    return Finding(
        key=streak.key,
        mode="infinite_tool_loop",
        severity=severity,
        summary=summary,
        evidence=[*lead.events, *streak.events],
        chain=sorted(chain, key=lambda cause: cause.event.seq),
        waste=Waste(start=lead.output, end=latest.output),
        tool=latest.tool if latest.failed or not lead.failed else lead.tool,
        fix=fix,
    )


def _outcome(step: Step, limit: int = 80) -> str:
    return excerpt(step.failure or step.output.text, limit) or "nothing"


def _summary(streak: Streak) -> str:
    lead, cycle = streak.lead, sorted(streak.cycle.values(), key=lambda step: step.call.seq)
    if len(cycle) > 1:
        names = ", ".join(step.label for step in cycle[:3]) + (", …" if len(cycle) > 3 else "")
        failure = f" {lead.label} failed each time ({_outcome(lead)})." if lead.failed else ""
        return (
            f"The agent made {streak.count:,} calls that went round the same {len(cycle)} steps ({names}) "
            f"with the same results.{failure}"
        )
    verb = "polled" if streak.waiting and not lead.failed else "called"
    effect = "failed the same way" if lead.failed else "gave the same result"
    times = streak.count - streak.refusals.count
    return f"{lead.label} was {verb} {times:,} times and {effect} each time ({_outcome(lead)})."


def _advice(streak: Streak, run: Run) -> str:
    label = streak.lead.label
    if streak.lead.fault == "bad_arguments":
        return (
            f"Check the arguments of {label} against the tool's schema; if they keep arriving wrong, use a "
            "model with better tool calling."
        )
    if streak.lead.failed:
        return (
            f"Remove the cause of the failure of {label}: {_outcome(streak.lead)}. Trying again does not "
            "change it."
        )
    if streak.waiting:
        return f"Have the agent wait between calls of {label}, and give up after a set time."
    return (
        f"Say in the task or in {run.profile.instructions} when to stop and answer: {label} has nothing more "
        "to give."
    )
