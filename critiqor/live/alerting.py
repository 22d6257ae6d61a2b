"""Decides when a live run's alerts go out: once for each incident, budget and pattern."""

import logging
from collections.abc import Sequence

import anyio

from critiqor.alerts.due import budget_alert, incident_alerts, is_grave, is_of_a_budget
from critiqor.alerts.message import acts_on, pattern_alert
from critiqor.alerts.outbox import Outbox
from critiqor.analysis.board import FindingUpdate
from critiqor.diagnosis import Diagnosis, GuardAct
from critiqor.errors import CritiqorError
from critiqor.events import Event
from critiqor.fleet.patterns import find_patterns
from critiqor.live.run import LiveRun
from critiqor.live.supervisor import Supervisor
from critiqor.runs.summary import summary_of

FINALIZE_WAIT_SECONDS = 600
GUARD_WAIT_SECONDS = 15
CORRECTION_WAIT_SECONDS = 600
LOOK_AGAIN_SECONDS = 0.25

log = logging.getLogger(__name__)


class Alerter:
    def __init__(self, supervisor: Supervisor, outbox: Outbox, *, is_guarded: bool) -> None:
        self._supervisor = supervisor
        self._outbox = outbox
        self._is_guarded = is_guarded
        self._rules = supervisor.settings.alerts
        self._unconcluded: set[LiveRun] = set()
        self._left_to_the_guard: set[str] = set()
        """Findings whose alert waits, so that it can say what came of them."""

    def __call__(self, run: LiveRun, events: Sequence[Event], updates: Sequence[FindingUpdate], /) -> None:
        for update in filter(is_of_a_budget, updates):
            if alert := budget_alert(run.snapshot(), update):
                self._outbox.post(alert)
        if not run.caught_up.is_set():  # what was withdrawn further down is not worth waking anyone
            return
        news = [update for update in updates if self._is_news(run, update)]
        for entry in (update.entry for update in news if self._is_guarded):
            if entry.finding.challenge or entry.finding.mode == "infinite_tool_loop":
                self._left_to_the_guard.add(f"{run.folder.id}/{entry.id}")
                self._supervisor.tasks.start_soon(self._after_the_guard, run, entry.id)
        if run not in self._unconcluded:
            self._unconcluded.add(run)
            self._supervisor.tasks.start_soon(self._after_finalize, run)
        elif not news:
            return
        self._raise_incidents(run.snapshot())

    def _is_news(self, run: LiveRun, update: FindingUpdate) -> bool:
        subject = f"{run.folder.id}/{update.entry.id}"
        is_known = subject in self._left_to_the_guard or self._outbox.is_raised(subject)
        return is_grave(update.entry.finding.severity, self._rules) and not is_known

    def _raise_incidents(self, diagnosis: Diagnosis) -> None:
        for alert, subjects in incident_alerts(diagnosis, self._rules):
            if diagnosis.final or self._left_to_the_guard.isdisjoint(subjects):
                self._outbox.post(alert, subjects)

    async def _after_the_guard(self, run: LiveRun, finding: str) -> None:
        """A fault that the agent puts right when it is sent back is withdrawn, and wakes nobody."""
        started = anyio.current_time()
        while not run.ended.is_set():
            waited = anyio.current_time() - started
            if waited >= _patience(acts_on(run.snapshot(), [finding])):
                break
            await anyio.sleep(max(LOOK_AGAIN_SECONDS, waited / 10))
        self._left_to_the_guard.discard(f"{run.folder.id}/{finding}")
        try:
            self._raise_incidents(run.snapshot())
        except OSError as error:
            log.error("No alert could be raised for %s: %s", run.folder.id, error)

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


def _patience(acts: list[GuardAct]) -> float:
    latest = acts[-1] if acts else None
    if latest is None or latest.act == "refused":
        return GUARD_WAIT_SECONDS
    is_with_the_agent = latest.act == "sent_back" and latest.put_right is None and not latest.dry_run
    return CORRECTION_WAIT_SECONDS if is_with_the_agent else 0
