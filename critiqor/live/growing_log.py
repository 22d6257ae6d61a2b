"""A log whose bytes arrive as another program writes them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from critiqor.reading.lines import LineSplitter
from critiqor.reading.log import Log
from critiqor.reading.records import LONGEST_LINE, Record, read_line


class GrowingLog(Log):
    growing = True

    def __init__(self, path: Path, chunks: Iterable[bytes]) -> None:
        super().__init__(path)
        self._arriving = chunks

    def records(self) -> Iterator[Record]:
        splitter = LineSplitter(LONGEST_LINE)
        number = 0
        for chunk in self._arriving:
            found = []
            for line in splitter.feed(chunk):
                number += 1
                if not line.strip():
                    continue
                if isinstance(record := read_line(line, number), Record):
                    found.append(record)
                else:
                    self.omissions.reject(*record)
            if found:
                found[-1] = found[-1]._replace(caught_up=True)
            yield from found
