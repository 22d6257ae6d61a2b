"""The present summary of every run, for the pages that span them."""

import time
from collections.abc import Mapping
from contextlib import suppress

import anyio

from critiqor.errors import CritiqorError
from critiqor.fleet.search import current_summary
from critiqor.live.supervisor import Supervisor
from critiqor.runs.folder import RunFolder
from critiqor.runs.summary import RunSummary, summarize, summary_of

SETTLED_SECONDS = 2
"""File times are coarse: a folder that changed this lately could change again and keep its time."""


class Summaries:
    """Remembers those of the runs at rest, so that a page which keeps asking need not read them again."""

    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._known: dict[str, tuple[object, RunSummary]] = {}
        self._reader = anyio.CapacityLimiter(1)  # a second request gains from what the first has read

    async def all(self) -> list[RunSummary]:
        """Oldest first."""
        supervisor = self._supervisor
        followed = {
            run_id: summary_of(run.snapshot(), run.folder.status(), run.info.created_at)
            for run_id, run in supervisor.runs.items()
            if run.caught_up.is_set() and not run.folder.sealed
        }
        runs = await anyio.to_thread.run_sync(self._read, followed, limiter=self._reader)
        for run in runs:
            if run.status == "live":  # another process records it: from the next request on, it has figures
                with suppress(CritiqorError):
                    supervisor.view(supervisor.store.get(run.run_id))
        return runs

    def _read(self, followed: Mapping[str, RunSummary]) -> list[RunSummary]:
        return [followed.get(folder.id) or self._summary(folder) for folder in self._supervisor.store.all()]

    def _summary(self, folder: RunFolder) -> RunSummary:
        known, settings = self._known.get(folder.id), self._supervisor.settings
        try:  # every file but the evidence is replaced whole, which the folder's time shows
            changed = folder.path.stat().st_mtime
            version: object = changed
            if known and known[0] == version:
                return known[1]
            summary = summarize(folder)
            if summary.status == "open":
                changed = folder.events_path.stat().st_mtime
                version = changed, settings
                if known and known[0] == version:
                    return known[1]
                summary = current_summary(folder, lambda: settings)
        except OSError:
            return summarize(folder)
        if summary.status != "live" and not summary.problem and time.time() - changed > SETTLED_SECONDS:
            self._known[folder.id] = version, summary
        return summary
