"""One launch of OpenClaw, recorded into a run of its own."""

import logging
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import cache, partial
from pathlib import Path
from subprocess import Popen

from critiqor.events import Event, StateTransition
from critiqor.live.child import exit_code, on_terminal
from critiqor.live.logs import logging_to
from critiqor.runs.store import RunStore
from critiqor_adapters.openclaw.home import Home
from critiqor_adapters.openclaw.overlay import launch_environment, overlay_for
from critiqor_adapters.openclaw.program import SOURCE, OpenClaw

log = logging.getLogger(__name__)


class Launch:
    def __init__(self, store: RunStore, profile: Home) -> None:
        """Opens the run, unless the user's config would keep the plugin out."""
        overlay = overlay_for(profile)
        self.folder = store.create(SOURCE)
        self.attached = False
        """The plugin has reported from inside OpenClaw."""
        self.problem: str | None = None
        """Why the analysis ended early. The plugin records on regardless."""
        self._heard_work = False
        self._profile = profile
        self._started = time.time()
        self._env = launch_environment(overlay, profile, self.folder.path)

    def hand_over(
        self, program: OpenClaw, args: Sequence[str], analyse: Callable[[Callable[[], int]], None]
    ) -> int:
        """Gives OpenClaw the terminal, and returns its exit code.

        `analyse` starts only once OpenClaw has, and is given a function that waits for its end.
        """
        command = [str(program.path), *args]
        try:
            with logging_to(self.folder.log_path), on_terminal(command, self._env) as child:
                wait = cache(partial(self._record_end, child))
                try:
                    analyse(wait)
                except Exception as error:
                    log.exception("The analysis failed")
                    self.problem = f"Live analysis of {self.folder.id} stopped: {error}."
                return wait()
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

    def _record_end(self, child: Popen[bytes]) -> int:
        code = exit_code(child)
        end = StateTransition(state="run_end", time=time.time(), details={"exit_code": code})
        if not self.folder.sealed:
            with suppress(OSError):  # a full disk must not change the exit code
                self.folder.append([end])
        return code


def _has_messages_since(database: Path, moment: float) -> bool:
    import sqlite3

    query = "SELECT 1 FROM transcript_events WHERE created_at > ? AND seq > 1 LIMIT 1"
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True, timeout=1)) as connection:
            return connection.execute(query, (moment * 1000,)).fetchone() is not None
    except sqlite3.Error:
        return False
