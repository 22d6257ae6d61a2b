"""What `monitor file`, `monitor otlp` and the monitors of followed agents share."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import anyio
from anyio.abc import TaskStatus

from critiqor.analysis.board import FindingUpdate
from critiqor.cli.guarding import say_protection, settings_for
from critiqor.cli.outcome import say_outcome
from critiqor.cli.terminal import say, stop_signals, warn
from critiqor.diagnosis import Source
from critiqor.errors import sole_error
from critiqor.events import Event
from critiqor.live.following.session import Runs
from critiqor.live.guard import Guard
from critiqor.live.recording import Recording
from critiqor.live.run import LiveRun
from critiqor.live.supervisor import Supervisor, supervise
from critiqor.live.watchers import add_watchers, guarding
from critiqor.runs.store import RunStore
from critiqor.wording import excerpt

SEAL_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Monitor:
    """The options that the commands have in common."""

    live: bool
    budget: tuple[str, ...]
    runs_dir: Path
    config_path: Path | None
    port: int
    no_browser: bool
    guard: bool | None = None
    dry_run: bool = False
    can_guard: bool = False

    def run(
        self, source: Source, listen: Callable[["Watch"], Awaitable[int | None]], key: str | None = None
    ) -> int:
        """Finalizes the runs when `listen` returns, and gives its exit code. `key` resumes a run."""
        return anyio.run(self._run, source, listen, key) or 0

    async def _run(
        self, source: Source, listen: Callable[["Watch"], Awaitable[int | None]], key: str | None
    ) -> int | None:
        settings = settings_for(self.config_path, self.budget, self.guard, self.dry_run)
        say_protection(settings, can_guard=self.can_guard)
        async with (
            supervise(RunStore(self.runs_dir), settings, self.config_path) as supervisor,
            AsyncExitStack() as services,
        ):
            guard = None
            if self.can_guard and settings.guard.mode != "off":
                guard = await services.enter_async_context(guarding(supervisor))
            else:
                add_watchers(supervisor)
            watch = Watch(supervisor, source, guard, key)
            try:
                if self.live:
                    from critiqor.cli.pages import showing_page

                    shown = showing_page(
                        supervisor, watch.first.folder.id, port=self.port, no_browser=self.no_browser
                    )
                    await services.enter_async_context(shown)
                with watch.admitting_errors():
                    return await listen(watch)
            finally:
                with anyio.CancelScope(shield=True):
                    await watch.close()


class Watch:
    def __init__(self, supervisor: Supervisor, source: Source, guard: Guard | None, key: str | None) -> None:
        self.guard = guard
        self._supervisor = supervisor
        self._source = source
        self.first = Recording(supervisor, source, key)
        """Opened at once, so that the page has a run to show."""
        self.latest = self.first
        self._recordings = [self.first]
        self._is_first_taken = False
        self._has_saved = self._has_failed = False
        self._announced: dict[tuple[str, str], str] = {}
        self.stopped = anyio.Event()

    def next_recording(self) -> Recording:
        if self._is_first_taken:
            self.latest = Recording(self._supervisor, self._source)
            self._recordings.append(self.latest)
        self._is_first_taken = True
        return self.latest

    @property
    def runs(self) -> Runs:
        return Runs(self._supervisor.store, self._recording_for, self.end)

    def _recording_for(self, source: Source, key: str) -> Recording:
        if self._is_first_taken or self._supervisor.store.find(key):
            self._recordings.append(Recording(self._supervisor, source, key))
            return self._recordings[-1]
        self.next_recording().identify(source, key)
        return self.first

    def should_stop(self) -> bool:
        return self.stopped.is_set()

    async def until_stopped_or_sealed(self) -> None:
        """`critiqor finalize` in another terminal ends the monitor too, if it has no other run."""
        while not (self.should_stop() or (self.latest is self.first and self.first.folder.sealed)):
            with anyio.move_on_after(SEAL_POLL_SECONDS):
                await self.stopped.wait()

    async def in_foreground(self, doing: str) -> None:
        """Prints findings as they appear, and stops on Ctrl-C, SIGTERM or a closed terminal."""
        self._supervisor.listeners.append(self._announce)
        await self._supervisor.tasks.start(self._stop_on_signal)
        say(f"{doing} Press Ctrl-C to stop.")

    async def _stop_on_signal(self, task_status: TaskStatus[None]) -> None:
        with anyio.open_signal_receiver(*stop_signals()) as signals:
            task_status.started()
            async for _ in signals:
                self.stopped.set()

    def _announce(self, run: LiveRun, events: Sequence[Event], updates: Sequence[FindingUpdate]) -> None:
        for update in updates:
            key, finding = (run.folder.id, update.entry.id), update.entry.finding
            if update.change == "withdrawn":
                if self._announced.pop(key, None):
                    say(f"{run.folder.id} recovered from: {finding.summary}")
            elif finding.severity not in ("low", self._announced.get(key)):
                self._announced[key] = finding.severity
                if not any(shown.id == key[1] and shown.silenced for shown in run.snapshot().findings):
                    say(f"{run.folder.id} {finding.severity}: {finding.summary}")

    @contextmanager
    def admitting_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            for recording in self._recordings:
                recording.note_gap(f"the monitor stopped on an error: {excerpt(str(sole_error(error)), 300)}")
            raise

    async def end(self, recording: Recording) -> None:
        """Finalizes one run."""
        self._recordings.remove(recording)
        if diagnosis := await recording.close():
            self._has_saved = True
            say_outcome(diagnosis)
        self._announced = {key: was for key, was in self._announced.items() if key[0] != recording.folder.id}
        if recording.run.problem:
            self._has_failed = True
            warn(recording.run.problem)
        for notice in replace(recording.omissions, unreadable=recording.unreadable).notices("record"):
            warn(notice)

    async def close(self) -> None:
        while self._recordings:
            await self.end(self._recordings[0])
        if self._has_saved:
            say(f"Saved in {self._supervisor.store.root}. `critiqor dashboard` shows it.")
        elif not self._has_failed:
            warn("Nothing was recorded.")
