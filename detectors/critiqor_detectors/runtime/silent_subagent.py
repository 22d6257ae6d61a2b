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
    ToolOutputEvent,
    Withdrawal,
    duration,
    excerpt,
    regex,
)

_REPORT = regex(r"sub-?agent|background task|task completion", re.IGNORECASE)
_ENDED = regex(r'"status": ?"(?:done|completed|ok|failed|error|timeout|killed)"')
GRAVE_MULTIPLE = 4
RECHECK_SECONDS = 30
MOST_CHILDREN = 500


@dataclass(slots=True)
class _Child:
    start: Event
    task: str
    latest: Event
    finished: bool = False
    parent_is_idle: bool = False
    reported: bool = False


@dataclass
class SilentSubagent(Detector):
    """A sub-agent was started and never reported back.

    Why it matters: the parent has promised a result and waits for it without end.

    Example: "I'll let you know when the research is done", and two hours later there is still nothing.

    Not this: a sub-agent that is still producing events, or one that reports late.

    Fix: give sub-agents a time limit.
    """

    scope = "run"

    seconds: float = 1800
    """How long a sub-agent may be silent. Four times as long is high."""

    _children: dict[str, _Child] = field(default_factory=dict, init=False)
    _ended: str = field(default="", init=False)
    _now: float = field(default=0, init=False)
    _next_check: float = field(default=0, init=False)

    def observe(self, event: Event, run: Run) -> Iterator[Finding | Withdrawal]:
        if type(event) is StateTransition and event.state == "subagent_start":
            self._start(str(event.details.get("child") or ""), event, str(event.details.get("task") or ""))
        elif type(event) is ToolOutputEvent and (child := run.profile.child_started(event.text)):
            self._start(child, event, "")
        if not self._children:
            return
        self._now = event.time or self._now
        if not (type(event) is StateTransition and event.state == "tick"):
            yield from self._follow(event, run)
        if self._now >= self._next_check:
            yield from self.finish(run)

    def finish(self, run: Run) -> Iterator[Finding]:
        self._next_check = self._now + RECHECK_SECONDS
        for child in self._children.values():
            silence = self._now - (child.latest.time or self._now)
            if silence >= self.seconds:
                child.reported = True
                yield self._finding(child, silence, run)

    def _start(self, name: str, event: Event, task: str) -> None:
        if name and name != self._ended and len(self._children) < MOST_CHILDREN:
            self._children.setdefault(name, _Child(event, task, event))

    def _follow(self, event: Event, run: Run) -> Iterator[Withdrawal]:
        if child := self._children.get(event.session):
            child.latest = event
            child.finished = child.finished or event is run.turn.reply
            if child.reported:
                child.reported = False
                yield Withdrawal(child.start.id)
        if type(event) is StateTransition and event.state == "subagent_end":
            self._ended = str(event.details.get("child"))
            heard = [self._ended] if self._ended in self._children else []
        elif isinstance(event, (Message, ToolOutputEvent)):
            heard = [name for name, child in self._children.items() if _is_report(event, name, child, run)]
        else:
            return
        for name in heard:
            yield Withdrawal(self._children.pop(name).start.id)

    def _finding(self, child: _Child, silence: float, run: Run) -> Finding:
        who = f'The sub-agent for "{excerpt(child.task, 60)}"' if child.task else "A sub-agent"
        fate = (
            "finished, but its parent has heard nothing"
            if child.finished
            else "has not reported, and been silent"
        )
        summary = f"{who} {fate} for {duration(silence)}."
        return Finding(
            key=child.start.id,
            mode="other",
            severity="high" if silence >= GRAVE_MULTIPLE * self.seconds else "medium",
            certainty=0.7,
            summary=summary,
            evidence=[child.start, child.latest],
            chain=[Cause(child.latest, summary)],
            fix=run.profile.fix("silent_subagent", "Give sub-agents a time limit, and check on them."),
        )


def _is_report(event: Message | ToolOutputEvent, name: str, child: _Child, run: Run) -> bool:
    """Whether the parent learns the outcome here, in a source that does not mark a sub-agent's end."""
    if event.session != child.start.session or event.seq <= child.start.seq:
        return False
    if event is run.turn.reply:
        # An idle parent that speaks unasked was woken by a report which the log does not show.
        unasked, child.parent_is_idle = child.parent_is_idle, True
        return unasked or child.finished
    if isinstance(event, Message) and event.role != "assistant":
        child.parent_is_idle = False
        if name in event.text or (not run.profile.is_from_person(event) and event.trigger == "subagent"):
            return True
        return bool(_REPORT.search(event.text, 0, 200)) and "?" not in event.text[:200]
    is_listed = isinstance(event, ToolOutputEvent) and name in event.text
    return child.finished or (is_listed and bool(_ENDED.search(event.text, 0, 20_000)))
