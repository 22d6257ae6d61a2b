"""Blocking work off the event loop, and calls that must end by a deadline."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

T = TypeVar("T")

_callers_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("critiqor_loop", default=None)


async def off_loop(function: Callable[..., T], *args: Any) -> T:
    """Runs `function` in a thread. An async model that it calls still runs on this loop, as clients need."""
    token = _callers_loop.set(asyncio.get_running_loop())
    try:
        return await asyncio.wrap_future(_start(lambda: function(*args)))
    finally:
        _callers_loop.reset(token)


def within(seconds: float, function: Callable[[], Any]) -> Any:
    """The result, awaited if need be, or TimeoutError. A blocking call that is late is left behind."""

    def call() -> Any:
        result = function()
        if not inspect.isawaitable(result):
            return result
        if loop := _callers_loop.get():
            return asyncio.run_coroutine_threadsafe(_awaited(result, seconds), loop).result()
        return asyncio.run(_awaited(result, seconds))

    return _start(call).result(seconds)


async def _awaited(pending: Awaitable[T], seconds: float) -> T:
    return await asyncio.wait_for(pending, seconds)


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
