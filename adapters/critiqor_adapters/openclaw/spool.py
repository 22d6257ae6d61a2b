"""One session's spool file, relayed into runs.

The Gateway's plugin appends to the file whether or not anybody reads it. A run is keyed by its first line,
and each event remembers its line number, so a relay can start again from the top and copy only what is new.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import anyio

from critiqor.diagnosis import Diagnosis
from critiqor.events import ContextEvent, Event, StateTransition
from critiqor.files import owner_only
from critiqor.live.controls import control_path, record_with_controls
from critiqor.live.pace import IDLE_POLL_SECONDS
from critiqor.live.run import LiveRun
from critiqor.live.supervisor import Supervisor
from critiqor.live.tail import BUSY_POLL_SECONDS, CHUNK_SIZE, Bookmark
from critiqor.runs.evidence import read_events
from critiqor.runs.finalize import finalize
from critiqor.runs.folder import RunFolder
from critiqor.runs.normalizer import Normalizer, event_line
from critiqor_adapters.openclaw.program import SOURCE

LONGEST_SILENT_TURN_SECONDS = 7200
"""A turn that has said nothing for this long died with its Gateway."""
QUIET_FILE_SECONDS = 60
LAST_WRITE_SECONDS = 0.5
TAKEN = ".taken"
GAP = ".gap"


class _ReadAgain(Exception):
    """The run was finalized from elsewhere, or the file was overwritten."""


class Activity:
    """Whether a session and its sub-agents are at work, and when their run is over."""

    def __init__(self, idle_seconds: float) -> None:
        self._idle_seconds = idle_seconds
        self._latest = 0.0
        self._ended = False
        self.working: set[str] = set()

    def follow(self, event: Event) -> None:
        self._latest = max(self._latest, event.time or 0)
        if not isinstance(event, StateTransition):
            return
        if event.state == "turn_start":
            self.working.add(event.session)
        elif event.state in ("turn_end", "session_end"):
            self.working.discard(event.session)
            self._ended |= event.state == "session_end" and event.parent is None

    def is_over(self, now: float) -> bool:
        if self.working:
            return now - self._latest > max(self._idle_seconds, LONGEST_SILENT_TURN_SECONDS)
        return self._ended or now - self._latest > self._idle_seconds


class Relay:
    def __init__(
        self,
        path: Path,
        supervisor: Supervisor,
        idle_seconds: float,
        on_opened: Callable[[RunFolder, Event], None],
        on_finalized: Callable[[Diagnosis], None],
    ) -> None:
        self._path = path
        self._control_link = path.with_suffix(".control")
        self._supervisor = supervisor
        self._idle_seconds = idle_seconds
        self._on_opened = on_opened
        self._on_finalized = on_finalized
        self._activity = Activity(idle_seconds)
        self._normalizer = Normalizer()
        self._read = Bookmark()
        self._run: LiveRun | None = None
        self._copied = 0
        """The last line that some run already holds."""
        self._pending: list[Event] = []

    async def relay(self, *, wait: bool = True) -> None:
        """Until the run is over, which without `wait` is at the file's end. Then the file is removed."""
        try:
            await self._relay_file(wait and self._path.suffix != TAKEN)
        except anyio.get_cancelled_exc_class():
            if self._run and not self._pending:  # a clean stop
                self._run.folder.unclosed_path.unlink(missing_ok=True)
            raise
        except Exception:
            if self._run:  # so that another relay can record it
                await self._supervisor.release(self._run)
            raise

    async def _relay_file(self, wait: bool) -> None:
        with self._path.open("rb", buffering=0) as file:
            await self._copy_until_over(file, wait=wait)
            # From here the plugin starts a new file, though one write may already be on its way to this one.
            taken = self._path.rename(self._path.with_suffix(f".{time.time_ns()}{TAKEN}"))
            await anyio.sleep(LAST_WRITE_SECONDS)
            await self._copy_until_over(file, wait=False)
        taken.unlink(missing_ok=True)

    async def _copy_until_over(self, file: BinaryIO, *, wait: bool) -> None:
        while True:
            try:
                if await self._copy_chunk(file):
                    continue
                if wait and self._expects_more(file):
                    await anyio.sleep(BUSY_POLL_SECONDS if self._activity.working else IDLE_POLL_SECONDS)
                elif self._run:
                    self._hand_over_gap(self._run.folder)
                    await self._close(self._run)
                else:
                    return
            except _ReadAgain:  # what the seal missed goes into a new run
                self._run, self._copied, self._pending, self._normalizer = None, 0, [], Normalizer()
                self._read = Bookmark()
                file.seek(0)

    def _hand_over_gap(self, folder: RunFolder) -> None:
        """The plugin's mark is still there if the spool's disk has had no room since."""
        if (mark := self._path.with_suffix(GAP)).exists():
            folder.gap_path.touch(mode=0o600)
            mark.unlink(missing_ok=True)

    def _expects_more(self, file: BinaryIO) -> bool:
        if self._run:
            return not self._activity.is_over(time.time())
        # A file is there before its first line is, and a session starts before its first turn does.
        return time.time() - os.fstat(file.fileno()).st_mtime < QUIET_FILE_SECONDS

    async def _copy_chunk(self, file: BinaryIO) -> bool:
        if self._run and self._run.folder.sealed:
            raise _ReadAgain
        chunk = file.read(CHUNK_SIZE)
        if not self._read.fits(file.fileno()):
            if self._run:
                reason = "its spool file was overwritten"
                self._pending.append(StateTransition(state="capture_gap", details={"reason": reason}))
                await self._close(self._run)
            raise _ReadAgain
        self._read.advance(chunk)
        for line in chunk.splitlines(keepends=True):
            await self._take_line(line)
        self._flush()
        if chunk:
            await anyio.lowlevel.checkpoint()
        return bool(chunk)

    async def _take_line(self, line: bytes) -> None:
        """Only the plugin writes here, so a line that cannot be read was an event."""
        unreadable = self._normalizer.unreadable
        for event, _ in self._normalizer.feed(line):
            await self._take(event)
        if self._normalizer.unreadable > unreadable and (number := self._normalizer.lines) > self._copied:
            details = {"reason": f"line {number:,} of its spool file is damaged"}
            self._pending.append(
                StateTransition(state="capture_gap", details=details, seq=number, source_ref=number)
            )

    async def _take(self, event: Event) -> None:
        is_new = event.seq > self._copied
        if is_new and self._run and self._activity.is_over(event.time or 0):
            await self._close(self._run)
        if is_new and self._run is None and _is_work(event):
            await self._open(event)
        self._activity.follow(event)
        if event.seq > self._copied:
            event.source_ref = event.seq
            if self._run:
                self._pending.append(event)
            else:
                self._pending = [event] if _is_state(event, "session_start") else []

    def _flush(self) -> None:
        if self._run and self._pending:
            self._run.folder.append(self._pending)
            self._pending = []

    async def _open(self, first: Event) -> None:
        key = f"openclaw:{first.session}:{first.time}:{first.seq}"
        folder = self._supervisor.store.create(SOURCE, key=key)
        self._copied = await anyio.to_thread.run_sync(_last_line_in, folder)
        self._pending = [event for event in self._pending if event.seq > self._copied]
        self._activity = Activity(self._idle_seconds)
        if folder.sealed:
            if not folder.diagnosis_path.exists():
                await self._finalize(folder)
            if self._copied < first.seq:  # sealed while still empty: the next line starts a run of its own
                self._copied = first.seq
            return
        folder.unclosed_path.touch(mode=0o600)
        self._run = record_with_controls(self._supervisor, folder)
        self._control_link.unlink(missing_ok=True)
        self._control_link.symlink_to(control_path(folder).absolute())
        self._on_opened(folder, first)

    async def _close(self, run: LiveRun) -> None:
        self._flush()
        run.folder.unclosed_path.unlink(missing_ok=True)
        with suppress(OSError):
            self._control_link.unlink()
        await self._supervisor.release(run)
        if run.folder.sealed:
            raise _ReadAgain
        self._run = None
        await self._finalize(run.folder)

    async def _finalize(self, folder: RunFolder) -> None:
        self._on_finalized(await anyio.to_thread.run_sync(finalize, folder, self._supervisor.settings))


def admit_gap(mark: Path) -> None:
    """Puts the gap that the plugin could only mark into the session's file, if there is room by now."""
    with suppress(OSError):
        reason = "the plugin could not write them, since the disk or the spool was full"
        gap = StateTransition(state="capture_gap", time=mark.stat().st_mtime, details={"reason": reason})
        with open(mark.with_suffix(".jsonl"), "ab", opener=owner_only) as file:
            file.write(b"\n" + event_line(gap))  # the file may end in half a line
        mark.unlink()


def _last_line_in(folder: RunFolder) -> int:
    lines = (event.source_ref for event in read_events(folder))
    return max((line for line in lines if isinstance(line, int)), default=0)


def _is_work(event: Event) -> bool:
    """Housekeeping alone, such as the end of a session that was already idle, makes no run."""
    if isinstance(event, ContextEvent):
        return event.action != "reset"
    return not isinstance(event, StateTransition) or event.state in (
        "turn_start",
        "capture_gap",
        "model_start",
    )


def _is_state(event: Event, state: str) -> bool:
    return isinstance(event, StateTransition) and event.state == state
