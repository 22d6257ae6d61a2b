"""Many model-bound jobs at once."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import copy_context
from typing import TypeVar

from critiqor.critic.threads import lending_the_loop
from critiqor.errors import CritiqorError
from critiqor.sdk.calling import wait_for

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, int], object]


def in_parallel(
    work: Callable[[Item], Result], items: Sequence[Item], concurrency: int, progress: Progress | None = None
) -> list[Result | Exception]:
    """The results in order, with an item's exception in the place of its result."""
    if concurrency < 1:
        raise CritiqorError(f"concurrency must be at least 1, not {concurrency}.")

    def attempt(item: Item) -> Result | Exception:
        try:
            return work(item)
        except Exception as error:
            return error

    async def attempt_all() -> list[Result | Exception]:
        with lending_the_loop():
            futures = [asyncio.wrap_future(pool.submit(copy_context().run, attempt, item)) for item in items]
        with nullcontext(progress) if progress else _bar() as report:
            for done, finishing in enumerate(asyncio.as_completed(futures), 1):
                await finishing
                report(done, len(futures))
        return [future.result() for future in futures]

    pool = ThreadPoolExecutor(concurrency)
    try:
        return list(wait_for(attempt_all()))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not go on to spend on the rest


@contextmanager
def _bar() -> Iterator[Progress]:
    from rich import console, progress

    screen = console.Console(stderr=True)
    with progress.Progress(console=screen, transient=True, disable=not screen.is_terminal) as bar:
        job = bar.add_task("Working", total=None)
        yield lambda done, total: bar.update(job, completed=done, total=total)
