"""Noticing which of an agent's files have changed, at next to no cost when none has."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeVar

import anyio

from critiqor.importing.agents import Agent
from critiqor.live.following.feeds import holds_lines

STORES_AT_START = 5
SHORTEST_SCAN_GAP_SECONDS = 0.5
SCANNING_SHARE = 0.003
"""Of a core. The more sessions are stored, the further apart the scans are."""

T = TypeVar("T")


class Mark(NamedTuple):
    size: int
    modified_ns: int


class SessionFiles:
    """What the files held when it was made is history."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self.started = time.time()
        self.next_scan = 0.0
        self._at_start = {path: mark for path in _listed(agent.sessions) if (mark := _mark(path))}
        self._marks = dict(self._at_start)

    def stores(self) -> list[Path]:
        """The databases and documents that were changed last."""
        stores = (path for path in self._at_start if not holds_lines(path))
        return sorted(stores, key=lambda path: self._at_start[path].modified_ns)[-STORES_AT_START:]

    def scan(self) -> list[Path]:
        """The changed files among all the agent's sessions."""
        before = time.thread_time()
        changed = self.changed(_listed(self._agent.sessions))
        gap = max(SHORTEST_SCAN_GAP_SECONDS, (time.thread_time() - before) / SCANNING_SHARE)
        self.next_scan = time.monotonic() + gap
        return changed

    def parts(self, session: Path) -> list[Path]:
        return _listed(lambda: self._agent.profile.parts(session))

    def changed(self, paths: Iterable[Path]) -> list[Path]:
        """Oldest change first."""
        marks = {path: mark for path in paths if (mark := _mark(path)) and mark != self._marks.get(path)}
        for path, mark in marks.items():
            # A sub-agent's old file, or a session that was moved. File times lag the clock a little.
            if path not in self._marks and mark.modified_ns / 1e9 < self.started - 0.02:
                self._at_start[path] = mark
        self._marks.update(marks)
        return sorted(marks, key=lambda path: marks[path].modified_ns)

    def try_again(self, path: Path) -> None:
        """The next scan finds it changed."""
        self._marks[path] = Mark(-1, -1)

    def history_bytes(self, path: Path) -> int:
        return self._at_start[path].size if path in self._at_start else 0


async def looking(agent: Agent, look: Callable[[], T]) -> T:
    """Another package's profile must not hold up the event loop. Ours are spared the thread."""
    return await anyio.to_thread.run_sync(agent.timer.wait_for, look) if agent.timer else look()


def _listed(find: Callable[[], Iterable[Path]]) -> list[Path]:
    """An agent moves and deletes its files while they are being looked for."""
    try:
        return list(find())
    except OSError:
        return []


def _mark(path: Path) -> Mark | None:
    try:
        status = path.stat()
    except OSError:
        return None
    mark = Mark(status.st_size, status.st_mtime_ns)
    journal = None if holds_lines(path) or path.name.endswith("-wal") else _mark(Path(f"{path}-wal"))
    return Mark(mark.size + journal.size, max(mark.modified_ns, journal.modified_ns)) if journal else mark
