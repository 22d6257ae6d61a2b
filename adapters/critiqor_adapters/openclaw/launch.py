"""One launch of OpenClaw, recorded into a run of its own."""

import shutil
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

import anyio

from critiqor.analysis.board import FindingUpdate
from critiqor.events import Event, StateTransition
from critiqor.live.child import run_child
from critiqor.live.controls import record_with_controls
from critiqor.live.logs import logging_to
from critiqor.live.run import LiveRun
from critiqor.live.supervisor import Supervisor
from critiqor_adapters.openclaw.overlay import launch_environment, overlay_for
from critiqor_adapters.openclaw.profile import Profile
from critiqor_adapters.openclaw.program import SOURCE, OpenClaw


class Launch:
    def __init__(self, supervisor: Supervisor, profile: Profile) -> None:
        """Opens the run, unless the user's config would keep the plugin out."""
        overlay = overlay_for(profile)
        self.folder = supervisor.store.create(SOURCE)
        self.attached = False
        """The plugin has reported from inside OpenClaw."""
        self._heard_work = False
        self._supervisor = supervisor
        self._profile = profile
        self._started = time.time()
        self._env = launch_environment(overlay, profile, self.folder.path)
        self._on_attached: Callable[[], None] = lambda: None
        supervisor.listeners.append(self._listen)
        self.run = record_with_controls(supervisor, self.folder)

    async def hand_over(self, program: OpenClaw, args: Sequence[str], on_attached: Callable[[], None]) -> int:
        """Gives OpenClaw the terminal, and returns its exit code once all that it wrote has been read."""
        self._on_attached = on_attached
        with logging_to(self.folder.log_path):
            exit_code = await run_child([str(program.path), *args], self._env)
            shutil.rmtree(Path(self._env["OPENCLAW_CONFIG_PATH"]).parent, ignore_errors=True)
            if not self.folder.sealed:
                with suppress(OSError):  # a full disk must not change the exit code
                    end = StateTransition(state="run_end", time=time.time(), details={"exit_code": exit_code})
                    self.folder.append([end])
            with anyio.CancelScope(shield=True):
                await self._supervisor.release(self.run)
        return exit_code

    @property
    def missed_work(self) -> bool:
        """Whether OpenClaw stored a conversation meanwhile, and none of it reached us."""
        if self._heard_work or self.folder.sealed:
            return False
        databases = self._profile.state.glob("agents/*/agent/openclaw-agent.sqlite")
        return any(_has_messages_since(database, self._started) for database in databases)

    async def discard(self) -> None:
        """For a launch that never happened."""
        await self._supervisor.release(self.run)
        shutil.rmtree(self.folder.path, ignore_errors=True)

    def _listen(self, run: LiveRun, events: Sequence[Event], updates: Sequence[FindingUpdate], /) -> None:
        for event in events:
            if not isinstance(event, StateTransition):
                self._heard_work = True
            elif event.state == "attached" and not self.attached:
                self.attached = True
                self._on_attached()


def _has_messages_since(database: Path, moment: float) -> bool:
    query = "SELECT 1 FROM transcript_events WHERE created_at > ? AND seq > 1 LIMIT 1"
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True, timeout=1)) as connection:
            return connection.execute(query, (moment * 1000,)).fetchone() is not None
    except sqlite3.Error:
        return False
