"""The follower: each session that an agent works on becomes a run, and stays that one run."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import monotonic

import anyio
from anyio.abc import TaskStatus

from critiqor.diagnosis import Source
from critiqor.errors import CritiqorError
from critiqor.importing.agents import Agent
from critiqor.importing.followed import KEY_PREFIX
from critiqor.live.following.feeds import Gain, LineFeed, StoreFeed, holds_lines
from critiqor.live.following.files import SessionFiles, looking
from critiqor.live.following.session import Runs, Session
from critiqor.live.peers import peers
from critiqor.live.recording import Recording
from critiqor.live.tail import FileChanged

BUSY_POLL_SECONDS = 0.1
IDLE_POLL_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 2
BUSY_FOR_SECONDS = 30

log = logging.getLogger(__name__)


class Follower:
    """What the sessions held when it was made is history, and is left to `critiqor diagnose`."""

    def __init__(
        self, agent: Agent, runs: Runs, *, directory: Path | None = None, idle_seconds: float | None = None
    ) -> None:
        """`directory` keeps to the work done there. A run is finalized after `idle_seconds` without work."""
        self.agent = agent
        self.problems: dict[Path, str] = {}
        """Why a file is not read to its end at present."""
        self._runs = runs
        self._directory = directory
        self._idle_seconds = idle_seconds
        self._files = SessionFiles(agent)
        self._feeds: dict[Path, LineFeed | StoreFeed] = {}
        self._owners: dict[Path, Session] = {}
        """The session that each log belongs to."""
        self._sessions: dict[str, Session] = {}
        self._busy_until = 0.0
        self._reading = anyio.Lock()

    async def follow(
        self,
        should_stop: Callable[[], bool],
        task_status: TaskStatus[None] = anyio.TASK_STATUS_IGNORED,
        *,
        finalize: bool = True,
    ) -> None:
        """Returns with every file read to its end. Cancelling leaves runs cut off, as a kill does."""
        async with self._reading:
            for path in self._files.stores():
                self._feeds[path] = StoreFeed(path, self.agent.importer, self._files.started, is_history=True)
            await self._read([*self._feeds, *self._left_open()])
        task_status.started()
        while not should_stop():
            before = monotonic()
            if (scan := before >= self._files.next_scan) or self._feeds or self._owners:
                await self.catch_up(scan=scan)
            # A store that is written without pause would otherwise be read without pause.
            busy_pause = min(max(BUSY_POLL_SECONDS, 5 * (monotonic() - before)), LONGEST_PAUSE_SECONDS)
            await self._end_idle()
            await anyio.sleep(busy_pause if monotonic() < self._busy_until else IDLE_POLL_SECONDS)
        await self.catch_up(scan=True)
        if finalize:
            await self._end(list(self._sessions))
        for session in self._sessions.values():
            if session.recording and not self._problems_of(session):
                session.recording.leave_open()

    async def catch_up(self, *, scan: bool = False) -> None:
        """Puts what is on disk into the runs' evidence. `scan` also looks for sessions that were at rest."""
        async with self._reading:
            watched = (path for path in self._feeds if path not in self.problems)
            await self._read(self._files.changed(watched))
            if scan:
                await self._read(
                    [*await looking(self.agent, self._files.scan), *self._files.changed(self.problems)]
                )
            for path, session in list(self._owners.items()):
                if str(path) == session.source.path and (scan or monotonic() < self._busy_until):
                    found = await looking(self.agent, partial(self._files.parts, path))
                    parts = (part for part in found if part not in self.problems)
                    await self._read(self._files.changed(parts), session)

    def recording_of(self, session_id: str) -> Recording | None:
        """By the agent's own id of a session or a sub-agent."""
        return next((s.recording for s in self._sessions.values() if session_id in s.members), None)

    def _left_open(self) -> list[Path]:
        """The logs of runs whose follower was killed."""
        paths = []
        for folder in self._runs.store.unfinalized():
            with suppress(CritiqorError):
                info = folder.info()
                if (info.key or "").startswith(f"{KEY_PREFIX}{self.agent.name}:") and info.source.path:
                    paths.append(Path(info.source.path))
        return [path for path in paths if path not in self._feeds]

    async def _read(self, paths: Iterable[Path], owner: Session | None = None) -> None:
        for path in paths:
            if owner:
                self._owners[path] = owner
            try:
                try:
                    await self._read_file(path)
                except FileChanged:
                    await self._drop(path)
                    await self._read_file(path)
                self.problems.pop(path, None)
            except (CritiqorError, OSError, FileChanged) as error:  # the agent and the other sessions go on
                await self._drop(path)
                if not isinstance(error, FileNotFoundError):
                    self._put_off(path, error)

    async def _read_file(self, path: Path) -> None:
        if path not in self._feeds:
            is_elsewhere = self._directory and not await self._worked_in(path, self._directory)
            if is_elsewhere and path not in self._owners:
                return
            self._feeds[path] = (
                LineFeed(path, self.agent.importer, self._files.history_bytes(path))
                if holds_lines(path)
                else StoreFeed(path, self.agent.importer, self._files.started, is_history=False)
            )
        reading = self._feeds[path].read()
        while (gains := await anyio.to_thread.run_sync(next, reading, None)) is not None:
            await self._take(path, gains)
        self._busy_until = monotonic() + BUSY_FOR_SECONDS

    async def _take(self, path: Path, gains: list[Gain]) -> None:
        for gain in gains:
            session = self._owners.get(path) or self._sessions.get(gain.session)
            if not session:
                source = Source(
                    path=str(path), format=self.agent.name, framework=self.agent.importer.framework
                )
                session = self._sessions[gain.session] = Session(gain.session, source, self._runs)
            if holds_lines(path):
                self._owners[path] = session
            if session.recording or not await self._is_left_to_a_launch(path):
                await session.take(gain)

    async def _is_left_to_a_launch(self, path: Path) -> bool:
        """Its monitor has budgets of its own to hold, and a summary to print."""
        launches = () if self._directory else peers(self._runs.store)
        places = (peer.directory for peer in launches if peer.agent == self.agent.name and peer.directory)
        for directory in places:
            if await self._worked_in(path, directory):
                return True
        return False

    async def _worked_in(self, path: Path, directory: Path) -> bool:
        return await looking(self.agent, partial(self.agent.profile.worked_in, path, directory))

    def _put_off(self, path: Path, error: Exception) -> None:
        """The agent's file keeps the evidence, so nothing is lost if a later try succeeds."""
        if self.problems.get(path) != str(error):
            log.error("Cannot follow %s for now: %s", path, error)
        self.problems[path] = str(error)
        self._files.try_again(path)

    async def _drop(self, path: Path) -> None:
        if feed := self._feeds.pop(path, None):
            with suppress(CritiqorError):
                await anyio.to_thread.run_sync(feed.close)

    def _problems_of(self, session: Session) -> dict[Path, str]:
        return {
            path: problem
            for path, problem in self.problems.items()
            if self._owners.get(path) is session or str(path) == session.source.path
        }

    async def _end_idle(self) -> None:
        if self._sessions and (seconds := self._idle_seconds):
            await self._end([name for name, session in self._sessions.items() if session.is_idle(seconds)])

    async def _end(self, names: list[str]) -> None:
        async with self._reading:
            for name in names:
                session = self._sessions[name]
                logs = [path for path, owner in self._owners.items() if owner is session]
                for path in logs:
                    try:
                        if feed := self._feeds.pop(path, None):
                            await self._take(path, await anyio.to_thread.run_sync(feed.close))
                    except (CritiqorError, OSError) as error:
                        self._put_off(path, error)
                for path, problem in self._problems_of(session).items():
                    session.note_gap(f"{path.name} was not followed to its end: {problem}")
                for path in logs:
                    del self._owners[path]
                del self._sessions[name]
                await session.end()
