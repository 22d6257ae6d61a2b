"""A transcript's events, masked and written as evidence."""

import hashlib
from array import array
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import IO

from critiqor.events import Event, TokenUsage
from critiqor.importing.checkpoints import Checkpoint, Checkpoints, NotAnAddition
from critiqor.importing.ending import with_ending
from critiqor.masking import protect
from critiqor.reading.omissions import Omissions
from critiqor.reading.records import MALFORMED
from critiqor.runs.ledger import NO_MARK, mark_of
from critiqor.runs.normalizer import event_line

MARKS_REMEMBERED = 100_000


class EvidenceWriter:
    def __init__(self, file: IO[bytes], identity: bytes) -> None:
        self.digest = hashlib.sha256(identity)
        self.marks = array("q")
        self.ended = 0.0
        self.checkpoints = Checkpoints(None)
        self._file = file

    def take_over(self, evidence: Path, checkpoint: Checkpoint) -> None:
        """Starts with what an earlier import made of the log before the checkpoint."""
        try:
            earlier = evidence.open("rb")
        except OSError as error:
            raise NotAnAddition from error
        with earlier:
            for line in islice(earlier, checkpoint.events):
                self._write(line, NO_MARK)
        if self.digest.hexdigest() != checkpoint.digest:
            raise NotAnAddition
        self.checkpoints = Checkpoints(checkpoint)

    def write(self, events: Iterable[Event], omissions: Omissions) -> None:
        recent: set[int] = set()
        for event in with_ending(events):
            try:
                line = event_line(protect(event))
            except MALFORMED as error:
                omissions.reject(f"at {event.source_ref}", error)
                continue
            if (mark := mark_of(event)) and mark in recent:
                continue
            recent = recent if len(recent) < MARKS_REMEMBERED else set()
            recent.add(mark)
            self.ended = max(self.ended, event.time or 0)
            if type(event) is TokenUsage and event.output and not (event.prompt_tokens or event.summed):
                omissions.uncounted += 1
            here = None
            if self.checkpoints.is_settled_before(event) and not omissions.unreadable:
                here = Checkpoint(
                    int(event.source_ref or 0), self.ended, len(self.marks), self.digest.hexdigest()
                )
            self.checkpoints.see(event, here)
            self._write(line, mark)

    def _write(self, line: bytes, mark: int) -> None:
        self.marks.append(mark)
        self.digest.update(line)
        self._file.write(line)
