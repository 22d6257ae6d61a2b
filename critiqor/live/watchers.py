"""Attaches what the settings ask of every live source: budgets, alerts and retention."""

import logging

import anyio

from critiqor.alerts.destinations import destinations
from critiqor.alerts.outbox import Outbox
from critiqor.fleet.pruning import prune
from critiqor.live.alerting import Alerter
from critiqor.live.budgets import BudgetKeeper, Stop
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


async def _keep_pruning(supervisor: Supervisor) -> None:
    while True:
        try:
            await anyio.to_thread.run_sync(prune, supervisor.store, supervisor.settings.retention)
        except OSError as error:
            log.error("Old runs could not be removed: %s", error)
        await anyio.sleep(PRUNE_EVERY_SECONDS)
