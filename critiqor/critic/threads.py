"""Blocking work off the event loop, and calls that must end by a deadline."""

import asyncio
import inspect
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from critiqor.sdk.calling import wait_for

T = TypeVar("T")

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
        return await asyncio.wrap_future(_start(lambda: function(*args)))


def within(seconds: float, function: Callable[[], Any]) -> Any:
    """The result, awaited if need be, or TimeoutError. A blocking call that is late is left behind."""
    result = _start(function).result(seconds)
    if not inspect.isawaitable(result):
        return result
    pending = asyncio.wait_for(result, seconds)
    if (loop := _callers_loop.get()) and loop.is_running():
        return asyncio.run_coroutine_threadsafe(pending, loop).result(seconds)
    return wait_for(pending)


def _start(function: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    # Not a pool: its threads are joined at exit, so one hung call would keep the program from ending.
    threading.Thread(target=copy_context().run, args=(work,), daemon=True).start()
    return future
