"""`control.json`: the orders that the observer inside the agent enforces. Any process can change them.

The observer only ever reads this file, and obeys it only while the recorder keeps it fresh. So the
agent runs on if we die.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import anyio
from filelock import FileLock

from critiqor.diagnosis import Part
from critiqor.errors import CritiqorError
from critiqor.events import StateTransition
from critiqor.files import write_atomically
from critiqor.fleet.spend import day_of
from critiqor.guard.loops import Order
from critiqor.live.run import LiveRun
from critiqor.live.supervisor import Supervisor
from critiqor.runs.folder import RunFolder, read_stored

CONTROL_FORMAT_VERSION = 1
RENEWAL_SECONDS = 2.0


class Controls(Part):
    schema_version: int = CONTROL_FORMAT_VERSION
    stopped: str | None = None
    """Why every turn of the run is ended, and no new one starts."""
    stopped_for_day: str | None = None
    """A stop for a day's budget ends with that day."""
    orders: tuple[Order, ...] = ()
    socket: str | None = None
    """Where the observer asks about a call or a finish, while the guard is on."""


def control_path(folder: RunFolder) -> Path:
    return folder.path / "control.json"


def control_state(folder: RunFolder) -> Literal["unavailable", "running", "stopped"]:
    """`unavailable` unless the run is being recorded through an observer that takes orders."""
    if not control_path(folder).exists() or folder.sealed or folder.status() != "live":
        return "unavailable"
    return "running" if stop_reason(folder) is None else "stopped"


def stop_reason(folder: RunFolder) -> str | None:
    return _read(folder).stopped


def stop_run(folder: RunFolder, reason: str, *, day: str | None = None) -> None:
    """Ends the turns in progress, and refuses new ones until the run is resumed."""
    _require_controls(folder)
    with changing_controls(folder) as controls:
        if controls.stopped is None:
            controls.stopped, controls.stopped_for_day = reason, day
            _record(folder, "guard_stopped", reason)


def resume_run(folder: RunFolder) -> None:
    """Lets the agent take turns again. A turn that was ended does not restart by itself."""
    _require_controls(folder)
    _resume(folder, "Resumed by the user.")


def record_with_controls(supervisor: Supervisor, folder: RunFolder) -> LiveRun:
    """Records a run whose observer takes orders."""
    run = supervisor.record(folder)
    take_orders(supervisor, run)
    return run


def take_orders(supervisor: Supervisor, run: LiveRun) -> None:
    """From here on the run can be stopped and resumed."""
    with changing_controls(run.folder) as controls:
        controls.orders, controls.socket = (
            (),
            None,
        )  # a stop outlasts a restart, but the guard gives its orders afresh
    _resume_on_a_new_day(run.folder)
    supervisor.tasks.start_soon(_keep_fresh, run)


@contextmanager
def changing_controls(folder: RunFolder) -> Iterator[Controls]:
    with FileLock(folder.path / ".controlling", mode=0o600):
        controls = _read(folder) if control_path(folder).exists() else Controls()
        yield controls
        _write(folder, controls)


async def _keep_fresh(run: LiveRun) -> None:
    while not run.ended.is_set():
        with suppress(OSError, CritiqorError):
            os.utime(control_path(run.folder))
            _resume_on_a_new_day(run.folder)
        with anyio.move_on_after(RENEWAL_SECONDS):
            await run.ended.wait()
    with suppress(OSError):
        os.utime(control_path(run.folder), (0, 0))


def _resume_on_a_new_day(folder: RunFolder) -> None:
    if _read(folder).stopped_for_day not in (None, day_of(time.time())):
        _resume(folder, "A new day has a new budget.")


def _resume(folder: RunFolder, reason: str) -> None:
    with changing_controls(folder) as controls:
        if controls.stopped is not None:
            controls.stopped = controls.stopped_for_day = None
            _record(folder, "guard_resumed", reason)


def _require_controls(folder: RunFolder) -> None:
    if control_state(folder) == "unavailable":
        raise CritiqorError(
            f"{folder.id} cannot be stopped or resumed: Critiqor must be recording it through the agent's "
            "hooks, as it does under `critiqor monitor NAME --guard` and after `critiqor setup`."
        )


def _read(folder: RunFolder) -> Controls:
    advice = "Delete it, and start the recording again."
    return read_stored(control_path(folder), Controls, CONTROL_FORMAT_VERSION, advice)


def _write(folder: RunFolder, controls: Controls) -> None:
    write_atomically(control_path(folder), controls.model_dump_json() + "\n", durable=False)


def _record(folder: RunFolder, state: str, reason: str) -> None:
    folder.append([StateTransition(state=state, time=time.time(), details={"reason": reason})])
