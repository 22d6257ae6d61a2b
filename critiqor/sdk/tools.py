"""Wrapping a tool so that it is watched, and otherwise behaves exactly as before."""

import inspect
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from functools import wraps
from typing import Any, TypeVar, cast

Tool = TypeVar("Tool", bound=Callable[..., Any])
End = Callable[[Any, BaseException | None], object]
Begin = Callable[[dict[str, Any]], End | None]
"""Told of a call's arguments; what it returns, if anything, is told of the outcome. Only the guard raises."""

STREAMED_ITEMS_KEPT = 1000


def watched(function: Tool, begin: Begin) -> Tool:
    if not callable(function):
        raise TypeError(f"wrap_tool(name, function) needs a function, not {type(function).__name__}.")
    names = _positional_names(function)

    def start(args: tuple[Any, ...], kwargs: dict[str, Any]) -> End:
        named = dict(zip(names, args, strict=False), **kwargs)
        if len(args) > len(names):
            named["*args"] = args[len(names) :]
        return begin(named) or (lambda result, error: None)

    # Frameworks inspect a tool to decide how to call it, so the wrapper is of the same kind.
    if inspect.iscoroutinefunction(function):
        wrap = _coroutine_wrapper
    elif inspect.isasyncgenfunction(function):
        wrap = _async_generator_wrapper
    else:
        wrap = _generator_wrapper if inspect.isgeneratorfunction(function) else _plain_wrapper
    return cast(Tool, wraps(function)(wrap(function, start)))


def _positional_names(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # many built-ins have no signature
        return []
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


def _plain_wrapper(function: Callable[..., Any], start: Callable[..., End]) -> Callable[..., Any]:
    def tool(*args: Any, **kwargs: Any) -> Any:
        end = start(args, kwargs)
        try:
            result = function(*args, **kwargs)
        except BaseException as error:
            end(None, error)
            raise
        if inspect.iscoroutine(result):
            return _awaited(lambda: result, end)
        end(result, None)
        return result

    return tool


def _coroutine_wrapper(function: Callable[..., Any], start: Callable[..., End]) -> Callable[..., Any]:
    async def tool(*args: Any, **kwargs: Any) -> Any:
        return await _awaited(lambda: function(*args, **kwargs), start(args, kwargs))

    return tool


async def _awaited(call: Callable[[], Awaitable[Any]], end: End) -> Any:
    try:
        result = await call()
    except BaseException as error:
        end(None, error)
        raise
    end(result, None)
    return result


class _Stream:
    """Gathers what a generator yields, and reports it however the generator ends."""

    def __init__(self, end: End) -> None:
        self._end = end
        self._items: deque[Any] = deque(maxlen=STREAMED_ITEMS_KEPT)

    def __enter__(self) -> Callable[[Any], Any]:
        return self._note

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._end(list(self._items), None if isinstance(error, GeneratorExit) else error)

    def _note(self, item: Any) -> Any:
        self._items.append(item)
        return item


def _generator_wrapper(function: Callable[..., Any], start: Callable[..., End]) -> Callable[..., Any]:
    def tool(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        with _Stream(start(args, kwargs)) as note:
            source = function(*args, **kwargs)
            resume, value = source.send, None
            while True:
                try:
                    item = note(resume(value))
                except StopIteration as stop:
                    return stop.value
                try:
                    resume, value = source.send, (yield item)
                except BaseException as error:
                    resume, value = source.throw, error

    return tool


def _async_generator_wrapper(function: Callable[..., Any], start: Callable[..., End]) -> Callable[..., Any]:
    async def tool(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        with _Stream(start(args, kwargs)) as note:
            source = function(*args, **kwargs)
            resume, value = source.asend, None
            while True:
                try:
                    item = note(await resume(value))
                except StopAsyncIteration:
                    return
                try:
                    resume, value = source.asend, (yield item)
                except BaseException as error:
                    resume, value = source.athrow, error

    return tool
