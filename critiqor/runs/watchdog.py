"""Switches off a detector that hangs or hoards memory. The engine has no clock, so this stands outside it."""

import gc
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial, wraps
from types import BuiltinFunctionType, FrameType, FunctionType, ModuleType
from typing import ParamSpec, TypeVar

from critiqor.analysis.dispatch import DetectorOverrun, running_call
from critiqor.analysis.engine import Engine
from critiqor.patience import Standstill, abandoning, can_interrupt, interrupting
from critiqor.plugins import installed_detectors

CHECKS_BEFORE_HUNG = 5
MOST_BYTES_HELD = 256 * 2**20
GROWTH_BETWEEN_WEIGHINGS = 128 * 2**20
SECONDS_BETWEEN_LOOKS = 0.02

_SHARED = (type, ModuleType, FunctionType, BuiltinFunctionType)

P = ParamSpec("P")
T = TypeVar("T")

_banished: set[str] = set()
"""Detectors that this process does not run again, or every new run would wait for them anew."""
_hung_in_this_run: ContextVar[frozenset[str]] = ContextVar("hung", default=frozenset())


class Watchdog:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._weighed_at = _peak_memory()
        self._next_look = 0.0
        if hung := _banished | _hung_in_this_run.get():
            for status in engine.dispatcher.statuses():
                if status.name in hung and not status.error:
                    engine.dispatcher.switch_off(status.name, f"{DetectorOverrun()}, earlier in this process")

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Off the main thread, `outlasting_detectors` takes its place."""
        check = partial(_end_a_hang, Standstill(CHECKS_BEFORE_HUNG))
        with interrupting(check) if can_interrupt() else nullcontext():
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


def outlasting_detectors(work: Callable[P, T]) -> Callable[P, T]:
    """For work that makes its own engine and can be done again. Off the main thread, nothing can wake a
    blocked detector, so the work starts afresh without it."""

    @wraps(work)
    def outlast(*args: P.args, **kwargs: P.kwargs) -> T:
        if can_interrupt():
            return work(*args, **kwargs)
        check = partial(_end_a_hang, Standstill(CHECKS_BEFORE_HUNG))
        try:
            return abandoning(partial(work, *args, **kwargs), check)
        except DetectorOverrun as overrun:
            before = _hung_in_this_run.set(_hung_in_this_run.get() | set(overrun.args))
        try:
            return outlast(*args, **kwargs)
        finally:
            _hung_in_this_run.reset(before)

    return outlast


def _end_a_hang(standstill: Standstill, frame: FrameType | None) -> None:
    call = running_call(frame)
    if standstill.lasts(call) and call:
        name = call[0]
        # One of ours that is slow has met an odd run, and is still needed for the next.
        if not any(plugin.name == name and plugin.is_built_in for plugin in installed_detectors()):
            _banished.add(name)
        raise DetectorOverrun(name)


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
