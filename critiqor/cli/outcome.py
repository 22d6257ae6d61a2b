"""The few lines that sum up a run in the terminal."""

from collections.abc import Iterable, Iterator

from critiqor.cli.terminal import say, warn
from critiqor.diagnosis import Diagnosis, Receipt
from critiqor.events import Event, StateTransition
from critiqor.wording import code, counted, dollars, excerpt

MOST_FILES = 5
MOST_LINES = 3


def say_outcome(diagnosis: Diagnosis) -> None:
    cost = diagnosis.cost_analysis
    price = dollars(cost.known_cost, at_least=cost.total_cost is None)
    spend = f", {counted(cost.tokens.total, 'token')}, cost {price}" if cost.tokens else ""
    outcome = diagnosis.outcome
    state = f"{outcome.state}, " if outcome else ""
    say(f"{diagnosis.run_id}: {state}trust {diagnosis.trust_score}/100, {diagnosis.readiness_text}{spend}")
    for line in (outcome.reason, *_receipt(outcome.receipt)) if outcome else ():
        say(f"  {line}")
    for act in diagnosis.guard[-MOST_LINES:]:
        from critiqor.alerts.message import what_the_guard_did  # most runs need not load it

        say(f'  {what_the_guard_did([act])} Its words: "{excerpt(act.said, 120)}"')
    summary = diagnosis.executive_summary
    say(f"  {summary.replace(f' {outcome.reason}', '') if outcome else summary}")
    if diagnosis.primary_diagnosis or (outcome and outcome.points):
        say(f"  Fix: {diagnosis.recommended_action}")
    for detector in diagnosis.detectors:
        if detector.error:
            warn(f"  Detector {detector.name} was switched off: {detector.error}")


def _receipt(receipt: Receipt) -> Iterator[str]:
    if receipt.files:
        more = receipt.more_files + len(receipt.files[MOST_FILES:])
        names = ", ".join(file.path for file in receipt.files[:MOST_FILES])
        yield f"Changed: {names}{f' and {more:,} more' if more else ''}"
    for check in receipt.checks[-MOST_LINES:]:
        yield f"Checked: {code(check.command)}: {check.summary} ({check.event})"
    for claim in receipt.claims[:MOST_LINES]:
        yield f'{claim.status.capitalize()}: "{excerpt(claim.text)}" ({", ".join(claim.evidence)})'


def stop_notices(run_id: str, events: Iterable[Event]) -> Iterator[str]:
    """OpenClaw shows a stop only as "run aborted", and a dry run not at all."""
    for event in events:
        if type(event) is StateTransition and event.state == "guard_stopped":
            stopped = "would have stopped" if event.details.get("dry_run") else "stopped"
            if event.details.get("finding"):
                yield f"{run_id}: Critiqor {stopped} a turn that kept looping."
            else:
                yield f"{run_id}: Critiqor {stopped} the agent. {event.details.get('reason', '')}"
