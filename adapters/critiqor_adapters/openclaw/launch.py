"""One launch of OpenClaw, recorded into a run of its own."""

import logging
import shutil
import sqlite3
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

import anyio
from anyio.abc import TaskStatus

from critiqor.errors import sole_error
from critiqor.events import Event, StateTransition
from critiqor.live.child import run_child
from critiqor.live.logs import logging_to
from critiqor.runs.store import RunStore
from critiqor_adapters.openclaw.overlay import launch_environment, overlay_for
from critiqor_adapters.openclaw.profile import Profile
from critiqor_adapters.openclaw.program import SOURCE, OpenClaw

log = logging.getLogger(__name__)


class Launch:
    def __init__(self, store: RunStore, profile: Profile) -> None:
        """Opens the run, unless the user's config would keep the plugin out."""
        overlay = overlay_for(profile)
        self.folder = store.create(SOURCE)
        self.attached = False
        """The plugin has reported from inside OpenClaw."""
        self.problem: str | None = None
        """Why the analysis ended early. The plugin records on regardless."""
        self.exit_code = 0
        self._heard_work = False
        self._profile = profile
        self._started = time.time()
        self._env = launch_environment(overlay, profile, self.folder.path)

    async def hand_over(
        self, program: OpenClaw, args: Sequence[str], analyse: Callable[[anyio.Event], Awaitable[None]]
    ) -> None:
        """Gives OpenClaw the terminal. `analyse` starts only then, and is told when OpenClaw has ended."""
        ended = anyio.Event()
        try:
            with logging_to(self.folder.log_path):
                async with anyio.create_task_group() as tasks:
                    await tasks.start(self._run, [str(program.path), *args], ended)
                    try:
                        await analyse(ended)
                    except Exception as error:
                        log.exception("The analysis failed")
                        self.problem = f"Live analysis of {self.folder.id} stopped: {error}"
        except BaseExceptionGroup as errors:
            raise sole_error(errors) from None
        finally:
            shutil.rmtree(Path(self._env["OPENCLAW_CONFIG_PATH"]).parent, ignore_errors=True)

    def hear(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, StateTransition):
                self.attached |= event.state == "attached"
            else:
                self._heard_work = True

    @property
    def missed_work(self) -> bool:
        """Whether OpenClaw stored a conversation meanwhile, and none of it reached us."""
        if self._heard_work or self.folder.sealed:
            return False
        databases = self._profile.state.glob("agents/*/agent/openclaw-agent.sqlite")
        return any(_has_messages_since(database, self._started) for database in databases)

    async def _run(
        self, command: Sequence[str], ended: anyio.Event, *, task_status: TaskStatus[None]
    ) -> None:
        self.exit_code = await run_child(command, self._env, task_status=task_status)
        end = StateTransition(state="run_end", time=time.time(), details={"exit_code": self.exit_code})
        if not self.folder.sealed:
            with suppress(OSError):  # a full disk must not change the exit code
                self.folder.append([end])
        ended.set()


def _has_messages_since(database: Path, moment: float) -> bool:
    query = "SELECT 1 FROM transcript_events WHERE created_at > ? AND seq > 1 LIMIT 1"
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True, timeout=1)) as connection:
            return connection.execute(query, (moment * 1000,)).fetchone() is not None
    except sqlite3.Error:
        return False
