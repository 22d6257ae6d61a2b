"""Calling any agent once, from synchronous or asynchronous code."""

import asyncio
import contextvars
import inspect
import os
import threading
import weakref
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from critiqor.sdk.adapter import Adapter, adapter_for
from critiqor.sdk.responses import response_text

T = TypeVar("T")


def call_agent(agent: Any, prompt: Any, /, *args: Any, **kwargs: Any) -> Any:
    """What the agent returns. A streamed answer is joined into one text."""
    result = (adapter_for(agent) or Adapter()).call(agent, prompt, *args, **kwargs)
    if inspect.isawaitable(result) or isinstance(result, AsyncIterator):
        return wait_for(result)
    return _joined(result)


async def acall_agent(agent: Any, prompt: Any, /, *args: Any, **kwargs: Any) -> Any:
    """An agent that is only synchronous runs in a thread, so that it does not block the event loop."""
    adapter = adapter_for(agent) or Adapter()
    if call := adapter.async_call(agent):
        return await _settled(call(prompt, *args, **kwargs))
    return await _settled(
        await asyncio.to_thread(lambda: _joined(adapter.call(agent, prompt, *args, **kwargs)))
    )


def _joined(result: Any) -> Any:
    return "".join(map(response_text, result)) if isinstance(result, Iterator) else result


async def _settled(result: Any) -> Any:
    if inspect.isawaitable(result):
        result = await result
    if isinstance(result, AsyncIterator):
        return "".join([response_text(part) async for part in result])
    return _joined(result)


class _Waiter:
    """A thread's own event loop. It outlives each call, because an agent's clients stay bound to it."""

    def __init__(self) -> None:
        self.process = os.getpid()
        self.runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self.helper = ThreadPoolExecutor(1, "critiqor-agent")
        self.closer = weakref.finalize(self, self.runner.get_loop().close)


_thread = threading.local()


def wait_for(pending: Awaitable[Any] | AsyncIterator[Any], seconds: float | None = None) -> Any:
    """The result, from synchronous code. After `seconds`, one that blocks its event loop is left behind."""
    waiter: _Waiter | None = getattr(_thread, "waiter", None)
    if waiter is None or waiter.process != os.getpid():
        waiter = _thread.waiter = _Waiter()
    context = contextvars.copy_context()
    if _in_event_loop():  # as in a notebook: this thread cannot enter a second loop
        return waiter.helper.submit(context.run, wait_for, pending, seconds).result()
    if seconds is None:
        return waiter.runner.run(_settled(pending), context=context)
    running = start_thread(lambda: waiter.runner.run(_settled(pending), context=context))
    try:
        return running.result(seconds)
    finally:
        if not running.done():
            waiter.closer.atexit = False  # a running loop cannot be closed
            _thread.waiter = None


def start_thread(function: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    # Not a pool: its threads are joined at exit, so one hung call would keep the program from ending.
    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return future


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
