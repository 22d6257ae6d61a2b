"""Evidence on its way to the disk, kept in memory for as long as the disk refuses it."""

import os
import time
from collections import deque
from pathlib import Path

from critiqor.events import StateTransition
from critiqor.runs.ledger import NO_MARK
from critiqor.runs.normalizer import event_line

MOST_BYTES = 64 * 2**20


class Backlog:
    def __init__(self, path: Path) -> None:
        self.refusal = ""
        """Why the latest write failed."""
        self._path = path
        self._lines = deque[tuple[bytes, int]]()
        self._bytes = 0
        self._overflowed = False
        self._torn = (0, 0)
        """The file's size after a write that ended within the first line, and how much of it that took."""

    def __bool__(self) -> bool:
        return bool(self._lines)

    def add(self, line: bytes, mark: int) -> None:
        if self.refusal and self._bytes > MOST_BYTES:
            if self._overflowed:
                return
            reason = f"the evidence could not be written: {self.refusal}"
            gap = StateTransition(state="capture_gap", time=time.time(), details={"reason": reason})
            line, mark, self._overflowed = event_line(gap), NO_MARK, True
        else:
            self._overflowed = False
        self._lines.append((line, mark))
        self._bytes += len(line)

    def write(self) -> list[int]:
        """Writes what the disk will take, and gives the marks of those lines."""
        marks: list[int] = []
        try:
            with os.fdopen(
                os.open(self._path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600), "ab+", 0
            ) as file:
                while self._lines:
                    self._write_first(file.fileno())
                    line, mark = self._lines.popleft()
                    self._bytes -= len(line)
                    marks.append(mark)
            self.refusal = ""
        except OSError as error:
            self.refusal = error.strerror or str(error)
        return marks

    def _write_first(self, descriptor: int) -> None:
        line, size = self._lines[0][0], os.fstat(descriptor).st_size
        done = self._torn[1] if self._torn[0] == size else 0
        if not done and size and os.pread(descriptor, 1, size - 1) != b"\n":  # a killed writer's half line
            size += os.write(descriptor, b"\n")
        while done < len(line):
            written = os.write(descriptor, line[done:])
            size, done = size + written, done + written
            self._torn = (size, done % len(line))
