"""Running other people's code without waiting for it for ever."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import copy_context
from types import FrameType
from typing import TypeVar

CHECK_SECONDS = 1.0

T = TypeVar("T")
Check = Callable[[FrameType | None], None]
"""Is shown where the work is, and raises to end it."""


class Standstill:
    """Counts checks and not seconds, so that a suspended process is not taken for a hung one."""

    def __init__(self, checks: int) -> None:
        self._limit = checks
        self._place: object = None
        self._checks = 0

    def lasts(self, place: object) -> bool:
        """Whether the work has been at this place for too long. None is no place."""
        self._checks = self._checks + 1 if place is not None and place == self._place else 0
        self._place = place
        return self._checks >= self._limit


def can_interrupt() -> bool:
    return hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()


@contextmanager
def interrupting(check: Check) -> Iterator[None]:
    """By a signal, which also breaks into a sleep, a blocked read and a runaway regular expression."""
    handler = signal.signal(signal.SIGALRM, lambda _, frame: check(frame))
    timer = signal.setitimer(signal.ITIMER_REAL, CHECK_SECONDS, CHECK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)


def abandoning(work: Callable[[], T], check: Check) -> T:
    """Where no signal can reach, the work gets a thread that can be left behind."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    thread = threading.Thread(target=copy_context().run, args=(run,), daemon=True)
    thread.start()
    try:
        while not wait([result], CHECK_SECONDS).done:
            check(sys._current_frames().get(thread.ident or 0))
    except BaseException:
        leave_behind(thread)
        raise
    return result.result()


def leave_behind(thread: threading.Thread) -> None:
    """It ends at its next line of Python, if it ever gets there."""
    import ctypes

    if thread.is_alive():  # or its id may be another's by now
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Left))


class Left(BaseException):
    """Ends a thread that nobody waits for any more."""
