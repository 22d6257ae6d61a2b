"""Splitting a stream of bytes into lines, however it was chunked."""

OVERLONG = b"overlong"


class LineSplitter:
    """Never holds more than `longest` bytes. A longer line is given as a word that no parser takes."""

    def __init__(self, longest: int) -> None:
        self._longest = longest
        self._partial = bytearray()
        self._overlong = False

    def feed(self, chunk: bytes) -> list[bytes]:
        """The lines that this chunk completes."""
        *lines, rest = chunk.split(b"\n")
        may_be_overlong = len(self._partial) + len(chunk) > self._longest
        if lines and (self._partial or self._overlong):
            lines[0] = OVERLONG if self._overlong else bytes(self._partial) + lines[0]
            self._partial.clear()
            self._overlong = False
        self._partial += rest
        if not may_be_overlong:
            return lines
        if len(self._partial) > self._longest:
            self._partial.clear()
            self._overlong = True
        return [line if len(line) <= self._longest else OVERLONG for line in lines]

    @property
    def is_mid_line(self) -> bool:
        return bool(self._partial) or self._overlong
