"""Writes the passing of time into the evidence, so that a stall found live is found again on replay."""

import time
from contextlib import suppress

import anyio

from critiqor.events import Event, StateTransition
from critiqor.live.run import LiveRun

FIRST_TICK_SECONDS = 30.0
LONGEST_GAP_SECONDS = 3600.0


async def append_ticks(run: LiveRun) -> None:
    """The longer the silence, the further apart the ticks: an idle day adds a few dozen lines."""
    await run.caught_up.wait()
    gap = FIRST_TICK_SECONDS
    while True:
        seq = run.seq
        await anyio.sleep(max(0.0, run.last_event_at + gap - time.monotonic()))
        latest = run.recent[-1][0] if run.recent else None
        if run.seq != seq and not _is_tick(latest):
            gap = FIRST_TICK_SECONDS
            continue
        run.last_event_at = time.monotonic()
        if latest and not run.folder.sealed:
            with suppress(OSError):  # a full disk loses a tick, not the live view
                run.folder.append([StateTransition(state="tick", time=time.time(), session=latest.session)])
            gap = min(gap * 1.5, LONGEST_GAP_SECONDS)
            with anyio.move_on_after(gap):
                await _next_activity(run)
                gap = FIRST_TICK_SECONDS


async def _next_activity(run: LiveRun) -> None:
    while True:
        await run.changed_since(run.version)
        if not _is_tick(run.recent[-1][0]):
            return


def _is_tick(event: Event | None) -> bool:
    return isinstance(event, StateTransition) and event.state == "tick"
