"""A person at a pseudo-terminal."""

import os
import re
import signal
import threading
from contextlib import suppress

import pexpect

from tests.openclaw.home import states, until
from tests.support.program import PROGRAM

_ESCAPES = re.compile(r"\x1b(?:\[[0-9;?<>=]*[ -/]*[@-~]|[\]_][^\x07\x1b]*(?:\x07|\x1b\\))")


def _heed_signals():
    """Under nohup or in a background job they are ignored, and a child would inherit that."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)


class Terminal:
    def __init__(self, command, *, cwd, env):
        self.process = pexpect.spawn(
            command[0], list(command[1:]), cwd=cwd, env=env, dimensions=(40, 120), preexec_fn=_heed_signals
        )
        self._printed = bytearray()
        # A program blocks once nobody reads what it draws.
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self._reader.join(10)
        self.process.close()

    @property
    def text(self):
        return _ESCAPES.sub("", bytes(self._printed).decode("utf-8", "replace"))

    def expect(self, pattern, after=0):
        found = re.compile(pattern).search

        def seen():
            ended = not self._reader.is_alive()
            match = found(self.text, after)
            assert match or not ended, f"It ended without {pattern!r}:\n{self.text[-3000:]}"
            return match

        return until(seen, lambda: f"{pattern!r} in:\n{self.text[-3000:]}")

    def press(self, keys):
        self.process.send(keys)

    def exit_code(self):
        until(lambda: not self.process.isalive(), lambda: f"the exit after:\n{self.text[-3000:]}")
        self._reader.join(10)
        return self.process.exitstatus

    def _read(self):
        with suppress(OSError):
            while chunk := os.read(self.process.child_fd, 65536):
                self._printed += chunk


class Chat(Terminal):
    """`critiqor monitor openclaw`, in interactive chat."""

    def __init__(self, home, *options, prefix=()):
        super().__init__([*prefix, *PROGRAM, "monitor", "openclaw", *options], cwd=home.path, env=home.env)
        self.home = home

    def __enter__(self):
        try:
            self.expect(r"local ready \| idle")
        except BaseException:
            self.__exit__()
            raise
        self.folder = self.home.store.latest()
        return self

    def type(self, text):
        shown = len(self.text)
        self.press(text)
        self.expect(
            re.escape(text[-20:].strip()), after=shown
        )  # an Enter that comes with the text is a paste
        self.press("\r")

    def ask(self, prompt):
        """Sends a message and waits for the end of its turn."""
        ended, shown = len(self.states("turn_end")), len(self.text)
        self.type(prompt)
        self.await_turn(ended + 1, shown)

    def await_turn(self, number, shown=0):
        until(lambda: len(self.states("turn_end")) >= number, lambda: f"the turn's end:\n{self.text[-3000:]}")
        self.expect(r"local ready \| (idle|error|aborted)[^•]*$", after=shown)

    def states(self, state):
        return states(self.folder, state)

    def leave(self):
        self.press("\x04")
        return self.exit_code()
