"""Sending the digest once a day."""

import logging
from collections.abc import Callable
from datetime import datetime, time, timedelta

import anyio

from critiqor.alerts.digest import due_digest
from critiqor.alerts.outbox import Outbox
from critiqor.runs.store import RunStore
from critiqor.settings import Settings

LOOK_SECONDS = 60
"""It goes by the clock on the wall: a long sleep would not count the time that a laptop is shut."""

log = logging.getLogger(__name__)


def last_period(at: time, now: datetime) -> tuple[float, float]:
    """The latest day that ended at this local time. It is 23 or 25 hours long when the clocks change."""
    end = datetime.combine(now.date() - timedelta(days=now.time() < at), at)
    return (end - timedelta(days=1)).timestamp(), end.timestamp()


async def send_digests(at: time, store: RunStore, settings: Callable[[], Settings], outbox: Outbox) -> None:
    """Runs for ever. The outbox knows a digest that was sent before a restart."""
    done = None
    while True:
        if (period := last_period(at, datetime.now())) != done:
            try:
                if alert := await anyio.to_thread.run_sync(due_digest, store, settings(), *period):
                    outbox.post(alert)
                done = period
            except Exception:  # the agents stay guarded, and the next look tries again
                log.exception("The digest could not be made")
        await anyio.sleep(LOOK_SECONDS)
