import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Event,
    Finding,
    Message,
    Prose,
    Recent,
    Run,
    Series,
    StateTransition,
    Step,
    Turn,
    Waste,
    excerpt,
    regex,
)

MOST_FOLLOWED = 100

_BLOCKED = regex(
    r"\b(?:(?:could ?n[o']t|can ?no?t|can't|unable to|not able to|wasn't able to|failed to) (?!find any"
    r"|see any)\w+"
    r"|(?:don't|do not) have (?:access|permission|the \w+ tool)|no access to"
    r"|(?:permission|access) (?:was )?denied"
    r"|(?:is|was|am|i'm) (?:blocked|not available|unavailable)"
    r"|(?:needs?|requires?|awaiting|waiting for) (?:your )?approval)"
)
_PROMISE = regex(r"\W*(?:(?:ok|okay|sure)\W+)?(?:on it|i'll|i will|let me|i'm going to|working on)\b")
_NOT_ITS_OWN = regex(r"\b(?:if|remind\w*|you can)\b")


@dataclass
class IdleJob(Detector):
    """A scheduled run reports a blocker or produces nothing, yet does not count as failed.

    Why it matters: nobody reads a green job. It can go without doing its work for weeks, and alerts on failed
    runs never fire.

    Example: a nightly backup job replies "I can't run commands here" and ends as ok.

    Not this: a check with nothing to report, a job that reports trouble in what it watches, or a run that is
    recorded as failed.

    Fix: remove the blocker, and check the job's output and not its status.

    Instruction: If a scheduled task is blocked or produces nothing, start your reply with FAILED and name the
    cause.
    """

    scope = "run"
    states = ("turn_end",)

    runs: int = 2
    """Idle runs of one job that make it high severity."""

    _jobs: Recent[str, tuple[list[Cause], Series[Event]]] = field(
        default_factory=lambda: Recent(MOST_FOLLOWED), init=False
    )
    _open: Recent[str, Turn] = field(default_factory=lambda: Recent(MOST_FOLLOWED), init=False)

    def observe(self, event: Message | StateTransition, run: Run) -> Iterator[Finding]:
        """A run is counted once, when it is over: a reply alone does not say how it will be recorded."""
        if event is run.request or isinstance(event, StateTransition):
            if turn := self._open.pop(run.session, None):
                yield from self._judge(turn, run)
            if event is run.request and run.trigger == "cron":
                self._open[run.session] = run.turn

    def finish(self, run: Run) -> Iterator[Finding]:
        for turn in self._open.values():
            yield from self._judge(turn, run)

    def _judge(self, turn: Turn, run: Run) -> Iterator[Finding]:
        last, ending = turn.reply or turn.end, turn.end.details.get("outcome", "ok") if turn.end else "ok"
        failed = turn.steps[-1] if turn.steps and turn.steps[-1].failed else None
        if not (turn.request and last and ending == "ok" and (what := _undone(turn, failed))):
            return
        job = excerpt(turn.request.job or turn.request.text, 60)
        causes = [Cause(failed.output, f"{failed.label} failed ({failed.failure}).")] if failed else []
        causes.append(Cause(last, f"The job {what}, and was not recorded as failed."))
        chain, runs = self._jobs[job] = self._jobs.get(job) or (causes, Series())
        runs.events.add(*(failed.events if failed else ()))
        runs.add(last)
        yield Finding(
            key=runs.key,
            mode="other",
            severity="high" if runs.count >= self.runs else "medium",
            summary=f'The scheduled job "{job}" {what}, yet was not recorded as failed.'
            + (f" It did no work in {runs.count:,} runs." if runs.count > 1 else ""),
            evidence=runs.events,
            chain=chain,
            waste=Waste(start=turn.request, end=last),
            tool=failed.tool if failed else None,
            fix=f"Run the job by hand and remove what stops it{f' ({failed.failure})' if failed else ''}. "
            + run.profile.fix("idle_job", "Check its output, not its status."),
        )


def _undone(turn: Turn, failed: Step | None) -> str | None:
    said = turn.said if turn.reply else Prose("")
    has_worked = any(not (step.failed or step.arguments.only_displays) for step in turn.steps)
    for sentence in said.sentences[:5] if failed or not has_worked else ():
        lowered = sentence.lower()
        speaks_of_itself = failed or not turn.steps or re.search(r"\bi\b", lowered)
        if speaks_of_itself and _BLOCKED.search(lowered) and not _NOT_ITS_OWN.search(lowered):
            return f'reported a blocker ("{excerpt(sentence)}")'
    if not (turn.steps or said.text.strip()):
        return "made no call and gave no reply"
    if not turn.steps and len(said.text) < 200 and _PROMISE.match(said.plain):
        return f'only promised to do the work ("{excerpt(said.text)}")'
    if failed and not (has_worked or failed.arguments.only_displays) and len(said.text.split()) <= 1:
        return f"said nothing of its failed call, {failed.label}"
    return None
