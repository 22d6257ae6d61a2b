from collections.abc import Iterator
from dataclasses import dataclass

from critiqor.detector import Cause, Detector, Finding, Run, Severity, StateTransition

_SEVERITY: dict[str, Severity] = {
    "budget_warning": "low",
    "budget_unpriced": "low",
    "budget_exceeded": "high",
}


@dataclass
class Budget(Detector):
    """A budget that you set is nearly spent or spent, or cannot count a model.

    Why it matters: unattended agents are otherwise found out by the bill.

    Example: under `--budget 5`, a run's model calls add up to $5.12.

    Not this: spend of any size when no budget is set.

    Fix: see where the money went with `critiqor cost --by trigger`, and use `--guard` to stop a run at its
    budget. Give a model with no known price one under `[prices]` in `critiqor.toml`.
    """

    scope = "run"
    states = tuple(_SEVERITY)

    def observe(self, event: StateTransition, run: Run) -> Iterator[Finding]:
        summary = event.details.get("summary")
        if not isinstance(summary, str):
            return
        by_the_guard = (
            "the guard stops a run at its budget, and `critiqor resume` lets it go on."
            if event.details.get("held")
            else "with `--guard`, a run is stopped at its budget."
        )
        unpriced = event.state == "budget_unpriced"
        yield Finding(
            key=str(event.details.get("model" if unpriced else "budget")),
            mode="cost_explosion",
            severity=_SEVERITY[event.state],
            summary=summary,
            evidence=[run.usage, event] if run.usage else [event],
            chain=[Cause(event, summary)],
            fix=(
                "Give the model a price under `[prices]` in `critiqor.toml`, or set the budget in tokens."
                if unpriced
                else "See where it went with `critiqor cost --by trigger`. Raise the budget if the work "
                f"needs it; {by_the_guard}"
            ),
        )
