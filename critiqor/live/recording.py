"""The runs of a live source that converts another program's output, from opening them to finalizing them."""

import shutil
from collections.abc import Iterable
from contextlib import suppress

import anyio

from critiqor.diagnosis import Diagnosis, Source
from critiqor.errors import CritiqorError
from critiqor.events import Event, StateTransition
from critiqor.importing.ending import drop_ending
from critiqor.live.backlog import Backlog
from critiqor.live.run import LiveRun
from critiqor.live.supervisor import Supervisor
from critiqor.masking import protect
from critiqor.reading.omissions import Omissions
from critiqor.runs.finalize import finalize, new_engine
from critiqor.runs.ledger import Ledger, mark_of
from critiqor.runs.normalizer import event_line

RETRY_SECONDS = 0.25


class Recording:
    """Use it on the event loop."""

    def __init__(self, supervisor: Supervisor, source: Source, key: str | None = None) -> None:
        """With a `key`, it goes on with the run that was recorded under it before, even a finalized one."""
        self._supervisor = supervisor
        self.folder = supervisor.store.create(source, key=key)
        with self.folder.exclusive():  # also waits for an import that is adding to it
            if self.folder.sealed:
                self.folder.unseal()
                drop_ending(self.folder.events_path)
        self.folder.unclosed_path.touch(mode=0o600)
        self.run: LiveRun = supervisor.record(self.folder)
        self.run.pace.wake()
        self._unreadable = self.run.info.unreadable_source_lines
        self._is_empty = not self.folder.events_path.stat().st_size
        self._ledger = Ledger(supervisor.store.root)
        self._backlog = Backlog(self.folder.events_path)
        self._is_retrying = False
        self._holder = ""
        self.omissions = Omissions()
        """Of the log that was read last: what to tell the user beside the count."""

    @property
    def unreadable(self) -> int:
        """How many of the source's records were lost to damage."""
        return self._unreadable

    @unreadable.setter
    def unreadable(self, count: int) -> None:
        if more := count - self._unreadable:
            self._unreadable = count
            self.run.engine.note_unreadable(more)
            self.run.touch()
            with suppress(CritiqorError, OSError):  # `close` tries again
                self._store_unreadable()

    def _store_unreadable(self) -> None:
        with self.folder.exclusive():
            info = self.folder.info()
            self.folder.write_info(info.model_copy(update={"unreadable_source_lines": self.unreadable}))

    def identify(self, source: Source, key: str | None = None) -> None:
        """A run opens before its first record, which is what shows where it comes from."""
        if self._is_empty:
            with self.folder.exclusive():
                self._supervisor.store.amend(self.folder, key, source=source)
            self.run.info = self.folder.info()
            self.run.engine = new_engine(self.run.info, self._supervisor.settings)
            self.run.touch()

    def add(self, events: Iterable[Event]) -> None:
        self.add_masked(map(protect, events))

    def add_masked(self, events: Iterable[Event]) -> None:
        """Leaves out history that a run holds already. What a full disk refuses is written later."""
        marked = [(event, mark_of(event)) for event in events]
        held: dict[int, str] = {}
        with suppress(CritiqorError, OSError):  # better twice than not at all
            held = self._ledger.holders([mark for _, mark in marked], live=True)
        self._holder = next(iter(held.values()), self._holder)
        for event, mark in marked:
            if mark not in held:
                self._is_empty = False
                self._backlog.add(event_line(event), mark)
        if not (self._write() or self._is_retrying):
            self._is_retrying = True
            self._supervisor.tasks.start_soon(self._retry)

    def note_gap(self, reason: str) -> None:
        """Or what was recorded would pass for all of it."""
        if not self._is_empty:
            with suppress(OSError), self.folder.exclusive():
                self.folder.unseal()  # `critiqor finalize` may have taken it for whole meanwhile
            self.add([StateTransition(state="capture_gap", details={"reason": reason.rstrip(".")})])

    def _write(self) -> bool:
        """Whether all is on the disk."""
        if self._backlog:
            with suppress(CritiqorError, OSError):
                self._ledger.enter(self._backlog.write(), self.folder.id, live=True)
            self.run.pace.wake()
        return not self._backlog

    async def _retry(self) -> None:
        while not (self.run.ended.is_set() or self._write()):  # noqa: ASYNC110
            await anyio.sleep(RETRY_SECONDS)
        self._is_retrying = False

    def leave_open(self) -> None:
        """For a later process to go on with. Finalized before that, it ends here and has no gap."""
        if self._write():
            with suppress(OSError):
                self.folder.unclosed_path.unlink()

    async def close(self) -> Diagnosis | None:
        """None for a run that never got an event, which is removed, and for one that the disk cannot take."""
        is_whole = self._write()
        await self._supervisor.release(self.run)
        if self._is_empty:
            shutil.rmtree(self.folder.path, ignore_errors=True)
            if self._holder:
                self.run.problem = f"Nothing new was recorded: {self._holder} holds this session already."
            return None
        try:
            if is_whole:
                self.folder.unclosed_path.unlink(missing_ok=True)
            self._store_unreadable()
            return finalize(self.folder, self._supervisor.settings)
        except OSError as error:
            self.run.problem = (
                f"{self.folder.id} could not be finalized: {error.strerror}. "
                f"Make room, and run `critiqor finalize {self.folder.id}`."
            )
            return None
