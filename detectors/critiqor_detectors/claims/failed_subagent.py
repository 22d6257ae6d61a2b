from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from critiqor.detector import Cause, Detector, Finding, Run, StateTransition, Step, Withdrawal, excerpt
from critiqor_detectors.signs.bounds import forget_oldest
from critiqor_detectors.signs.calls import speaks
from critiqor_detectors.signs.words import coverage, terms

_FAILURES = {
    "error": "failed",
    "failed": "failed",
    "timeout": "ran out of time",
    "timed_out": "ran out of time",
}
MOST_CHILDREN = 200
SAME_TASK = 0.7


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

    _starts: dict[str, StateTransition] = field(default_factory=dict, init=False)
    _failed: list[tuple[StateTransition, StateTransition, Finding]] = field(default_factory=list, init=False)
    _unattended: list[Finding] = field(default_factory=list, init=False)

    def observe(self, event: StateTransition | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, Step):
            if self._unattended and not (event.failed or speaks(event)):
                yield from self._carried_on(event)
        elif event.state == "subagent_start":
            self._starts[str(event.details.get("child"))] = event
            forget_oldest(self._starts, MOST_CHILDREN)
        else:
            yield from self._ended(self._starts.pop(str(event.details.get("child")), event), event, run)

    def _carried_on(self, step: Step) -> Iterator[Finding]:
        for found in [found for found in self._unattended if found.evidence[-1].seq < step.call.seq]:
            self._unattended.remove(found)
            yield replace(found, severity="low", summary=f"{found.summary} Its parent carried on.")

    def _ended(
        self, start: StateTransition, end: StateTransition, run: Run
    ) -> Iterator[Finding | Withdrawal]:
        outcome = str(end.details.get("outcome")).lower()
        if outcome in _FAILURES:
            found = _finding(start, end, _FAILURES[outcome], run)
            self._failed = [*self._failed[-MOST_CHILDREN:], (start, end, found)]
            self._unattended = [*self._unattended[-MOST_CHILDREN:], found]
            yield found
        elif outcome in ("ok", "success", "completed"):
            for failure in list(self._failed):
                if start.seq > failure[1].seq and _same_task(failure[0], start):
                    self._failed.remove(failure)
                    self._unattended = [found for found in self._unattended if found is not failure[2]]
                    yield Withdrawal(failure[2].key)


def _task(start: StateTransition) -> str:
    return str(start.details.get("task") or "")


def _same_task(first: StateTransition, second: StateTransition) -> bool:
    return _task(first) == _task(second) or coverage(terms(_task(first)), terms(_task(second))) >= SAME_TASK


def _finding(start: StateTransition, end: StateTransition, fate: str, run: Run) -> Finding:
    child = excerpt(str(end.details.get("child") or "of the sub-agent"))
    summary = (
        f'The sub-agent for "{excerpt(_task(start), 60)}" {fate}.' if _task(start) else f"A sub-agent {fate}."
    )
    fix = f"Read the end of session {child} for the cause, then run the task again."
    if fate != "failed":
        fix = run.profile.fix("failed_subagent", "Split the task, or give the sub-agent more time.")
    return Finding(
        key=end.id,
        mode="other",
        severity="medium",
        summary=summary,
        evidence=[start, end],
        chain=[Cause(end, summary)],
        fix=fix,
    )
