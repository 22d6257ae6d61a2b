"""Decides when a live run is worth an alert: once for each incident, budget and pattern."""

import logging
from collections.abc import Sequence

import anyio

from critiqor.alerts.message import incident_alert, pattern_alert, run_alert
from critiqor.alerts.outbox import Outbox
from critiqor.analysis.board import FindingUpdate, OpenFinding, gravity
from critiqor.diagnosis import Diagnosis
from critiqor.errors import CritiqorError
from critiqor.events import Event, StateTransition
from critiqor.fleet.patterns import find_patterns
from critiqor.live.run import LiveRun
from critiqor.live.supervisor import Supervisor
from critiqor.runs.summary import summary_of

FINALIZE_WAIT_SECONDS = 600
BUDGET_DETECTOR = "budget"

log = logging.getLogger(__name__)


class Alerter:
    def __init__(self, supervisor: Supervisor, outbox: Outbox) -> None:
        self._supervisor = supervisor
        self._outbox = outbox
        self._rules = supervisor.settings.alerts
        self._unconcluded: set[LiveRun] = set()

    def __call__(self, run: LiveRun, events: Sequence[Event], updates: Sequence[FindingUpdate], /) -> None:
        for update in updates:
            if update.entry.detector == BUDGET_DETECTOR and update.change != "withdrawn":
                self._raise_budget(run.snapshot(), update.entry)
        if not run.caught_up.is_set():  # what was withdrawn further down is not worth waking anyone
            return
        if run not in self._unconcluded:
            self._unconcluded.add(run)
            self._supervisor.tasks.start_soon(self._after_finalize, run)
        elif not any(self._is_news(run, update) for update in updates):
            return
        self._raise_incidents(run.snapshot())

    def _is_news(self, run: LiveRun, update: FindingUpdate) -> bool:
        is_grave = gravity(update.entry.finding.severity) >= gravity(self._rules.minimum_severity)
        return is_grave and not self._outbox.is_raised(f"{run.folder.id}/{update.entry.id}")

    def _raise_incidents(self, diagnosis: Diagnosis) -> None:
        grave = {
            finding.id
            for finding in diagnosis.findings
            if finding.detector != BUDGET_DETECTOR
            and gravity(finding.severity) >= gravity(self._rules.minimum_severity)
        }
        for incident in diagnosis.failures:
            if grave.intersection(incident.findings):
                # An incident's id changes when an earlier cause joins it, so all its findings are marked.
                self._outbox.post(
                    incident_alert(diagnosis, incident, include_text=self._rules.include_text),
                    [f"{diagnosis.run_id}/{finding}" for finding in incident.findings],
                )

    def _raise_budget(self, diagnosis: Diagnosis, entry: OpenFinding) -> None:
        """From the entry, since the diagnosis may already have passed from the warning to the limit."""
        finding, note = entry.finding, entry.finding.evidence[-1]
        silenced = any(shown.id == entry.id and shown.silenced for shown in diagnosis.findings)
        if isinstance(note, StateTransition) and not silenced:
            scope = diagnosis.run_id if note.details.get("per") == "run" else "all runs"
            alert_id = f"{scope}/{note.state}/{note.details.get('budget')}/{note.details.get('model', '')}"
            self._outbox.post(
                run_alert(diagnosis, alert_id, "budget", finding.severity, finding.summary, finding.fix)
            )

    async def _after_finalize(self, run: LiveRun) -> None:
        """Some faults show only once the run has ended, and patterns only across finished runs."""
        await run.ended.wait()
        with anyio.move_on_after(FINALIZE_WAIT_SECONDS):
            while not run.folder.diagnosis_path.exists():  # noqa: ASYNC110 - it may be another process's work
                await anyio.sleep(0.2)
        await self._conclude(run)
        self._unconcluded.discard(run)

    async def conclude_all(self) -> None:
        """A monitor's runs end as it exits, which would cut `_after_finalize` short."""
        for run in sorted(self._unconcluded, key=lambda run: run.folder.number):
            await self._conclude(run)

    async def _conclude(self, run: LiveRun) -> None:
        try:
            if run.folder.diagnosis_path.exists():
                diagnosis = await anyio.to_thread.run_sync(run.folder.diagnosis)
            elif not (diagnosis := run.snapshot()).final:
                return  # the agent goes on without us
            self._raise_incidents(diagnosis)
            summary = summary_of(diagnosis, "finalized", run.info.created_at)
            for pattern in await anyio.to_thread.run_sync(find_patterns, self._supervisor.store, summary):
                if run.folder.id in pattern.runs:
                    self._outbox.post(pattern_alert(pattern), [f"{pattern.kind}/{r}" for r in pattern.runs])
        except (CritiqorError, OSError) as error:
            log.error("No alert could be raised for the end of %s: %s", run.folder.id, error)
