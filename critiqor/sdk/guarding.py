"""The guard, the budgets and the alerts of a run in this process. They work in the agent's own thread."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import anyio

from critiqor.alerts.destinations import destinations
from critiqor.alerts.due import budget_alert, incident_alerts, is_grave, is_of_a_budget
from critiqor.alerts.message import Alert
from critiqor.alerts.outbox import Outbox
from critiqor.analysis.board import FindingUpdate
from critiqor.analysis.engine import Engine
from critiqor.diagnosis import Diagnosis
from critiqor.events import Event, StateTransition, ToolCallEvent
from critiqor.fleet.budgets import Account
from critiqor.fleet.days import DayBook
from critiqor.guard.referee import Referee
from critiqor.hooks import Question
from critiqor.masking import protect
from critiqor.runs.folder import RunFolder
from critiqor.sdk.errors import CallRefused, RunStopped
from critiqor.sdk.shield import log, shielded
from critiqor.settings import Settings


class RunGuard:
    """`record` must add an event to the run, and so bring it back to `follow`."""

    def __init__(self, settings: Settings, folder: RunFolder | None, record: Callable[[Event], None]) -> None:
        self._settings = settings
        self._record = record
        self._root = folder.path.parent if folder else None
        run_id = folder.id if folder else "run"
        self._referee = Referee(Engine(run_id, settings=settings))
        is_held = settings.guard.mode == "on" and settings.guard.budgets
        self._account = Account(
            run_id, settings, DayBook(self._root) if self._root else None, is_held=is_held
        )
        self._destinations = destinations(settings.alerts)
        self._courier = ThreadPoolExecutor(1, "critiqor-alerts")
        self._raised: set[str] = set()
        self._stopped: str | None = None

    def follow(self, event: Event) -> None:
        event = replace(protect(event), seq=0)  # the engine numbers it
        updates = self._referee.engine.feed(event)
        self._referee.follow([event], updates)
        self._account.follow([event])
        for note in self._account.settle():
            if note.state == "budget_exceeded":
                self._overspent(note.details["summary"])
            self._record(note)
        if self._destinations:
            self._raise(updates)

    def objection(self, call: ToolCallEvent | None) -> CallRefused | RunStopped | None:
        """To a tool call; or, without one, to any further work."""
        mode = self._settings.guard.mode
        if call and mode != "off" and not self._stopped:
            question = Question(moment="call", session=call.session, call=call)
            if decision := self._referee.decide(question, time.time()):
                if decision.is_news:
                    self._record(decision.record(call.session, None, dry_run=mode == "dry-run"))
                if mode == "on" and decision.act != "end":
                    return CallRefused(decision.reason)
                self._stopped = decision.reason if mode == "on" else None
        return RunStopped(self._stopped) if self._stopped else None

    def close(self) -> None:
        """Alerts get a few seconds. Those left go out with the next ones from this runs folder."""
        if self._destinations:
            self._raise_incidents(self._referee.engine.finish())
        self._courier.shutdown()

    def _overspent(self, reason: str) -> None:
        guard = self._settings.guard
        if guard.mode == "off" or not guard.budgets:
            log.warning("%s Only the guard stops a run, and it is off.", reason)
            return
        details = {"reason": reason, "dry_run": guard.mode == "dry-run"}
        self._record(StateTransition(state="guard_stopped", details=details))
        if guard.mode == "on":
            self._stopped = f"Critiqor stopped the agent. {reason}"

    def _raise(self, updates: Sequence[FindingUpdate]) -> None:
        """Under the guard, a loop waits for the run's end, so that its alert can say what the guard did."""
        for update in updates:
            finding = update.entry.finding
            waits = self._settings.guard.mode != "off" and finding.mode == "infinite_tool_loop"
            if is_of_a_budget(update):
                if alert := budget_alert(self._referee.engine.snapshot(), update):
                    self._post(alert, [])
            elif is_grave(finding.severity, self._settings.alerts) and not (
                waits or update.entry.id in self._raised
            ):
                self._raised.add(update.entry.id)
                self._raise_incidents(self._referee.engine.snapshot())

    def _raise_incidents(self, diagnosis: Diagnosis) -> None:
        for alert, subjects in incident_alerts(diagnosis, self._settings.alerts):
            self._post(alert, subjects)

    def _post(self, alert: Alert, subjects: list[str]) -> None:
        send = shielded(anyio.run, lambda error: log.warning("An alert could not be sent: %s", error))
        self._courier.submit(send, self._deliver, alert, subjects)

    async def _deliver(self, alert: Alert, subjects: list[str]) -> None:
        if not self._root:
            raise OSError("the run has no folder for it to wait in")
        outbox = Outbox(self._root, self._destinations)
        outbox.post(alert, subjects)
        async with anyio.create_task_group() as tasks:
            for destination in self._destinations:
                tasks.start_soon(outbox.deliver, destination)
            await outbox.drain()
            tasks.cancel_scope.cancel()
