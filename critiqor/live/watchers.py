"""Attaches what the settings ask of a live source: budgets, alerts, retention and the guard."""

import logging

import anyio

from critiqor.alerts.destinations import destinations
from critiqor.alerts.outbox import Outbox
from critiqor.events import StateTransition
from critiqor.fleet.pruning import prune
from critiqor.live.alerting import Alerter
from critiqor.live.budgets import BudgetKeeper, Stop
from critiqor.live.controls import control_state, stop_run
from critiqor.live.guard import Guard
from critiqor.live.run import LiveRun
from critiqor.live.supervisor import Supervisor

PRUNE_EVERY_SECONDS = 3600

log = logging.getLogger(__name__)


def add_watchers(supervisor: Supervisor, stop: Stop | None = None) -> None:
    """Call it before recording a run. `stop` ends a run whose budget is spent."""
    settings = supervisor.settings
    supervisor.listeners.append(BudgetKeeper(supervisor, stop))
    if targets := destinations(settings.alerts):
        outbox = Outbox(supervisor.store.root, targets)
        alerter = Alerter(supervisor, outbox)
        supervisor.listeners.append(alerter)
        supervisor.before_exit += [alerter.conclude_all, outbox.drain]
        for target in targets:
            supervisor.tasks.start_soon(outbox.deliver, target)
    if settings.retention.days or settings.retention.megabytes:
        supervisor.tasks.start_soon(_keep_pruning, supervisor)


def add_guard_and_watchers(supervisor: Supervisor) -> None:
    """For sources that take orders. A spent budget stops a run only under the guard."""
    mode = supervisor.settings.guard.mode
    if mode != "off":
        supervisor.listeners.append(Guard(supervisor, dry_run=mode == "dry-run"))
    add_watchers(supervisor, stop={"on": _stop, "dry-run": _pretend_to_stop}.get(mode))


def _stop(run: LiveRun, reason: str) -> None:
    if control_state(run.folder) == "running":
        stop_run(run.folder, reason)


def _pretend_to_stop(run: LiveRun, reason: str) -> None:
    latest = run.recent[-1][0]
    details = {"reason": reason, "dry_run": True}
    run.folder.append(
        [StateTransition(state="guard_stopped", details=details, time=latest.time, session=latest.session)]
    )


async def _keep_pruning(supervisor: Supervisor) -> None:
    while True:
        try:
            await anyio.to_thread.run_sync(prune, supervisor.store, supervisor.settings.retention)
        except OSError as error:
            log.error("Old runs could not be removed: %s", error)
        await anyio.sleep(PRUNE_EVERY_SECONDS)
