"""Decides when a live run is worth an alert: once for each incident, budget and pattern."""

import logging
from collections.abc import Sequence
from weakref import WeakSet

import anyio

from critiqor.alerts.message import incident_alert, pattern_alert, run_alert
from critiqor.alerts.outbox import Outbox
from critiqor.analysis.board import FindingUpdate, gravity
from critiqor.diagnosis import Diagnosis
from critiqor.errors import CritiqorError
from critiqor.events import Event, StateTransition
from critiqor.fleet.patterns import find_patterns
from critiqor.live.run import LiveRun
from critiqor.live.supervisor import Supervisor
from critiqor.runs.folder import RunFolder

FINALIZE_WAIT_SECONDS = 60
BUDGET_DETECTOR = "budget"

log = logging.getLogger(__name__)


class Alerter:
    def __init__(self, supervisor: Supervisor, outbox: Outbox) -> None:
        self._supervisor = supervisor
        self._outbox = outbox
        self._rules = supervisor.settings.alerts
        self._known: WeakSet[LiveRun] = WeakSet()
        self._unconcluded: set[RunFolder] = set()

    def __call__(self, run: LiveRun, events: Sequence[Event], updates: Sequence[FindingUpdate], /) -> None:
        for event in events:
            if type(event) is StateTransition and event.state.startswith("budget_"):
                self._raise_budget(run.snapshot(), event)
        if not run.caught_up.is_set():  # what was withdrawn further down is not worth waking anyone
            return
        if run not in self._known:
            self._known.add(run)
            self._unconcluded.add(run.folder)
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

    def _raise_budget(self, diagnosis: Diagnosis, event: StateTransition) -> None:
        findings = (f for f in diagnosis.findings if f.detector == BUDGET_DETECTOR and event.id in f.evidence)
        if (finding := next(findings, None)) and not finding.silenced:
            details = event.details
            scope = diagnosis.run_id if details.get("per") == "run" else "all runs"
            alert_id = "/".join(
                [scope, event.state, str(details.get("budget")), str(details.get("model", ""))]
            )
            self._outbox.post(
                run_alert(diagnosis, alert_id, "budget", finding.severity, finding.summary, finding.fix)
            )

    async def _after_finalize(self, run: LiveRun) -> None:
        """Some faults show only once the run has ended, and patterns only across finished runs."""
        await run.ended.wait()
        folder = run.folder
        with anyio.move_on_after(FINALIZE_WAIT_SECONDS):
            while not folder.diagnosis_path.exists():  # noqa: ASYNC110 - it may be another process's work
                await anyio.sleep(0.2)
            await self._conclude(folder)
        self._unconcluded.discard(folder)

    async def conclude_all(self) -> None:
        """A monitor finalizes its runs as it exits, which would cut `_after_finalize` short."""
        for folder in sorted(self._unconcluded, key=lambda folder: folder.number):
            if folder.diagnosis_path.exists():
                await self._conclude(folder)

    async def _conclude(self, folder: RunFolder) -> None:
        try:
            self._raise_incidents(await anyio.to_thread.run_sync(folder.diagnosis))
            for pattern in await anyio.to_thread.run_sync(find_patterns, self._supervisor.store):
                if folder.id in pattern.runs:
                    self._outbox.post(pattern_alert(pattern), [f"{pattern.kind}/{r}" for r in pattern.runs])
        except (CritiqorError, OSError) as error:
            log.error("No alert could be raised for the end of %s: %s", folder.id, error)
