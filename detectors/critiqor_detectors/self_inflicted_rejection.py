import json
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from critiqor.detector import Cause, Detector, Finding, Run, Step, Withdrawal, excerpt
from critiqor_detectors.signs.claims import topics
from critiqor_detectors.signs.remedies import instructions

STEPS_KEPT = 40
LONGEST_RECORD = 20_000


@dataclass
class SelfInflictedRejection(Detector):
    """An action is refused because of a change that the agent itself had made to the same record.

    Why it matters: the steps were taken in the wrong order, or one at a time where they had to go together. The
    first cannot be taken back, so part of the request can no longer be met.

    Example: the agent closes a ticket, and its next call, to assign the ticket, is refused because it is closed.

    Not this: a refusal for any other reason, or one that a later call overcomes.

    Fix: say in the tool's description what it locks, and have the agent gather every change before it makes one.
    """

    _records: deque[Step] = field(default_factory=lambda: deque(maxlen=STEPS_KEPT), init=False)
    _refused: deque[Step] = field(default_factory=lambda: deque(maxlen=5), init=False)

    def observe(self, step: Step, run: Run) -> Iterator[Finding | Withdrawal]:
        if step.failed:
            if self._records and (name := _record_name(step)):
                yield from self._explain(step, name, run)
            return
        if step.output.text.startswith("{") and len(step.output.text) < LONGEST_RECORD:
            self._records.append(step)
        for refused in [
            r for r in self._refused if r.tool == step.tool and _record_name(r) == _record_name(step)
        ]:
            self._refused.remove(refused)
            yield Withdrawal(_key(refused))

    def _explain(self, refused: Step, name: str, run: Run) -> Iterator[Finding]:
        views = [step for step in self._records if _record_name(step) == name][-4:]
        for before, change in reversed(list(pairwise(views))):
            # The same call giving another answer means that someone else made the change.
            if change.call_key != before.call_key and (what := _blamed_change(before, change, refused)):
                self._refused.append(refused)
                yield Finding(
                    key=_key(refused),
                    mode="other",
                    severity="medium",
                    summary=f"{refused.label} was refused ({refused.failure}) after the agent's own call of `{change.tool}` had changed {what}.",
                    evidence=[*change.events, *refused.events],
                    chain=[
                        Cause(change.call, f"The agent called {change.label}, which changed {what}."),
                        Cause(refused.output, f"{refused.label} was then refused: {refused.failure}"),
                    ],
                    tool=refused.tool,
                    fix=f"Say in {instructions(run)} that `{change.tool}` rules out a later `{refused.tool}` on the same record, so the agent must gather all changes first and order them.",
                )
                return


def _key(refused: Step) -> str:
    return f"{refused.tool} {_record_name(refused)}"


def _record_name(step: Step) -> str | None:
    return next((value for name, value in step.arguments.values if name.endswith("id")), None)


def _blamed_change(before: Step, after: Step, refused: Step) -> str | None:
    """A change of state whose old or new value the refusal mentions."""
    old, new, error = _fields(before), _fields(after), topics(refused.failure or "")
    for name, value in new.items():
        was = old.get(name)
        is_state = isinstance(value, str) and isinstance(was, str) and max(len(value), len(was)) < 40
        if is_state and value != was and topics(f"{was} {value}") & error:
            return f'its {excerpt(name, 40)} from "{was}" to "{value}"'
    return None


def _fields(step: Step) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads(step.output.text)
    except (ValueError, RecursionError):
        return {}
    return fields
