"""Calling other packages' importers and profiles without waiting for them for ever."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import FrameType
from typing import TypeVar

from critiqor.errors import CritiqorError
from critiqor.importer import Importer, Log, Transcript
from critiqor.patience import Check, Standstill, abandoning, can_interrupt, interrupting

CHECKS_BEFORE_HUNG = 30
"""Enough to parse the largest document, which can come before an importer's first event."""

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

    def call(self, work: Callable[[], T]) -> T:
        """In this thread, to which a database may be bound. Off the main one, `wait_for` has to time it."""
        with self._timing() as check, interrupting(check) if can_interrupt() else nullcontext():
            answer = work()
        self._answers += 1
        return answer

    def each(self, items: Iterable[T]) -> Iterator[T]:
        take = self.call(lambda: iter(items)).__next__
        with suppress(StopIteration):
            while True:
                yield self.call(take)

    def wait_for(self, work: Callable[[], T]) -> T:
        """In a thread that can be left behind."""
        with self._timing() as check:
            return abandoning(work, check)

    @contextmanager
    def _timing(self) -> Iterator[Check]:
        standstill = Standstill(CHECKS_BEFORE_HUNG)

        def check(frame: FrameType | None) -> None:
            if standstill.lasts(self._answers):
                raise _Overrun

        if self._is_hung:
            raise self._hung()
        try:
            yield check
        except _Overrun:
            self._is_hung = True
            logging.getLogger(__name__).warning("%s", self._hung())
            raise self._hung() from None

    def _hung(self) -> PluginHung:
        return PluginHung(
            f"The {self._subject} is left out: it gave no answer for {CHECKS_BEFORE_HUNG} seconds. "
            "Repair or uninstall its package."
        )


@cache
def timer_of(subject: str) -> Timer:
    return Timer(subject)


class TimedImporter(Importer):
    """Stands in for another package's importer, so that no caller can forget to time it."""

    def __init__(self, original: Importer, name: str) -> None:
        self.original = original
        self.timer = timer_of(f"importer {name}")
        vars(self).update({key: getattr(original, key) for key in ("framework", "priority", "can_read_on")})

    def recognizes(self, log: Log) -> bool:
        return self.timer.call(lambda: self.original.recognizes(log))

    def read(self, log: Log) -> Iterator[Transcript]:
        for transcript in self.timer.each(self.timer.call(lambda: self.original.read(log))):
            yield replace(transcript, events=self.timer.each(transcript.events))

    def is_companion(self, log: Log) -> bool:
        return self.timer.call(lambda: self.original.is_companion(log))

    def other_files(self, log: Log) -> list[Path] | None:
        others = self.timer.call(lambda: self.original.other_files(log))
        return None if others is None else self.timer.call(lambda: list(others))

    def locate(self) -> list[Path]:
        return self.timer.call(lambda: list(self.original.locate()))


def class_of(importer: Importer) -> type[Importer]:
    return type(importer.original if isinstance(importer, TimedImporter) else importer)


def unless_it_hangs(importer: Importer, work: Callable[[], T]) -> T:
    """For a monitor's threads, which no signal reaches."""
    return importer.timer.wait_for(work) if isinstance(importer, TimedImporter) else work()
