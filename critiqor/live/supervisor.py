"""The supervisor: for each run it follows, tail → normalizer → engine, joined by bounded queues."""

import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Protocol

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream, TaskGroup

from critiqor.analysis.board import FindingUpdate
from critiqor.errors import CritiqorError, sole_error
from critiqor.events import Event, StateTransition
from critiqor.live.run import LiveRun
from critiqor.live.settings_watch import SettingsWatch
from critiqor.live.tail import FileChanged, tail
from critiqor.live.ticks import append_ticks
from critiqor.runs.folder import RunFolder
from critiqor.runs.normalizer import Normalizer
from critiqor.runs.store import RunStore
from critiqor.settings import Settings

QUEUED_CHUNKS = 4
SETTINGS_POLL_SECONDS = 2

log = logging.getLogger(__name__)

Batch = tuple[list[tuple[Event, bytes]], int] | None
"""Events with their lines and the count of unreadable ones; None when the tail has caught up."""


class Listener(Protocol):
    """Told of each batch of a run that this process records, from its first event on. It must not block.

    When the evidence that was already there has been read, it is called once with no events.
    """

    def __call__(
        self, run: LiveRun, events: Sequence[Event], updates: Sequence[FindingUpdate], /
    ) -> None: ...


class Supervisor:
    def __init__(
        self, store: RunStore, settings: Settings, settings_path: Path | None, tasks: TaskGroup
    ) -> None:
        self.store = store
        self.settings = settings
        self.settings_watch = SettingsWatch(settings_path)
        self.tasks = tasks
        """For background work, which is cancelled when the supervisor ends."""
        self.runs: dict[str, LiveRun] = {}
        self.listeners: list[Listener] = []
        self.before_exit: list[Callable[[], Awaitable[None]]] = []
        tasks.start_soon(self._watch_settings)

    def record(self, folder: RunFolder) -> LiveRun:
        """Follows a run that this process is responsible for: it is marked live, timed and listened to."""
        if viewed := self.runs.get(folder.id):
            viewed.stopping = True
        with ExitStack() as held:
            held.enter_context(folder.recording())
            run = LiveRun(folder, self.settings)
            return self._start(run, held.pop_all())

    def view(self, folder: RunFolder) -> LiveRun:
        """Follows any unsealed run without writing to it."""
        return self.runs.get(folder.id) or self._start(LiveRun(folder, self.settings), None)

    async def release(self, run: LiveRun) -> None:
        """Reads what is left of the run's evidence and stops following it."""
        run.stopping = True
        run.pace.wake()
        await run.ended.wait()

    def take_up_edits(self) -> None:
        """Silence rules take effect at once. So do prices, but in a run recorded here only at its end."""
        if not (stored := self.settings_watch.edited()):
            return
        repriced = stored.prices != self.settings.prices
        # Only these: the rest may have been set on the command line, such as a budget or the guard.
        edits = {"silence": stored.silence, "prices": stored.prices}
        self.settings = self.settings.model_copy(update=edits).read_from(self.settings_watch.file)
        for run in list(self.runs.values()):
            run.engine.settings = self.settings
            run.touch()
            if repriced and not run.recorded_here:
                run.stopping = True
                del self.runs[run.folder.id]  # the next look at it starts afresh

    async def _watch_settings(self) -> None:
        while True:
            await anyio.sleep(SETTINGS_POLL_SECONDS)
            self.take_up_edits()

    def _start(self, run: LiveRun, recording: ExitStack | None) -> LiveRun:
        run.recorded_here = recording is not None
        self.runs[run.folder.id] = run
        self.tasks.start_soon(self._follow, run, recording)
        return run

    async def _follow(self, run: LiveRun, recording: ExitStack | None) -> None:
        chunks_in, chunks_out = anyio.create_memory_object_stream[bytes](QUEUED_CHUNKS)
        batches_in, batches_out = anyio.create_memory_object_stream[Batch](QUEUED_CHUNKS)
        try:
            with recording or ExitStack(), chunks_out, batches_out:
                async with anyio.create_task_group() as stages:
                    stages.start_soon(_read, run, chunks_in)
                    stages.start_soon(_normalize, chunks_out, batches_in)
                    if recording:
                        stages.start_soon(append_ticks, run)
                    await _analyse(run, batches_out, self.listeners if recording else [])
                    stages.cancel_scope.cancel()
        except Exception as errors:  # whatever happens here, the agent and the other runs go on
            error = sole_error(errors)
            run.problem = (
                f"Live analysis of {run.folder.id} stopped: {error}. Finalize it to diagnose what is left."
            )
            log.error(run.problem, exc_info=None if isinstance(error, FileChanged | CritiqorError) else error)
        finally:
            if self.runs.get(run.folder.id) is run:
                del self.runs[run.folder.id]
            run.pace.end()
            run.caught_up.set()
            run.ended.set()
            run.touch()


async def _read(run: LiveRun, chunks: ObjectSendStream[bytes]) -> None:
    folder, recording = run.folder, run.recorded_here
    async with chunks:
        try:
            async for chunk in tail(
                folder.events_path, lambda: run.stopping or folder.sealed, restore=recording, pace=run.pace
            ):
                run.backlog += 1
                await chunks.send(chunk)
        except FileChanged as change:
            if recording:  # or what is left of the evidence would pass for all of it
                gap = StateTransition(state="capture_gap", time=time.time(), details={"reason": str(change)})
                folder.append([gap])
            raise


async def _normalize(chunks: ObjectReceiveStream[bytes], batches: ObjectSendStream[Batch]) -> None:
    normalizer = Normalizer()

    def batch(read: Callable[[], list[tuple[Event, bytes]]]) -> Batch:
        before = normalizer.unreadable
        return read(), normalizer.unreadable - before

    async with batches:
        async for chunk in chunks:
            await batches.send(batch(lambda: normalizer.feed(chunk)) if chunk else None)  # noqa: B023
        await batches.send(batch(normalizer.close))


async def _analyse(run: LiveRun, batches: ObjectReceiveStream[Batch], listeners: list[Listener]) -> None:
    async for batch in batches:
        run.backlog -= 1
        if batch is None and not run.caught_up.is_set():
            run.caught_up.set()
            _tell(listeners, run, [], [])
        elif batch and any(batch):
            updates = run.take(*batch)
            _tell(listeners, run, [event for event, _ in batch[0]], updates)


def _tell(listeners: list[Listener], run: LiveRun, events: list[Event], updates: list[FindingUpdate]) -> None:
    for listener in listeners:
        try:
            listener(run, events, updates)
        except Exception:
            log.exception("A listener failed on %s", run.folder.id)


@asynccontextmanager
async def supervise(
    store: RunStore, settings: Settings, settings_path: Path | None = None
) -> AsyncIterator[Supervisor]:
    """On leaving, each run's remaining evidence is read before its stages end."""
    try:
        async with anyio.create_task_group() as tasks:
            supervisor = Supervisor(store, settings, settings_path, tasks)
            yield supervisor
            for run in list(supervisor.runs.values()):
                await supervisor.release(run)
            for last_task in supervisor.before_exit:
                await last_task()
            tasks.cancel_scope.cancel()
    except BaseExceptionGroup as errors:
        raise sole_error(errors) from None
