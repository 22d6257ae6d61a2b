"""One followed session, with its sub-agents, and the run that it goes into."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import monotonic

import anyio

from critiqor.diagnosis import Source
from critiqor.errors import CritiqorError
from critiqor.events import Event, Message, StateTransition, ToolCallEvent, ToolOutputEvent
from critiqor.live.following.feeds import Gain, holds_lines
from critiqor.live.following.recorded import Recorded
from critiqor.live.recording import Recording
from critiqor.live.supervisor import Supervisor
from critiqor.runs.evidence import read_events
from critiqor.runs.store import RunStore

KEY_PREFIX = "followed:"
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
        self._key = f"{KEY_PREFIX}{source.format}:{name}"
        self._runs = runs
        self._recorded: Recorded | None = None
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
                self.recording = self._runs.open(self.source, self._key)
        self._recorded = self._recorded or await anyio.to_thread.run_sync(self._what_the_run_holds)
        if news := self._recorded.news(gain.events, gain.met, is_history=gain.is_history):
            try:
                self.recording = self.recording or self._runs.open(self.source, self._key)
            except (OSError, CritiqorError):
                self._recorded = None  # or the next reading would take these events for recorded
                raise
            self._note_activity(news)
            self.recording.add(news)
        if self.recording:
            self.recording.unreadable += gain.unreadable
            self.recording.omissions = gain.omissions or self.recording.omissions

    def is_idle(self, seconds: float) -> bool:
        if not (self.recording or holds_lines(Path(self.source.path or ""))):
            return False  # it holds nothing but where a store's totals stood
        patience = max(seconds, LONGEST_SILENT_TURN_SECONDS) if self._is_at_work else seconds
        return monotonic() - self._active_at > patience

    def note_gap(self, reason: str) -> None:
        """Or what was recorded would pass for all of it."""
        if self.recording:
            self.recording.run.problem = reason
            self.recording.unreadable += 1

    async def end(self) -> None:
        recording, self.recording = self.recording, None
        if recording:
            await self._runs.end(recording)

    def _what_the_run_holds(self) -> Recorded:
        folder = self._runs.store.find(self._key)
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
