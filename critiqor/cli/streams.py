"""The program's standard output and error, safe from readers that go away and from plugins that print."""

import errno
import io
import os
import sys
from types import FrameType
from typing import Any, TextIO


def take_over() -> None:
    if sys.__stdout__ and sys.stdout is sys.__stdout__:
        sys.stdout = _reopened(sys.__stdout__, _OwnOutput, os.dup(1))
    if sys.__stderr__ and sys.stderr is sys.__stderr__:
        sys.stderr = _reopened(sys.__stderr__, io.TextIOWrapper, 2)


def keep_output_for_data() -> None:
    """Also turns away what native code and child processes print. Not for a command that starts an agent."""
    if isinstance(sys.stdout, _OwnOutput):
        os.dup2(2, 1)


class _Outlet(io.FileIO):
    def write(self, data: Any, /) -> int:
        """A reader that goes away, as `head` does, must not end a recording or change an exit code."""
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EIO):  # the second is a terminal that was closed
                raise
            return len(data)


class _OwnOutput(io.TextIOWrapper):
    def write(self, text: str, /) -> int:
        """Only the command line prints. Text from deeper down, or from another thread, is a plugin's."""
        frame: FrameType | None = sys._getframe(1)
        while frame and not frame.f_globals.get("__name__", "").startswith("critiqor."):
            frame = frame.f_back
        is_ours = frame is not None and frame.f_globals["__name__"].startswith("critiqor.cli.")
        return super().write(text) if is_ours or not sys.stderr else sys.stderr.write(text)


def _reopened(stream: TextIO, kind: type[io.TextIOWrapper], descriptor: int) -> io.TextIOWrapper:
    outlet = io.BufferedWriter(_Outlet(descriptor, "w", closefd=False))
    return kind(outlet, stream.encoding, stream.errors, line_buffering=True)
