import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Event,
    Finding,
    Message,
    Run,
    StateTransition,
    Step,
    Trail,
    Waste,
    excerpt,
)
from critiqor_detectors.signs.bounds import forget_oldest
from critiqor_detectors.signs.claims import sentences

MOST_FOLLOWED = 100

_BLOCKED = re.compile(
    r"\b(?:(?:could ?n[o']t|can ?no?t|can't|unable to|not able to|wasn't able to|failed to) (?!find any"
    r"|see any)\w+"
    r"|(?:don't|do not) have (?:access|permission|the \w+ tool)|no access to"
    r"|(?:permission|access) (?:was )?denied"
    r"|(?:is|was|am|i'm) (?:blocked|not available|unavailable)"
    r"|(?:needs?|requires?|awaiting|waiting for) (?:your )?approval)"
)
_PROMISE = re.compile(r"\W*(?:(?:ok|okay|sure)\W+)?(?:on it|i'll|i will|let me|i'm going to|working on)\b")


@dataclass(slots=True)
class _Turn:
    request: Message
    reply: Message | None = None
    latest: Step | None = None
    worked: bool = False


@dataclass
class IdleJob(Detector):
    """A scheduled run reports a blocker or produces nothing, yet does not count as failed.

    Why it matters: nobody reads a green job. It can go without doing its work for weeks, and alerts on failed
    runs never fire.

    Example: a nightly backup job replies "I can't run commands here" and ends as ok.

    Not this: a check with nothing to report, a job that reports trouble in what it watches, or a run that is
    recorded as failed.

    Fix: remove the blocker, and check the job's output and not its status.
    """

    scope = "run"
    states = ("turn_end",)

    runs: int = 2
    """Idle runs of one job that make it high severity."""

    _turns: dict[str, _Turn] = field(default_factory=dict, init=False)
    _idle: dict[str, tuple[list[Cause], Trail, int]] = field(default_factory=dict, init=False)

    def observe(self, event: Message | Step | StateTransition, run: Run) -> Iterator[Finding]:
        turn = self._turns.get(run.session)
        if isinstance(event, Message) and event.role == "user":
            yield from self._close(run.session, None, run)
            if run.trigger == "cron" and len(self._turns) < MOST_FOLLOWED:
                self._turns[run.session] = _Turn(event)
        elif turn is None:
            return
        elif isinstance(event, Step):
            turn.latest, turn.reply = event, None
            turn.worked = turn.worked or not (event.failed or event.arguments.only_displays)
        elif isinstance(event, Message):
            turn.reply = event if event.role == "assistant" and event.final else turn.reply
        else:
            if event.details.get("outcome", "ok") != "ok":
                del self._turns[run.session]
            yield from self._close(run.session, event, run)

    def finish(self, run: Run) -> Iterator[Finding]:
        for session in list(self._turns):
            yield from self._close(session, None, run)

    def _close(self, session: str, end: Event | None, run: Run) -> Iterator[Finding]:
        turn = self._turns.pop(session, None)
        last = (turn.reply if turn else None) or end
        if turn is None or last is None or (what := _what_went_undone(turn)) is None:
            return
        job = excerpt(turn.request.job or turn.request.text, 60)
        failed = turn.latest if turn.latest and turn.latest.failed else None
        causes: list[Cause] = (
            [Cause(failed.output, f"{failed.label} failed ({failed.failure}).")] if failed else []
        )
        causes.append(Cause(last, f"The job {what}, and was not recorded as failed."))
        chain, trail, count = self._idle.pop(job, (causes, Trail(), 0))
        trail.add(*(failed.events if failed else ()), last)
        self._idle[job] = (chain, trail, count + 1)
        forget_oldest(self._idle, MOST_FOLLOWED)
        alert = run.profile.fix("idle_job", "Check its output, not its status.")
        yield Finding(
            key=chain[0].event.id,
            mode="other",
            severity="high" if count + 1 >= self.runs else "medium",
            summary=f'The scheduled job "{job}" {what}, yet was not recorded as failed.'
            + (f" It did no work in {count + 1:,} runs." if count else ""),
            evidence=trail,
            chain=chain,
            waste=Waste(start=turn.request, end=last),
            tool=failed.tool if failed else None,
            fix=f"Run the job by hand and remove what stops it{f' ({failed.failure})' if failed else ''}. "
            f"{alert}",
        )


def _what_went_undone(turn: _Turn) -> str | None:
    text = turn.reply.text.strip() if turn.reply else ""
    failed = turn.latest is not None and turn.latest.failed
    if failed or not turn.worked:
        for sentence in sentences(text)[:5]:
            lowered = sentence.lower()
            speaks_of_itself = failed or turn.latest is None or re.search(r"\bi\b", lowered)
            if (
                _BLOCKED.search(lowered)
                and speaks_of_itself
                and not re.search(r"\b(?:if|remind\w*|you can)\b", lowered)
            ):
                return f'reported a blocker ("{excerpt(sentence)}")'
    if turn.latest is None and not text:
        return "made no call and gave no reply"
    if turn.latest is None and len(text) < 200 and _PROMISE.match(text.lower()):
        return f'only promised to do the work ("{excerpt(text)}")'
    if (
        turn.latest
        and failed
        and not turn.worked
        and not turn.latest.arguments.only_displays
        and len(text.split()) <= 1
    ):
        return f"said nothing of its failed call, {turn.latest.label}"
    return None
