"""One followed session, with its sub-agents, and the run that it goes into."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import monotonic

import anyio

from critiqor.diagnosis import Source
from critiqor.errors import CritiqorError
from critiqor.events import Event, Message, StateTransition, ToolCallEvent, ToolOutputEvent
from critiqor.importing.adoption import imported_run
from critiqor.importing.followed import KEY_PREFIX
from critiqor.live.following.feeds import Gain, holds_lines
from critiqor.live.recording import Recording
from critiqor.live.supervisor import Supervisor
from critiqor.runs.evidence import read_events
from critiqor.runs.folder import RunFolder
from critiqor.runs.ledger import Ledger, mark_of
from critiqor.runs.recorded import Recorded
from critiqor.runs.store import RunStore

LONGEST_SILENT_TURN_SECONDS = 7200


@dataclass(frozen=True)
class Runs:
    """How the follower's owner opens and finalizes runs."""

    store: RunStore
    open: Callable[[Source, str], Recording]
    end: Callable[[Recording], Awaitable[object]]

    @classmethod
    def of(cls, supervisor: Supervisor) -> "Runs":
        return cls(supervisor.store, partial(Recording, supervisor), Recording.close)


class Session:
    def __init__(self, name: str, source: Source, runs: Runs) -> None:
        self.source = source
        self.recording: Recording | None = None
        self.members: set[str] = set()
        """The agent's ids of the session and its sub-agents."""
        self._name = name
        self._key = f"{KEY_PREFIX}{source.format}:{name}"
        self._runs = runs
        self._recorded: Recorded | None = None
        self._read_from: tuple[str, int] | None = None
        """The run that `_recorded` was read from, and the size of its evidence."""
        self._active_at = monotonic()
        self._is_at_work = False

    async def take(self, gain: Gain) -> None:
        self.members.update(event.session for event in gain.events)
        if self.recording and self.recording.folder.sealed:  # by `critiqor finalize`
            await self.end()
        if not self.recording and (folder := self._runs.store.find(self._key)):
            if folder.status() == "live":
                self._recorded = None
                return  # another follower has it
            if not folder.diagnosis_path.exists():
                self.recording, self._recorded = self._open(), None
        if not self.recording and self._read_from != _extent(self._run()):  # an import has been at it
            self._recorded = None
        self._recorded = self._recorded or await anyio.to_thread.run_sync(self._what_the_run_holds)
        if news := self._not_imported(self._recorded.news(gain.events, gain.met, is_history=gain.is_history)):
            try:
                self.recording = self.recording or self._open()
            except (OSError, CritiqorError):
                self._recorded = None  # or the next reading would take these events for recorded
                raise
            self._note_activity(news)
            self.recording.add(news)
        if self.recording and not gain.is_history:
            self.recording.unreadable += gain.unreadable
            self.recording.omissions = gain.omissions or self.recording.omissions
        elif self.recording and news:  # it catches up, and may have counted some of these lines before
            self.recording.unreadable = max(self.recording.unreadable, gain.unreadable)

    def is_idle(self, seconds: float) -> bool:
        if not (self.recording or holds_lines(Path(self.source.path or ""))):
            return False  # it holds nothing but where a store's totals stood
        patience = max(seconds, LONGEST_SILENT_TURN_SECONDS) if self._is_at_work else seconds
        return monotonic() - self._active_at > patience

    def note_gap(self, reason: str) -> None:
        if self.recording:
            self.recording.run.problem = reason
            self.recording.note_gap(reason)

    async def end(self) -> None:
        recording, self.recording = self.recording, None
        if recording:
            await self._runs.end(recording)

    def _run(self) -> RunFolder | None:
        return self._runs.store.find(self._key) or imported_run(self._runs.store, self.source, self._name)

    def _open(self) -> Recording:
        if (folder := self._run()) and folder.info().is_imported:
            with folder.exclusive():
                self._runs.store.amend(folder, self._key, source=self.source)
        return self._runs.open(self.source, self._key)

    def _not_imported(self, events: list[Event]) -> list[Event]:
        """A fork opens with history that its parent's imported run may hold."""
        marks = [mark_of(event) for event in events]
        held: dict[int, str] = {}
        with suppress(CritiqorError, OSError):  # better twice than not at all
            held = Ledger(self._runs.store.root).holders(marks)
        return [event for event, mark in zip(events, marks, strict=True) if mark not in held]

    def _what_the_run_holds(self) -> Recorded:
        folder = self._run()
        self._read_from = _extent(folder)
        return Recorded(read_events(folder) if folder else ())

    def _note_activity(self, events: list[Event]) -> None:
        self._active_at = monotonic()
        for event in events:
            if isinstance(event, Message) and event.role != "system":
                self._is_at_work = event.role == "user" or not event.final
            elif isinstance(event, ToolCallEvent | ToolOutputEvent):
                self._is_at_work = True
            elif isinstance(event, StateTransition) and event.state == "turn_end":
                self._is_at_work = False


def _extent(folder: RunFolder | None) -> tuple[str, int] | None:
    return (folder.id, folder.events_path.stat().st_size) if folder else None
