"""Handing the terminal to a child, so that keys, signals and the exit code behave as without us."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from types import FrameType

from critiqor.errors import CritiqorError

if sys.platform != "win32":
    import termios

_FROM_THE_KEYBOARD = ("SIGINT", "SIGQUIT")
_FROM_OUTSIDE = ("SIGTERM", "SIGHUP")


@contextmanager
def on_terminal(
    command: Sequence[str], env: Mapping[str, str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """Starts `command` on this terminal. Enter it in the main thread.

    However the block ends, it waits for the child: a fault of ours must never take the agent down.
    """
    with _terminal_restored(), _signals_passed_on() as children:
        try:
            child = subprocess.Popen(command, env=env)
        except OSError as error:
            raise CritiqorError(f"Cannot start {command[0]}: {error.strerror}. Check its install.") from error
        children.append(child)
        with child:
            yield child


def exit_code(child: subprocess.Popen[bytes]) -> int:
    """Waits for it, and gives it as a shell would."""
    code = child.wait()
    return code if code >= 0 else 128 - code


def screen_is_taken() -> bool:
    """Whether a full-screen program has the terminal, so that a line of ours would spoil its drawing."""
    if sys.platform == "win32":
        return True
    try:
        return not termios.tcgetattr(1)[3] & termios.ICANON
    except termios.error:
        return False


@contextmanager
def _signals_passed_on() -> Iterator[list[subprocess.Popen[bytes]]]:
    children: list[subprocess.Popen[bytes]] = []

    # A handler and not SIG_IGN, which the child would inherit.
    def pass_on(number: int, frame: FrameType | None) -> None:
        if signal.Signals(number).name in _FROM_THE_KEYBOARD and _in_foreground():
            return  # the terminal has sent it to the child as well
        for child in children:
            child.send_signal(number)

    known = (getattr(signal, name) for name in _FROM_THE_KEYBOARD + _FROM_OUTSIDE if hasattr(signal, name))
    wanted = [number for number in known if signal.getsignal(number) != signal.SIG_IGN]  # as under nohup
    before = {number: signal.signal(number, pass_on) for number in wanted}
    try:
        yield children
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _in_foreground() -> bool:
    if sys.platform == "win32":
        return True
    for descriptor in (0, 1, 2):
        with suppress(OSError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return False


@contextmanager
def _terminal_restored() -> Iterator[None]:
    """A killed child leaves the terminal raw, which the shell repairs only for its own children."""
    modes = termios.tcgetattr(0) if sys.platform != "win32" and os.isatty(0) else None
    try:
        yield
    finally:
        if modes and _in_foreground():
            with suppress(termios.error):
                termios.tcsetattr(0, termios.TCSANOW, modes)
