import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    ErrorEvent,
    Event,
    Finding,
    Message,
    Run,
    StateTransition,
    Step,
    TokenUsage,
    ToolCallEvent,
    ToolOutputEvent,
    Withdrawal,
    duration,
    excerpt,
    regex,
)

GRAVE_MULTIPLE = 4
RECHECK_SECONDS = 30
MOST_CALLS = 50
MOST_SESSIONS = 100
_HANDS_OVER = regex(
    r"yield|approval|awaiting|waiting for (?:the )?user|user doesn't want|transfer|interrupted", re.IGNORECASE
)
_TIMED_OUT = regex(r"timed out|timeout|missing tool result|abort", re.IGNORECASE)
_ENDINGS = ("turn_end", "session_end", "run_end", "guard_stopped")


@dataclass(slots=True)
class _Wait:
    """A session that owes a next event: results for its calls, or else the model's answer."""

    run: Run
    since: Event
    quiet_from: float
    calls: list[ToolCallEvent]
    step: Step | None = None
    reported: bool = False


@dataclass
class Stall(Detector):
    """A tool call has no result, or the model never answers, and nothing else happens.

    Why it matters: a hung turn raises no error, so the agent looks busy for hours while it does nothing.

    Example: a command waits for a password, and forty minutes later the user asks "are you there?"

    Not this: a long build or a slow model that does answer, a tool that reports progress or was given a
    longer timeout, a pending approval or question, or a finished turn. A log that simply ends mid-call does
    not show how long the silence lasted, so it is not judged.

    Fix: give tools and model requests a timeout.
    """

    scope = "run"

    tool_seconds: float = 900
    """How long a tool may be silent. Four times as long is high."""
    model_seconds: float = 600
    """How long the model may be silent. Four times as long is high."""

    _waits: dict[str, _Wait] = field(default_factory=dict, init=False)
    _abandoned: Event | None = field(default=None, init=False)
    _now: float = field(default=0, init=False)
    _next_check: float = field(default=0, init=False)
    _news: list[Finding | Withdrawal] = field(default_factory=list, init=False)

    def observe(self, event: Event | Step, run: Run) -> Sequence[Finding | Withdrawal]:
        if isinstance(event, Step):
            self._result(event, run)
        elif event.time is None:
            self._waits.pop(event.session, None)
        else:
            self._now = event.time
            self._follow(event, run)
            # A result is judged as the step that comes right after it.
            if self._now >= self._next_check and event.type != "tool_output":
                self._check()
        if not self._news:
            return ()
        news, self._news = self._news, []
        return news

    def finish(self, run: Run) -> Sequence[Finding | Withdrawal]:
        self._check()
        return self._news

    def _follow(self, event: Event, run: Run) -> None:
        if type(event) is StateTransition:
            if event.state == "tick":
                return
            self._transition(event, run)
        elif type(event) is ToolCallEvent:
            wait = self._answered(event.session)
            calls = [*wait.calls[-MOST_CALLS:], event] if wait else [event]
            self._waits[event.session] = _Wait(run, calls[0], self._now, calls)
        elif type(event) is TokenUsage or (type(event) is Message and event.role == "assistant"):
            self._answered(event.session)
        elif type(event) is ErrorEvent or (type(event) is Message and event.role == "user"):
            self._broken_off(event.session, event)
        if run.parent:
            self._stirred(run.parent)

    def _check(self) -> None:
        self._next_check = self._now + RECHECK_SECONDS
        for wait in self._waits.values():
            if self._is_overdue(wait):
                wait.reported = True
                self._news.append(self._finding(wait, None))
        for session in list(self._waits)[:-MOST_SESSIONS]:
            del self._waits[session]

    def _result(self, step: Step, run: Run) -> None:
        if step.output.time is None:
            return
        if step.call is self._abandoned and not step.failed:
            self._news.append(Withdrawal(step.call.id))
        wait = self._answered(run.session)
        if wait and wait.calls and self._is_overdue(wait) and _timed_out(step):
            self._news = [self._finding(wait, step.output)]
        calls = [call for call in wait.calls if call is not step.call] if wait else []
        # A sub-agent may hand its answer over in a last call.
        if calls or not run.parent:
            self._waits[run.session] = _Wait(run, calls[0] if calls else step.output, self._now, calls, step)

    def _transition(self, event: StateTransition, run: Run) -> None:
        if event.state == "model_start":
            self._answered(event.session)
            self._waits[event.session] = _Wait(run, event, self._now, [])
        elif event.state == "tool_update":
            self._stirred(event.session)
        elif event.state == "turn_end" and event.details.get("outcome") == "ok":
            self._answered(event.session)
        elif event.state == "subagent_end":
            self._broken_off(str(event.details.get("child")), event)
        elif event.state in _ENDINGS:
            self._broken_off(event.session, event)

    def _answered(self, session: str) -> _Wait | None:
        wait = self._waits.pop(session, None)
        if wait and wait.reported:
            self._news.append(Withdrawal(wait.since.id))
        return wait

    def _stirred(self, session: str) -> None:
        if wait := self._waits.get(session):
            wait.quiet_from = self._now
            if wait.reported:
                wait.reported = False
                self._news.append(Withdrawal(wait.since.id))

    def _broken_off(self, session: str, event: Event) -> None:
        """The wait ended without what it waited for."""
        wait = self._waits.get(session)
        if wait is None:
            return
        if self._is_overdue(wait):
            self._abandoned = wait.since
            self._news.append(self._finding(wait, event))
        elif isinstance(event, Message) and not event.text.startswith(("[", "/")):
            return  # an impatient user does not end the wait, unlike a command or an interruption
        del self._waits[session]

    def _is_overdue(self, wait: _Wait) -> bool:
        silence = self._now - wait.quiet_from
        return silence >= min(self.tool_seconds, self.model_seconds) and silence >= self._limit(wait)

    def _limit(self, wait: _Wait) -> float:
        if wait.calls:
            return max(self.tool_seconds, *map(_time_allowed, wait.calls))
        return math.inf if wait.step and _may_end_turn(wait.step) else self.model_seconds

    def _finding(self, wait: _Wait, end: Event | None) -> Finding:
        silence, run = self._now - wait.quiet_from, wait.run
        tool = excerpt(wait.calls[0].tool) if wait.calls else None
        if tool:
            summary = f"`{tool}` gave no result for {duration(silence)}."
            fix = f"Check whether `{tool}` is waiting for input. " + run.profile.fix(
                "stalled_tool", "Give it a timeout."
            )
        else:
            after = f" after the result of `{excerpt(wait.step.tool)}`" if wait.step else ""
            summary = f"The model gave no answer for {duration(silence)}{after}."
            fix = run.profile.fix("stalled_model", "Give model requests a timeout.")
        unsure = tool is not None and not run.profile.shows_permission_waits
        grave = silence >= GRAVE_MULTIPLE * self._limit(wait) and not (
            unsure or isinstance(end, ToolOutputEvent)
        )
        broken_off = [Cause(end, "Only then was the wait broken off.")] if end else []
        return Finding(
            key=wait.since.id,
            mode="other",
            severity="high" if grave else "medium",
            certainty=0.5 if unsure else 0.8,
            summary=summary,
            evidence=[wait.since, end] if end else [wait.since],
            chain=[Cause(wait.since, summary), *broken_off],
            tool=tool,
            fix=fix,
        )


def _time_allowed(call: ToolCallEvent) -> float:
    """Seconds that the call itself asks to be given. A question to the user has no limit."""
    args = (
        {str(name).lower(): value for name, value in call.args.items()} if isinstance(call.args, dict) else {}
    )
    if not args.keys().isdisjoint(("question", "questions", "plan")):
        return math.inf
    limits = [
        min(value, 10**12) / (1000 if name.endswith("ms") or value >= 30_000 else 1)
        for name, value in args.items()
        if name.startswith(("timeout", "seconds", "duration")) and isinstance(value, int | float)
    ]
    return max([0, *limits])


def _timed_out(step: Step) -> bool:
    return step.failed and bool(_TIMED_OUT.search(f"{step.failure} {step.output.text[-200:]}"))


def _may_end_turn(step: Step) -> bool:
    """Whether silence is a proper sequel: the call delivered the answer or handed over to someone else."""
    has_spoken = "send" in step.kinds or "notify" in step.arguments.named
    return has_spoken or step.output.status == "blocked" or bool(_HANDS_OVER.search(step.output.text, 0, 200))
