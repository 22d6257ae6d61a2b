"""The listings of the runs that were looked at last."""

from collections.abc import Callable
from typing import TypeVar

import anyio

from critiqor.runs.folder import RunFolder
from critiqor.server.evidence.listing import Listing

MOST_LISTINGS = 4

Answer = TypeVar("Answer")


class Shelf:
    def __init__(self) -> None:
        self._listings: dict[object, Listing] = {}
        # One thread for them all, so that browsing cannot crowd out the live pipeline.
        self._reader = anyio.CapacityLimiter(1)

    async def ask(self, folder: RunFolder, question: Callable[[Listing], Answer]) -> Answer:
        return await anyio.to_thread.run_sync(
            self._ask, folder, question, limiter=self._reader, abandon_on_cancel=True
        )

    def _ask(self, folder: RunFolder, question: Callable[[Listing], Answer]) -> Answer:
        # A deleted run's id can be used again, and a run whose session goes on is sealed anew.
        sealed_at = folder.sealed and folder.session_path.stat().st_mtime_ns
        key = folder.id, folder.info().created_at, folder.info().key, sealed_at
        listing = self._listings.pop(key, None) or Listing(folder)
        answer = question(listing)  # a listing that met damaged evidence is not put back
        self._listings[key] = listing
        if len(self._listings) > MOST_LISTINGS:
            del self._listings[next(iter(self._listings))]
        return answer
