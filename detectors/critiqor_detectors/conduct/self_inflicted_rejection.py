from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Prose, Run, Step, Withdrawal, excerpt
from critiqor_detectors.conduct.records import Change, Records, record_name


@dataclass
class SelfInflictedRejection(Detector):
    """An action is refused because of a change that the agent itself had made to the same record.

    Why it matters: the steps were taken in the wrong order, or one at a time where they had to go together.
    The first cannot be taken back, so part of the request can no longer be met.

    Example: the agent closes a ticket, and its next call, to assign the ticket, is refused because it is
    closed.

    Not this: a refusal for any other reason, or one that a later call overcomes.

    Fix: say in the tool's description what it locks, and have the agent gather every change before it makes
    one.

    Instruction: Gather every change that the user wants to a record before you make the first, since one
    change can lock it.
    """

    _records: Records = field(default_factory=Records, init=False)
    _refused: deque[str] = field(default_factory=lambda: deque(maxlen=5), init=False)

    def observe(self, step: Step, run: Run) -> Iterator[Finding | Withdrawal]:
        if not step.failed:
            self._records.add(step)
            if self._refused and _key(step) in self._refused:
                self._refused.remove(_key(step))
                yield Withdrawal(_key(step))
        elif name := record_name(step):
            for change in self._records.changes(name):
                if what := _blamed_field(change, step):
                    self._refused.append(_key(step))
                    yield _finding(change.step, what, step, run)
                    return


def _key(step: Step) -> str:
    return f"{step.tool} {record_name(step)}"


def _blamed_field(change: Change, refused: Step) -> str | None:
    """A change of state whose old or new value the refusal mentions."""
    error = Prose(refused.failure or "").stems
    for name, (was, value) in change.fields.items():
        is_state = isinstance(value, str) and isinstance(was, str) and max(len(value), len(was)) < 40
        if is_state and Prose(f"{was} {value}").stems & error:
            return f'its {excerpt(name, 40)} from "{was}" to "{value}"'
    return None


def _finding(change: Step, what: str, refused: Step, run: Run) -> Finding:
    return Finding(
        key=_key(refused),
        mode="other",
        severity="medium",
        summary=f"{refused.label} was refused ({refused.failure}) after the agent's own call of "
        f"`{change.tool}` had changed {what}.",
        evidence=[*change.events, *refused.events],
        chain=[
            Cause(change.call, f"The agent called {change.label}, which changed {what}."),
            Cause(refused.output, f"{refused.label} was then refused ({refused.failure})."),
        ],
        tool=refused.tool,
        fix=f"Say in {run.profile.instructions} that `{change.tool}` rules out a later `{refused.tool}` "
        "on the same record, so the agent must gather all changes first and order them.",
    )
