"""Writes a recording's events to a run folder from a thread, so that the agent never waits for the disk."""

import threading
import time
from collections import deque
from contextlib import ExitStack
from pathlib import Path

from critiqor.diagnosis import Diagnosis, Source
from critiqor.events import Event, StateTransition
from critiqor.masking import protect
from critiqor.runs.finalize import finalize
from critiqor.runs.store import RunStore
from critiqor.sdk.config import PathLike, settings_in
from critiqor.sdk.shield import log

FLUSH_SECONDS = 0.1
FIRST_TICK_SECONDS = 30.0
MOST_QUEUED = 200_000


class StoredRun:
    def __init__(self, runs_dir: Path) -> None:
        self.folder = RunStore(runs_dir.absolute()).create(Source())
        self._held = ExitStack()
        self._held.enter_context(self.folder.recording())
        self.folder.unclosed_path.touch(mode=0o600)
        self._queue: deque[Event] = deque()
        self._lost: str | None = None
        self._size = 0
        self._closing = threading.Event()
        self._writer = threading.Thread(target=self._write, name="critiqor-writer", daemon=True)
        self._writer.start()

    def add(self, event: Event) -> None:
        if len(self._queue) < MOST_QUEUED:
            self._queue.append(event)
        else:
            self._lost = "they came faster than they could be written"

    def close(self, source: Source, config: PathLike | None) -> Diagnosis:
        """`source` may name a framework that was not known when the run opened."""
        with self._held:
            self._closing.set()
            self._writer.join()
            with self.folder.exclusive():
                if not self._lost:
                    self.folder.unclosed_path.unlink(missing_ok=True)
                self.folder.write_info(self.folder.info().model_copy(update={"source": source}))
            return finalize(self.folder, settings_in(config))

    def _write(self) -> None:
        active_at, tick_after, session = time.monotonic(), FIRST_TICK_SECONDS, ""
        while True:
            closing = self._closing.wait(FLUSH_SECONDS)
            batch = [self._queue.popleft() for _ in range(len(self._queue))]
            if batch:
                active_at, tick_after, session = time.monotonic(), FIRST_TICK_SECONDS, batch[-1].session
            elif time.monotonic() - active_at > tick_after:  # time reaches the stall detectors as ticks
                tick_after = 2 * (time.monotonic() - active_at)
                batch = [StateTransition(state="tick", time=time.time(), session=session)]
            if (batch or closing) and self._size_on_disk() != self._size:
                self._lost = self._lost or "events.jsonl was overwritten"
            if batch or (closing and self._lost):
                self._append(batch)
            if closing:
                return

    def _append(self, batch: list[Event]) -> None:
        lost, self._lost = self._lost, None
        if lost:
            batch.append(StateTransition(state="capture_gap", time=time.time(), details={"reason": lost}))
        try:
            self.folder.append(map(protect, batch))
        except Exception as error:
            if not lost:
                log.warning("Critiqor cannot write to %s: %s", self.folder.events_path, error)
            self._lost = f"they could not be written: {error}"
        self._size = self._size_on_disk()

    def _size_on_disk(self) -> int:
        try:
            return self.folder.events_path.stat().st_size
        except OSError:
            return 0
