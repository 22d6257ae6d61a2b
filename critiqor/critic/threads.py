"""Blocking work off the event loop, and calls that must end by a deadline."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Generator, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from time import monotonic
from typing import Any, TypeVar

from critiqor.patience import can_interrupt, interrupting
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
    pending = asyncio.wait_for(_Interruptible(result, monotonic() + seconds), seconds)
    if (loop := _callers_loop.get()) and loop.is_running():
        return asyncio.run_coroutine_threadsafe(pending, loop).result(seconds)
    return wait_for(pending, seconds + GRACE_SECONDS)


class _Late(BaseException):
    """No `except Exception` in a model's code can swallow it."""


class _Interruptible:
    """A coroutine that blocks keeps its loop from cancelling it, so a signal watches each of its steps."""

    def __init__(self, pending: Awaitable[Any], deadline: float) -> None:
        self._pending = pending
        self._deadline = deadline

    def __await__(self) -> Generator[Any, Any, Any]:
        steps = self._awaited()
        step = partial(steps.send, None)
        while True:
            try:
                with interrupting(self._check) if can_interrupt() else nullcontext():
                    waiting_for = step()
            except StopIteration as end:
                return end.value
            except _Late:
                raise TimeoutError from None
            try:
                step = partial(steps.send, (yield waiting_for))
            except BaseException as error:
                step = partial(steps.throw, error)

    async def _awaited(self) -> Any:
        return await self._pending

    def _check(self, frame: object) -> None:
        if monotonic() > self._deadline:
            raise _Late
