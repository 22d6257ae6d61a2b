"""Adding up the model calls made inside a block, however deep in the call stack they happen."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Spend:
    calls: int = 0
    tokens: int = 0
    """For a model that reports no usage, an estimate from the length of the text."""
    cost: float | None = 0.0
    """Dollars. None once any call had no known price."""
    seconds: float = 0.0


_meters: ContextVar[tuple[Spend, ...]] = ContextVar("critiqor_meters", default=())
_lock = threading.Lock()


@contextmanager
def metered() -> Iterator[Spend]:
    spend = Spend()
    token = _meters.set((*_meters.get(), spend))
    try:
        yield spend
    finally:
        _meters.reset(token)


def charge(tokens: int, cost: float | None, seconds: float) -> None:
    with _lock:
        for spend in _meters.get():
            spend.calls += 1
            spend.tokens += tokens
            spend.cost = None if cost is None or spend.cost is None else spend.cost + cost
            spend.seconds += seconds
