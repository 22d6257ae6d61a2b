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
    _failed: Recent[str, tuple[Prose, Finding]] = field(
        default_factory=lambda: Recent(MOST_CHILDREN), init=False
    )

    def observe(self, event: StateTransition | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, Step):
            for task, found in list(self._failed.values()) if self._failed and not event.failed else ():
                if (
                    found.severity != "low"
                    and found.evidence[-1].seq < event.call.seq
                    and "send" not in event.kinds
                ):
                    found = replace(found, severity="low", summary=f"{found.summary} Its parent carried on.")
                    self._failed[found.key] = task, found
                    yield found
        elif event.state == "subagent_start":
            self._starts[str(event.details.get("child"))] = event
        else:
            yield from self._ended(self._starts.pop(str(event.details.get("child")), event), event, run)

    def _ended(
        self, start: StateTransition, end: StateTransition, run: Run
    ) -> Iterator[Finding | Withdrawal]:
        outcome, task = str(end.details.get("outcome")).lower(), Prose(str(start.details.get("task") or ""))
        if outcome in _FATES:
            self._failed[end.id] = task, _finding(start, end, task.text, _FATES[outcome], run)
            yield self._failed[end.id][1]
        elif outcome in ("ok", "success", "completed"):
            for key, (earlier, found) in list(self._failed.items()):
                is_same = earlier.text == task.text or earlier.covered_by(task.terms) >= SAME_TASK
                if is_same and start.seq > found.evidence[-1].seq:
                    del self._failed[key]
                    yield Withdrawal(key)


def _finding(start: Event, end: StateTransition, task: str, fate: str, run: Run) -> Finding:
    summary = f'The sub-agent for "{excerpt(task, 60)}" {fate}.' if task else f"A sub-agent {fate}."
    child = excerpt(str(end.details.get("child") or "of the sub-agent"))
    return Finding(
        key=end.id,
        mode="other",
        severity="medium",
        summary=summary,
        evidence=[start, end],
        chain=[Cause(end, summary)],
        fix=f"Read the end of session {child} for the cause, then run the task again."
        if fate == "failed"
        else run.profile.fix("failed_subagent", "Split the task, or give the sub-agent more time."),
    )
