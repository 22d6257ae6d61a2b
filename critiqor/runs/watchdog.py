"""Switches off a detector that hangs or hoards memory. The engine has no clock, so this stands outside it."""

import ctypes
import gc
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import BuiltinFunctionType, FrameType, FunctionType, ModuleType

from critiqor.analysis.dispatch import DetectorOverrun, is_in_detector
from critiqor.analysis.engine import Engine

CHECK_SECONDS = 1.0
CHECKS_BEFORE_HUNG = 5
"""Checks are counted, not seconds, so that a suspended process is not taken for a hung one."""
MOST_BYTES_HELD = 256 * 2**20
GROWTH_BETWEEN_WEIGHINGS = 128 * 2**20
SECONDS_BETWEEN_LOOKS = 0.02

_SHARED = (type, ModuleType, FunctionType, BuiltinFunctionType)

Check = Callable[[FrameType | None], bool]


class Watchdog:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._seq = -1
        self._checks = 0
        self._weighed_at = _peak_memory()
        self._next_look = 0.0

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._checks = 0
        by_signal = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
        with (_checks_by_signal if by_signal else _checks_by_thread)(self._is_hung):
            yield

    def weigh(self) -> None:
        """Cheap unless the process has grown a good deal since the last time."""
        if time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + SECONDS_BETWEEN_LOOKS
        if _peak_memory() - self._weighed_at < GROWTH_BETWEEN_WEIGHINGS:
            return
        dispatcher = self._engine.dispatcher
        for name, holdings in dispatcher.holdings().items():
            if _size_exceeds(holdings, MOST_BYTES_HELD):
                dispatcher.switch_off(name, f"it held more than {MOST_BYTES_HELD // 2**20} MiB of memory")
        self._weighed_at = _peak_memory()

    def _is_hung(self, frame: FrameType | None) -> bool:
        stuck = self._engine.seq == self._seq and is_in_detector(frame)
        self._seq = self._engine.seq
        self._checks = self._checks + 1 if stuck else 0
        if self._checks < CHECKS_BEFORE_HUNG:
            return False
        self._checks = 0
        return True


@contextmanager
def _checks_by_signal(is_hung: Check) -> Iterator[None]:
    """A signal also breaks into a sleep, a blocked read and a runaway regular expression."""

    def check(number: int, frame: FrameType | None) -> None:
        if is_hung(frame):
            raise DetectorOverrun

    handler = signal.signal(signal.SIGALRM, check)
    timer = signal.setitimer(signal.ITIMER_REAL, CHECK_SECONDS, CHECK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)


@contextmanager
def _checks_by_thread(is_hung: Check) -> Iterator[None]:
    """Off the main thread, a detector can be interrupted only while it runs Python code."""
    watched = threading.get_ident()
    done = threading.Event()

    def keep_checking() -> None:
        while not done.wait(CHECK_SECONDS):
            if is_hung(sys._current_frames().get(watched)):
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(watched), ctypes.py_object(DetectorOverrun)
                )

    threading.Thread(target=keep_checking, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _peak_memory() -> int:
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _size_exceeds(roots: list[object], limit: int) -> bool:
    seen: set[int] = set()
    size = 0
    while roots and size <= limit:
        held = roots.pop()
        if id(held) not in seen and not isinstance(held, _SHARED):
            seen.add(id(held))
            size += sys.getsizeof(held)
            roots += gc.get_referents(held)
    return size > limit
