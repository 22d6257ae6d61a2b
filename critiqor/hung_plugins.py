"""Calling other packages' importers and profiles without waiting for them for ever."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from types import FrameType
from typing import Any, TypeVar

from critiqor.errors import CritiqorError
from critiqor.patience import Standstill, patiently

CHECKS_BEFORE_HUNG = 30
"""Enough to parse the largest document, which can come before an importer's first event."""

_TIMER = "_critiqor_timer"

T = TypeVar("T")


class PluginHung(CritiqorError):
    """It is not called again in this process, or each file would wait for it anew."""


class _Overrun(BaseException):
    """It is no `Exception`, so the plugin will not swallow it."""


class Timer:
    """The time starts afresh with each answer, and with each item of one."""

    def __init__(self, subject: str) -> None:
        self._subject = subject
        self._answers = 0
        self._is_hung = False

    def call(self, method: Callable[..., T], *args: Any, **kwargs: Any) -> T:
        answer = self.during(partial(method, *args, **kwargs))
        self._answers += 1
        return answer

    def each(self, items: Iterator[T]) -> Iterator[T]:
        with suppress(StopIteration):
            while True:
                yield self.call(next, items)

    def during(self, work: Callable[[], T]) -> T:
        if self._is_hung:
            raise self._hung()
        if _running.get() is self:
            return work()
        before = _running.set(self)
        try:
            return patiently(work, partial(self._check, Standstill(CHECKS_BEFORE_HUNG)))
        except _Overrun:
            logging.getLogger(__name__).warning("%s", self._hung())
            raise self._hung() from None
        finally:
            _running.reset(before)

    def _check(self, standstill: Standstill, frame: FrameType | None) -> None:
        if standstill.lasts(self._answers):
            self._is_hung = True
            raise _Overrun

    def _hung(self) -> PluginHung:
        return PluginHung(
            f"The {self._subject} is left out: it gave no answer for {CHECKS_BEFORE_HUNG} seconds. "
            "Repair or uninstall its package."
        )


_running: ContextVar[Timer | None] = ContextVar("timer", default=None)


def time_methods(plugin: object, subject: str, names: tuple[str, ...]) -> Timer:
    """On the object itself, so that no caller can forget it."""
    timer = vars(plugin)[_TIMER] = Timer(subject)

    def timed(method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        answer = timer.call(method, *args, **kwargs)
        return timer.each(answer) if isinstance(answer, Iterator) else answer

    vars(plugin).update({name: partial(timed, getattr(plugin, name)) for name in names})
    return timer


def unless_it_hangs(plugin: object, work: Callable[[], T]) -> T:
    """For work that calls a plugin many times, which then stays in one thread."""
    timer: Timer | None = vars(plugin).get(_TIMER)
    return timer.during(work) if timer else work()
