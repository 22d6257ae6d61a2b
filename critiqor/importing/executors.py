"""Where the work of a batch runs: in this process, in several, or on a Dask cluster."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from critiqor.errors import CritiqorError

CONNECT_SECONDS = 10
TASKS_PER_WORKER = 16

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    executor: Executor | None = None
    """None works in this process."""
    count: int = 1

    def in_order(
        self, work: Callable[[Item], Result], items: Iterable[Item | None]
    ) -> Iterator[Result | None]:
        """Like `Executor.map`, but it takes `items` only as fast as it needs them. None gives None."""
        if self.executor is None:
            yield from (None if item is None else work(item) for item in items)
            return
        pending: deque[Future[Result] | None] = deque()
        try:
            for item in items:
                pending.append(None if item is None else self.executor.submit(work, item))
                while len(pending) > self.count * TASKS_PER_WORKER:
                    yield future.result() if (future := pending.popleft()) else None
            while pending:
                yield future.result() if (future := pending.popleft()) else None
        except BrokenExecutor as error:
            raise _interrupted("A worker was killed, perhaps for want of memory") from error
        finally:
            for future in filter(None, pending):
                future.cancel()


@contextmanager
def processes(jobs: int) -> Iterator[Workers]:
    if jobs == 1:
        yield Workers()
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    # Not forked: a fork would copy the locks that the parent's threads hold.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _serve_the_parent)
    try:
        yield Workers(pool, jobs)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError as error:
        raise CritiqorError('--scheduler needs Dask. Run `pip install ".[dask]"` in the checkout.') from error
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CritiqorError(
            f"No Dask scheduler answers at {address} ({error}). Check the address, or start `dask scheduler`."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise CritiqorError(f"{address} has no workers. Start one: `dask worker {address}`.") from error
        try:
            yield Workers(client.get_executor(pure=False), max(1, sum(client.nthreads().values())))
        except (dask.KilledWorker, CancelledError) as error:
            raise _interrupted("The cluster lost the work") from error


def _interrupted(cause: str) -> CritiqorError:
    return CritiqorError(f"{cause}. Run the command again: it goes on from where it stopped.")


def _serve_the_parent() -> None:
    """Leaves Ctrl-C to the parent, and does not outlive one that is killed."""
    import multiprocessing

    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
