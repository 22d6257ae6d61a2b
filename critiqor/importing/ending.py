"""Telling a log that stops in the middle of a turn from one whose agent is still at work."""

import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from critiqor.events import Event, Message, StateTransition, ToolCallEvent, ToolOutputEvent

QUIET_SECONDS = 15 * 60
LOG_ENDS = "the log ends"

_CLOSING_STATES = ("turn_end", "session_end", "run_end")


def with_ending(events: Iterable[Event]) -> Iterator[Event]:
    """Ends the main session if it stops in an open turn, and the log is undated or has long been quiet."""
    open_in: Event | None = None
    latest: float | None = None
    for event in events:
        latest = max(latest or 0, event.time) if event.time else latest
        if event.parent is None:
            if isinstance(event, Message) and event.role != "system":
                open_in = None if event.role == "assistant" and event.final else event
            elif isinstance(event, (ToolCallEvent, ToolOutputEvent)):
                open_in = event
            elif isinstance(event, StateTransition) and event.state in _CLOSING_STATES:
                open_in = None
        yield event
    if open_in and time.time() - (latest or 0) > QUIET_SECONDS:
        yield StateTransition(
            state="session_end",
            details={"reason": LOG_ENDS},
            session=open_in.session,
            time=latest,
            source_ref=open_in.source_ref,
        )


def is_added_ending(event: Event) -> bool:
    return isinstance(event, StateTransition) and event.details == {"reason": LOG_ENDS}


def is_ending(line: bytes) -> bool:
    """Whether a line of evidence is the one that `with_ending` adds, which goes when the log grows."""
    return b'"details":{"reason":"%b"}' % LOG_ENDS.encode() in line


def drop_ending(evidence: Path) -> None:
    with evidence.open("rb+") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - 4096))
        if is_ending(last := b"".join(file.readlines()[-1:])):
            file.truncate(size - len(last))
