"""Following Claude Code's transcripts as it writes them. Each session that is at work becomes a run."""

import logging
from collections.abc import Callable
from pathlib import Path

import anyio

from critiqor.diagnosis import Source
from critiqor.errors import CritiqorError
from critiqor.live.growing_log import follow_log, size_of
from critiqor.live.recording import Recording
from critiqor.live.tail import FileChanged
from critiqor_adapters.claude_code import files
from critiqor_adapters.claude_code.importer import ClaudeCode

SOURCE = Source(format="claude-code", framework=ClaudeCode.framework)
SCAN_SECONDS = 0.25

log = logging.getLogger(__name__)


class Watcher:
    """What the transcripts held when it was made is history, and is left to `critiqor diagnose`."""

    def __init__(self, directory: Path | None) -> None:
        """Watches the sessions of one working directory, or of all."""
        self._projects = files.projects_folder()
        self._directory = directory
        transcripts = (path for main in self._sessions() for path in (main, *files.sub_agent_files(main)))
        self._history = {path: size_of(path) for path in transcripts}
        self._followed: set[Path] = set()

    async def watch(self, new_recording: Callable[[], Recording], should_stop: Callable[[], bool]) -> None:
        recordings: dict[Path, Recording] = {}
        async with anyio.create_task_group() as tasks:
            while True:
                stopping = should_stop()
                for session in self._sessions():
                    if session not in recordings and size_of(session) > self._history.get(session, 0):
                        recordings[session] = new_recording()
                        recordings[session].identify(SOURCE.model_copy(update={"path": str(session)}))
                for session, recording in recordings.items():
                    for path in (session, *files.sub_agent_files(session)):
                        if path not in self._followed and size_of(path) > self._history.get(path, 0):
                            self._followed.add(path)
                            tasks.start_soon(self._follow, path, recording, should_stop)
                if stopping:
                    return
                await anyio.sleep(SCAN_SECONDS)

    def _sessions(self) -> list[Path]:
        projects = files.projects_of(self._directory) if self._directory else self._projects.glob("*")
        return [session for project in projects for session in files.sessions_in(project)]

    async def _follow(self, path: Path, recording: Recording, should_stop: Callable[[], bool]) -> None:
        try:
            await follow_log(path, ClaudeCode(), recording, should_stop, self._history.get(path, 0))
        except (FileChanged, CritiqorError, OSError) as error:  # the agent and the other sessions go on
            log.error("Stopped following %s: %s", path, error)
            recording.run.problem = f"{path.name} was not followed to its end: {error}"
