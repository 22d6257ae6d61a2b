"""The runs of a live source that converts another program's output, from opening them to finalizing them."""

import shutil
from collections.abc import Iterable

from critiqor.diagnosis import Diagnosis, Source
from critiqor.events import Event
from critiqor.live.run import LiveRun
from critiqor.live.supervisor import Supervisor
from critiqor.masking import protect
from critiqor.runs.finalize import finalize, new_engine


class Recording:
    def __init__(self, supervisor: Supervisor, source: Source, key: str | None = None) -> None:
        """With a `key`, it goes on with the run that was recorded under it before, even a finalized one."""
        self._supervisor = supervisor
        self.folder = supervisor.store.create(source, key=key)
        if self.folder.sealed:
            with self.folder.exclusive():
                self.folder.unseal()
        self.run: LiveRun = supervisor.record(self.folder)
        self.unreadable = self.run.info.unreadable_source_lines
        self._is_empty = not self.folder.events_path.stat().st_size

    def identify(self, source: Source, key: str | None = None) -> None:
        """A run opens before its first record, which is what shows where it comes from."""
        if self._is_empty:
            with self.folder.exclusive():
                self._supervisor.store.amend(self.folder, key, source=source)
            self.run.info = self.folder.info()
            self.run.engine = new_engine(self.run.info, self._supervisor.settings)
            self.run.touch()

    def add(self, events: Iterable[Event]) -> None:
        """Can be called from any thread."""
        if safe := [protect(event) for event in events]:
            self._is_empty = False
            self.folder.append(safe)

    async def close(self) -> Diagnosis | None:
        """None for a run that never got an event, which is removed."""
        await self._supervisor.release(self.run)
        if self._is_empty:
            shutil.rmtree(self.folder.path, ignore_errors=True)
            return None
        with self.folder.exclusive():
            self.folder.write_info(
                self.folder.info().model_copy(update={"unreadable_source_lines": self.unreadable})
            )
        return finalize(self.folder, self._supervisor.settings)
