"""Blocking work off the event loop, and calls that must end by a deadline."""

import asyncio
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from critiqor.sdk.calling import start_thread, wait_for

T = TypeVar("T")

GRACE_SECONDS = 1.0
"""For a late coroutine to take its cancellation, which saves its event loop."""

_callers_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("critiqor_loop", default=None)


@contextmanager
def lending_the_loop() -> Iterator[None]:
    """An async model that is called from threads started here still runs on this loop, as clients need."""
    token = _callers_loop.set(asyncio.get_running_loop())
    try:
        yield
    finally:
        _callers_loop.reset(token)


async def off_loop(function: Callable[..., T], *args: Any) -> T:
    with lending_the_loop():
        return await asyncio.wrap_future(start_thread(lambda: function(*args)))


def within(seconds: float, function: Callable[[], Any]) -> Any:
    """The result, awaited if need be, or TimeoutError. A blocking call that is late is left behind."""
    result = start_thread(function).result(seconds)
    if not inspect.isawaitable(result):
        return result
    pending = asyncio.wait_for(result, seconds)
    if (loop := _callers_loop.get()) and loop.is_running():
        return asyncio.run_coroutine_threadsafe(pending, loop).result(seconds)
    return wait_for(pending, seconds + GRACE_SECONDS)
