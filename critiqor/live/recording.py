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
    def __init__(self, supervisor: Supervisor, source: Source) -> None:
        self._supervisor = supervisor
        self.run: LiveRun = supervisor.record(supervisor.store.create(source))
        self.folder = self.run.folder
        self.unreadable = 0
        self._is_empty = True

    def identify(self, source: Source) -> None:
        """A run opens before its first record, which is what shows where it comes from."""
        if self._is_empty:
            with self.folder.exclusive():
                self.run.info = self.folder.info().model_copy(update={"source": source})
                self.folder.write_info(self.run.info)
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
