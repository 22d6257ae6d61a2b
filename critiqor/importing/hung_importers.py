"""Calling other packages' importers without waiting for them for ever."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from types import FrameType
from typing import TypeVar

from critiqor.importer import Importer, Log, Transcript
from critiqor.patience import Standstill, can_interrupt, interrupting
from critiqor.plugins import Plugin

CHECKS_BEFORE_HUNG = 30
"""Enough to parse the largest document, which can come before an importer's first event."""

T = TypeVar("T")

_hung: set[str] = set()
"""These are not called again, or each file would wait for them anew."""


class ImporterOverrun(BaseException):
    """It is no `Exception`, so the importer will not swallow it."""

    def __str__(self) -> str:
        return f"it gave no answer for {CHECKS_BEFORE_HUNG} seconds"


def unless_it_hangs(plugin: Plugin[Importer], call: Callable[[], T]) -> T:
    if plugin.is_built_in or not can_interrupt():
        return call()
    if plugin.name in _hung:
        raise ImporterOverrun
    standstill = Standstill(CHECKS_BEFORE_HUNG)

    def check(frame: FrameType | None) -> None:
        if standstill.lasts(call):
            _hung.add(plugin.name)
            logging.getLogger(__name__).warning(
                "The importer %s is left out: %s.", plugin.name, ImporterOverrun()
            )
            raise ImporterOverrun

    with interrupting(check):
        return call()


def read_unless_it_hangs(plugin: Plugin[Importer], importer: Importer, log: Log) -> Iterable[Transcript]:
    """The time starts afresh with each run and each event."""
    if plugin.is_built_in:
        return importer.read(log)
    transcripts = _each(plugin, unless_it_hangs(plugin, partial(importer.read, log)))
    return (replace(transcript, events=_each(plugin, transcript.events)) for transcript in transcripts)


def _each(plugin: Plugin[Importer], items: Iterable[T]) -> Iterator[T]:
    take = iter(items).__next__
    with suppress(StopIteration):
        while True:
            yield unless_it_hangs(plugin, take)
