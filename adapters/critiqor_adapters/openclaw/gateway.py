"""Following a Gateway: a relay for each session that its plugin has spooled."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import anyio
from filelock import FileLock, Timeout

from critiqor.diagnosis import Diagnosis
from critiqor.errors import CritiqorError
from critiqor.events import Event
from critiqor.live.supervisor import Supervisor, supervise
from critiqor.runs.folder import RunFolder
from critiqor.runs.store import RunStore
from critiqor_adapters.openclaw.revisions import ask_for_revisions
from critiqor_adapters.openclaw.spool import GAP, TAKEN, Relay, admit_gap

SCAN_SECONDS = 0.1
RETRY_SECONDS = 10
OLD_SESSIONS_AT_ONCE = 4

log = logging.getLogger(__name__)


def spooled_files(spool: Path) -> list[Path]:
    return [path for path in spool.glob("*") if path.suffix in (".jsonl", TAKEN, GAP)]


def runs_folder_of(spooled: Path) -> Path | None:
    """Where an earlier reader left this session's run open."""
    link = spooled.with_suffix(".control")
    return link.resolve().parent.parent if link.exists() else None


@contextmanager
def sole_reader(spool: Path) -> Iterator[None]:
    """Two readers would each take files from the other."""
    for folder in (spool.parent, spool):
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    try:
        held = FileLock(spool / ".lock", mode=0o600).acquire(timeout=1)
    except Timeout:
        raise CritiqorError(
            "`critiqor watch` or the service is already following this OpenClaw. Stop it first."
        ) from None
    with held:
        yield


def is_watched(spool: Path) -> bool:
    try:
        with FileLock(spool / ".lock").acquire(blocking=False) if spool.is_dir() else nullcontext():
            return False
    except Timeout:
        return True


@dataclass
class GatewayFollower:
    supervisor: Supervisor
    spool: Path
    idle_seconds: float = 900
    on_opened: Callable[[RunFolder, Event], None] = lambda folder, first: None
    on_finalized: Callable[[Diagnosis], None] = lambda diagnosis: None
    _backlog: anyio.Semaphore = field(
        default_factory=lambda: anyio.Semaphore(OLD_SESSIONS_AT_ONCE), init=False
    )
    _relayed: set[str] = field(default_factory=set, init=False)

    async def follow(self) -> None:
        """Until it is cancelled, which leaves open runs for the next follower to take up."""
        ask_for_revisions(self.spool.parent, self.supervisor.settings.guard)
        async with anyio.create_task_group() as relays:
            while True:
                for path in spooled_files(self.spool):
                    if path.suffix == GAP:
                        admit_gap(path)
                    elif (session := path.name.partition(".")[0]) not in self._relayed:
                        self._relayed.add(session)
                        relays.start_soon(self._keep_relaying, path, session)
                await anyio.sleep(SCAN_SECONDS)

    async def drain(self) -> None:
        """Turns all that is spooled into finalized runs."""
        for mark in list(self.spool.glob(f"*{GAP}")):
            admit_gap(mark)
        sessions = (path for path in spooled_files(self.spool) if path.suffix != GAP)
        for path in sorted(sessions, key=lambda path: path.stat().st_mtime):
            await self._relay(path, wait=False)

    async def _keep_relaying(self, path: Path, session: str) -> None:
        try:
            is_old = time.time() - path.stat().st_mtime > self.idle_seconds  # noqa: ASYNC240
            async with self._backlog if is_old else nullcontext():
                await self._relay(path, wait=True)
        except (OSError, CritiqorError) as error:  # the file stays, and the other sessions go on
            log.error("Cannot follow %s for now: %s", path, error)
            await anyio.sleep(RETRY_SECONDS)
        finally:
            self._relayed.discard(session)

    async def _relay(self, path: Path, *, wait: bool) -> None:
        async with AsyncExitStack() as held:
            supervisor, earlier = self.supervisor, runs_folder_of(path)
            if earlier and earlier != supervisor.store.root.resolve():
                log.warning("A run left open in %s is finalized there. Its session goes on here.", earlier)
                supervisor = await held.enter_async_context(supervise(RunStore(earlier), supervisor.settings))
                wait = False
            relay = Relay(path, supervisor, self.idle_seconds, self.on_opened, self.on_finalized)
            await relay.relay(wait=wait)
