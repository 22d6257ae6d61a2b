"""Attaches what the settings ask of a live source: budgets, alerts, retention and the guard."""

import logging
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import anyio

from critiqor.alerts.destinations import destinations
from critiqor.alerts.outbox import Outbox
from critiqor.alerts.schedule import send_digests
from critiqor.fleet.pruning import prune
from critiqor.live.alerting import Alerter
from critiqor.live.budgets import BudgetKeeper
from critiqor.live.guard import Guard
from critiqor.live.hook_server import answering
from critiqor.live.peers import Peer, announced
from critiqor.live.supervisor import Supervisor

PRUNE_EVERY_SECONDS = 3600

log = logging.getLogger(__name__)


def add_watchers(
    supervisor: Supervisor, budgets: BudgetKeeper | None = None, *, resident: bool = False
) -> None:
    """Call it before recording a run. `budgets` is the guard's keeper, if there is a guard.

    Only a `resident` process, which outlasts the agents' launches, sends the digest.
    """
    settings = supervisor.settings
    supervisor.listeners.append(budgets or BudgetKeeper(supervisor, None))
    if targets := destinations(settings.alerts):
        outbox = Outbox(supervisor.store.root, targets)
        alerter = Alerter(supervisor, outbox, is_guarded=budgets is not None and settings.guard.mode != "off")
        supervisor.listeners.append(alerter)
        supervisor.before_exit += [alerter.conclude_all, outbox.drain]
        for target in targets:
            supervisor.tasks.start_soon(outbox.deliver, target)
        if resident and (at := settings.alerts.digest_at):
            supervisor.tasks.start_soon(
                send_digests, at, supervisor.store, lambda: supervisor.settings, outbox
            )
    if settings.retention.days or settings.retention.megabytes:
        supervisor.tasks.start_soon(_keep_pruning, supervisor)


@asynccontextmanager
async def guarding(
    supervisor: Supervisor, address: Path | None = None, *, resident: bool = False
) -> AsyncIterator[Guard]:
    """The guard and the watchers, for sources that take orders. Hooks are answered at `address`."""
    with tempfile.TemporaryDirectory(prefix="critiqor-") as private:
        guard = Guard(supervisor, address or Path(private, "hooks.sock"))
        supervisor.listeners.append(guard)
        add_watchers(supervisor, guard.budgets, resident=resident)
        async with answering(guard.address, guard.decide, guard.others_to_ask):
            with announced(supervisor.store, Peer(socket=guard.address.absolute())):
                yield guard


async def _keep_pruning(supervisor: Supervisor) -> None:
    while True:
        try:
            await anyio.to_thread.run_sync(prune, supervisor.store, supervisor.settings.retention)
        except OSError as error:
            log.error("Old runs could not be removed: %s", error)
        await anyio.sleep(PRUNE_EVERY_SECONDS)
