"""A run that is being followed: its engine, and what has changed since any given moment."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from time import monotonic
from typing import Literal

import anyio
from anyio.lowlevel import checkpoint

from critiqor.analysis.board import FindingUpdate
from critiqor.diagnosis import Diagnosis
from critiqor.events import Event
from critiqor.live.pace import Pace
from critiqor.runs.finalize import new_engine
from critiqor.runs.folder import RunFolder
from critiqor.runs.watchdog import Watchdog
from critiqor.settings import Settings

RECENT_EVENTS = 2000
RECENT_BYTES = 8 * 2**20
REMEMBERED_WITHDRAWALS = 1000


@dataclass(frozen=True, slots=True)
class Revision:
    """The latest change to one finding. Numbers depend on the evidence alone, so they survive a restart."""

    number: int
    opened: int
    change: Literal["opened", "updated", "withdrawn"]


class LiveRun:
    """Readers keep their own place and are only woken, so a slow one holds up nobody."""

    def __init__(self, folder: RunFolder, settings: Settings) -> None:
        self.folder = folder
        self.info = folder.info()
        self.engine = new_engine(self.info, settings)
        self.recent: deque[tuple[Event, int]] = deque()
        """The latest events, each with its size in bytes. Older ones are read back from disk."""
        self.revisions: dict[str, Revision] = {}
        self.revision = 0
        self.last_opened = 0
        """The revision at which a finding last opened."""
        self.version = 0
        """Counts every change, of any kind."""
        self.last_event_at = monotonic()
        self.caught_up = anyio.Event()
        """Set once the evidence that was there at the start has been read."""
        self.ended = anyio.Event()
        self.recorded_here = False
        self.pace = Pace()
        """That of the reader of its evidence."""
        self.backlog = 0
        """How many chunks have been read and not yet analysed."""
        self.stopping = False
        self.problem: str | None = None
        """Why following ended early."""
        self._watchdog = Watchdog(self.engine)
        self._recent_bytes = 0
        self._withdrawn: deque[str] = deque()
        self._snapshot: Diagnosis | None = None
        self._changed = anyio.Event()

    @property
    def seq(self) -> int:
        return self.recent[-1][0].seq if self.recent else 0

    def take(self, batch: Sequence[tuple[Event, bytes]], unreadable: int) -> list[FindingUpdate]:
        updates = []
        with self._watchdog.watching():
            for event, line in batch:
                updates += self.engine.feed(event)
                self.recent.append((event, len(line)))
                self._recent_bytes += len(line)
        self._watchdog.weigh()
        while len(self.recent) > RECENT_EVENTS or (
            self._recent_bytes > RECENT_BYTES and len(self.recent) > 1
        ):
            self._recent_bytes -= self.recent.popleft()[1]
        self.engine.note_unreadable(unreadable)
        for update in updates:
            self._revise(update)
        self.last_event_at = monotonic()
        self.touch()
        return updates

    async def catch_up(self) -> None:
        """Returns once all the evidence that has been written so far has been analysed."""
        await self.pace.hurry()
        while self.backlog > 0 and not self.ended.is_set():
            await checkpoint()

    def finish(self) -> Diagnosis:
        """For a run whose agent has exited. Some faults show only then."""
        with self._watchdog.watching():
            self.engine.finish()
        self.touch()
        return self.snapshot()

    def snapshot(self) -> Diagnosis:
        if self._snapshot is None:
            self._snapshot = self.engine.snapshot()
        return self._snapshot

    def touch(self) -> None:
        """Wakes every reader."""
        self._snapshot = None
        self.version += 1
        self._changed.set()
        self._changed = anyio.Event()

    async def changed_since(self, version: int) -> None:
        if version == self.version:
            await self._changed.wait()

    def _revise(self, update: FindingUpdate) -> None:
        self.revision += 1
        finding_id = update.entry.id
        opened = self.revision if update.change == "opened" else self.revisions[finding_id].opened
        self.last_opened = max(self.last_opened, opened)
        self.revisions[finding_id] = Revision(self.revision, opened, update.change)
        if update.change == "withdrawn":
            self._withdrawn.append(finding_id)
            if len(self._withdrawn) > REMEMBERED_WITHDRAWALS:
                oldest = self._withdrawn.popleft()
                if oldest in self.revisions and self.revisions[oldest].change == "withdrawn":
                    del self.revisions[oldest]
