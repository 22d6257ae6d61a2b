"""Letting each stage of an import work for a spell, instead of handing on one run at a time.

Its code then stays in the processor's cache, and its files are flushed together.
"""

from collections.abc import Iterable, Iterator
from time import monotonic
from typing import TypeVar

from critiqor.files import flushing_together

LONGEST_SPELL_SECONDS = 0.5
MOST_ITEMS = 128

T = TypeVar("T")


def in_spells(items: Iterable[T]) -> Iterator[T]:
    remaining = iter(items)
    while True:
        done: list[T] = []
        ends = monotonic() + LONGEST_SPELL_SECONDS
        try:
            with flushing_together():
                for item in remaining:
                    done.append(item)
                    if len(done) == MOST_ITEMS or monotonic() > ends:
                        break
        except Exception:
            yield from done  # what came before a failure still counts
            raise
        if not done:
            return
        yield from done
