"""Alerts on their way. They wait on disk, so a restart neither loses one nor sends it again."""

import hashlib
import logging
import os
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from threading import Thread

import anyio
from filelock import FileLock, Timeout

from critiqor.alerts.destinations import Destination, Rejected, Undelivered
from critiqor.alerts.message import ALERT_FORMAT_VERSION, Alert
from critiqor.errors import CritiqorError
from critiqor.files import write_atomically
from critiqor.runs.folder import read_stored

FIRST_RETRY_SECONDS = 1.0
LONGEST_RETRY_SECONDS = 300.0
LONGEST_ASKED_SECONDS = 3600.0
GIVE_UP_SECONDS = 86_400
GRACE_SECONDS = 3.0

log = logging.getLogger(__name__)


class Outbox:
    """`.alerts/raised/` has a mark for all that was ever raised; `.alerts/<destination>/`, what is unsent."""

    def __init__(self, runs_root: Path, destinations: Sequence[Destination]) -> None:
        self._root = runs_root / ".alerts"
        self._destinations = destinations
        self._wake = {destination.key: anyio.Event() for destination in destinations}
        self._failing: set[str] = set()

    def is_raised(self, subject: str) -> bool:
        return self._path("raised", subject).exists()

    def post(self, alert: Alert, subjects: Sequence[str] = ()) -> None:
        """Queues the alert unless it, or one of its subjects, has been raised before."""
        subjects = [alert.id, *subjects]
        self._root.mkdir(parents=True, exist_ok=True, mode=0o700)
        if not any(map(self.is_raised, subjects)):
            for destination in self._destinations:
                (self._root / destination.key).mkdir(exist_ok=True)
                path, now = self._path(destination.key, alert.id), time.time_ns()
                write_atomically(path, alert.model_dump_json(), durable=False)
                os.utime(path, ns=(now, now))  # it orders the queue, and the file system's own is coarse
                self._wake[destination.key].set()
        (self._root / "raised").mkdir(exist_ok=True)
        for subject in subjects:
            self._path("raised", subject).touch()

    async def deliver(self, destination: Destination) -> None:
        """Runs for ever. Each destination has its own task, so a dead one delays no other."""
        pause = FIRST_RETRY_SECONDS
        while True:
            wake = self._wake[destination.key] = anyio.Event()
            try:
                await self._send_waiting(destination)
            except (Undelivered, OSError, Timeout) as error:
                asked = error.wait if isinstance(error, Undelivered) else None
                wait = max(pause, min(asked or 0, LONGEST_ASKED_SECONDS))
                log.warning("An alert to %s is retried in %.0f s: %s", destination.name, wait, error)
                self._failing.add(destination.key)
                with anyio.move_on_after(wait):
                    await (wake.wait() if isinstance(error, Rejected) else anyio.sleep_forever())
                    self._failing.discard(destination.key)  # a new alert does not wait behind a rejected one
                pause = min(2 * pause, LONGEST_RETRY_SECONDS)
            else:
                self._failing.discard(destination.key)
                pause = FIRST_RETRY_SECONDS
                await wake.wait()

    async def drain(self) -> None:
        """Gives working destinations a moment. What is left goes out when Critiqor next runs."""
        with anyio.move_on_after(GRACE_SECONDS):
            while any(self._waiting(d) for d in self._destinations if d.key not in self._failing):  # noqa: ASYNC110
                await anyio.sleep(0.02)

    async def _send_waiting(self, destination: Destination) -> None:
        if not self._waiting(destination):
            return
        rejection = None
        with FileLock(self._root / f"{destination.key}.lock", timeout=0):  # monitors can share the folder
            for path in self._waiting(destination):
                try:
                    if time.time() - path.stat().st_mtime > GIVE_UP_SECONDS:
                        raise CritiqorError(f"An alert to {destination.name} was undeliverable for a day.")
                    await _send(destination, read_stored(path, Alert, ALERT_FORMAT_VERSION, "It is dropped."))
                except CritiqorError as error:
                    log.error("%s", error)
                except Rejected as error:  # it is retried, and does not hold up those behind it
                    rejection = error
                    continue
                path.unlink()
        if rejection:
            raise rejection

    def _waiting(self, destination: Destination) -> list[Path]:
        queued = []
        for path in (self._root / destination.key).glob("[!.]*"):
            with suppress(FileNotFoundError):  # another monitor has just sent it
                queued.append((path.stat().st_mtime_ns, path))
        return [path for _, path in sorted(queued)]

    def _path(self, folder: str, subject: str) -> Path:
        return self._root / folder / hashlib.sha256(subject.encode("utf-8", "replace")).hexdigest()[:24]


async def _send(destination: Destination, alert: Alert) -> None:
    """On a daemon thread, because a worker thread stuck on a dead endpoint would delay our exit."""
    outcome: Future[None] = Future()

    def send() -> None:
        try:
            destination.send(alert)
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error if isinstance(error, Undelivered) else Undelivered(error))

    Thread(target=send, daemon=True).start()
    while not outcome.done():  # noqa: ASYNC110
        await anyio.sleep(0.02)
    outcome.result()
