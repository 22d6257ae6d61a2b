"""The few lines that sum up a run in the terminal."""

from collections.abc import Iterable, Iterator

from critiqor.cli.terminal import say, warn
from critiqor.diagnosis import Diagnosis
from critiqor.events import Event, StateTransition
from critiqor.wording import counted, dollars


def say_outcome(diagnosis: Diagnosis) -> None:
    cost = diagnosis.cost_analysis
    price = dollars(cost.known_cost, at_least=cost.total_cost is None)
    spend = f", {counted(cost.tokens.total, 'token')}, cost {price}" if cost.tokens else ""
    readiness = diagnosis.readiness.replace("_", " ")
    say(f"{diagnosis.run_id}: trust {diagnosis.trust_score}/100, {readiness}{spend}")
    say(f"  {diagnosis.executive_summary}")
    if diagnosis.primary_diagnosis:
        say(f"  Fix: {diagnosis.recommended_action}")
    for detector in diagnosis.detectors:
        if detector.error:
            warn(f"  Detector {detector.name} was switched off: {detector.error}")


def stop_notices(run_id: str, events: Iterable[Event]) -> Iterator[str]:
    """OpenClaw shows a stop only as "run aborted", and a dry run not at all."""
    for event in events:
        if type(event) is StateTransition and event.state == "guard_stopped":
            stopped = "would have stopped" if event.details.get("dry_run") else "stopped"
            if event.details.get("finding"):
                yield f"{run_id}: Critiqor {stopped} a turn that kept looping."
            else:
                yield f"{run_id}: Critiqor {stopped} the agent. {event.details.get('reason', '')}"
