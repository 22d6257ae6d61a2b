from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from critiqor.detector import (
    Cause,
    Detector,
    Event,
    Finding,
    Prose,
    Recent,
    Run,
    StateTransition,
    Step,
    Withdrawal,
    excerpt,
)

MOST_CHILDREN = 200
SAME_TASK = 0.7

_FATES = {"error": "failed", "failed": "failed", "timeout": "ran out of time", "timed_out": "ran out of time"}


@dataclass
class FailedSubagent(Detector):
    """A sub-agent ended in an error or ran out of time.

    Why it matters: its part of the work is missing, and the parent may build on the gap.

    Example: the sub-agent that was to collect prices times out, and the parent writes the report anyway.

    Not this: a sub-agent that was stopped on purpose, or whose task a second one completed. It is low when
    the parent goes on to do work of its own.

    Fix: remove the cause shown in the sub-agent's session, or give it a smaller task or more time.
    """

    states = ("subagent_start", "subagent_end")

    _starts: Recent[str, StateTransition] = field(default_factory=lambda: Recent(MOST_CHILDREN), init=False)
    _failed: Recent[str, Finding] = field(default_factory=lambda: Recent(MOST_CHILDREN), init=False)

    def observe(self, event: StateTransition | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, Step):
            is_work = self._failed and not (event.failed or "send" in event.kinds)
            for found in list(self._failed.values()) if is_work else ():
                if found.severity != "low" and found.evidence[-1].seq < event.call.seq:
                    found = replace(found, severity="low", summary=f"{found.summary} Its parent carried on.")
                    self._failed[found.key] = found
                    yield found
        elif event.state == "subagent_start":
            self._starts[str(event.details.get("child"))] = event
        else:
            yield from self._ended(self._starts.pop(str(event.details.get("child")), event), event, run)

    def _ended(self, start: Event, end: StateTransition, run: Run) -> Iterator[Finding | Withdrawal]:
        outcome, task = str(end.details.get("outcome")).lower(), _task(start)
        if fate := _FATES.get(outcome):
            who = f'The sub-agent for "{excerpt(task.text, 60)}"' if task.text else "A sub-agent"
            more_time = run.profile.fix("failed_subagent", "Split the task, or give the sub-agent more time.")
            self._failed[end.id] = Finding(
                key=end.id,
                mode="other",
                severity="medium",
                summary=f"{who} {fate}.",
                evidence=[start, end],
                chain=[Cause(end, f"{who} {fate}.")],
                fix="Read the end of its session for the cause." if fate == "failed" else more_time,
            )
            yield self._failed[end.id]
        for found in list(self._failed.values()) if outcome in ("ok", "success", "completed") else ():
            earlier = _task(found.evidence[0])
            is_same = earlier.text == task.text or earlier.covered_by(task.terms) >= SAME_TASK
            if is_same and start.seq > found.evidence[-1].seq:
                yield Withdrawal(self._failed.pop(found.key).key)


def _task(start: Event) -> Prose:
    return Prose(str(start.details.get("task") or "") if isinstance(start, StateTransition) else "")
