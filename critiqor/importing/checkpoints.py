"""Places from which a log that has grown can be read on, with the evidence before them kept as it is."""

import zlib
from pathlib import Path
from typing import NamedTuple

from critiqor.events import Event, Message, TokenUsage, ToolCallEvent, ToolOutputEvent


class Checkpoint(NamedTuple):
    """The start of a model call before which all is settled."""

    line: int
    time: float
    events: int
    digest: str
    """Of the evidence before it."""


class Growth(NamedTuple):
    """What has to be as it was for a checkpoint to hold."""

    checkpoint: Checkpoint
    size: int
    checksum: int
    """Of the log's first `size` bytes."""
    others: str
    """The state of the other files that were read with it."""


class NotAnAddition(Exception):
    """The log has changed in some other way than by growing, and has to be read whole."""


class Checkpoints:
    """Is shown a log's events in order, and knows the latest checkpoint among them."""

    def __init__(self, resumed: Checkpoint | None) -> None:
        self.latest: Checkpoint | None = None
        self._resumed = resumed
        self._candidate: Checkpoint | None = None
        self._open_calls: set[str] = set()
        self._line = 0

    def is_settled_before(self, event: Event) -> bool:
        """Only records with ids are dated and ordered well enough."""
        is_call = isinstance(event, TokenUsage) and event.record_id and event.time and not event.parent
        line = event.source_ref
        return bool(is_call and not self._open_calls and isinstance(line, int) and line > self._line)

    def see(self, event: Event, checkpoint: Checkpoint | None) -> None:
        if self._resumed and event.time and event.time < self._resumed.time:
            raise NotAnAddition  # it may repeat a record from before the checkpoint
        self._candidate = checkpoint or self._candidate
        if isinstance(event.source_ref, int):
            self._line = max(self._line, event.source_ref)
        else:  # from another file, which is not read again
            self.latest = self._candidate = None
        if isinstance(event, ToolCallEvent):
            self._open_calls.add(event.call_id)
        elif isinstance(event, ToolOutputEvent):
            self._open_calls.discard(event.call_id)
        # What follows a checkpoint must show whether a turn is open.
        if isinstance(event, (Message, ToolCallEvent)):
            self.latest = self._candidate


def checksum_of(path: Path, size: int) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(min(2**16, size - file.tell())):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
