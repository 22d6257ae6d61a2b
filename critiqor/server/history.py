"""Run History: every run's summary, searched, sorted and paged."""

import time
from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from critiqor.diagnosis import Part, Readiness
from critiqor.fleet.patterns import Pattern, patterns_in
from critiqor.runs.folder import RunFolder, Status
from critiqor.runs.store import RunStore
from critiqor.runs.summary import RunSummary, summarize

SETTLED_SECONDS = 2
"""File times are coarse: a folder that changed this lately could change again and keep its time."""


class HistoryQuery(Part):
    q: str = Field("", max_length=500)
    status: Status | None = None
    readiness: Readiness | None = None
    before: int | None = None
    """Only runs with a lower number."""
    sort: Literal["run", "started_at", "trust_score", "incidents", "tokens", "cost"] = "run"
    order: Literal["asc", "desc"] = "desc"
    offset: int = Field(0, ge=0)
    limit: int = Field(50, ge=1, le=500)


class HistoryPage(Part):
    runs: list[RunSummary]
    matching: int
    total: int
    live: int


class PatternList(Part):
    patterns: list[Pattern]


class History:
    """Remembers the summaries of finalized runs, so that searching and sorting need not read them again."""

    def __init__(self, store: RunStore) -> None:
        self._store = store
        self._known: dict[str, tuple[float, RunSummary]] = {}

    def page(self, query: HistoryQuery, followed: Mapping[str, RunSummary]) -> HistoryPage:
        """`followed` holds the current summaries of the runs that are being analysed live."""

        def summary(folder: RunFolder) -> RunSummary:
            return followed.get(folder.id) or self._summary(folder)

        everything = self._store.all()
        folders = [folder for folder in everything if query.before is None or folder.number < query.before]
        wanted = slice(query.offset, query.offset + query.limit)
        if query.q or query.status or query.readiness or query.sort != "run":
            found = _sorted([run for run in map(summary, folders) if _matches(run, query)], query)
            runs, matching = found[wanted], len(found)
        else:  # the list as it opens: only the runs on this page need reading
            in_order = folders[::-1] if query.order == "desc" else folders
            runs, matching = [summary(folder) for folder in in_order[wanted]], len(folders)
        live = sum(folder.status() == "live" for folder in everything)
        return HistoryPage(runs=runs, matching=matching, total=len(everything), live=live)

    def patterns(self) -> PatternList:
        return PatternList(patterns=patterns_in(map(self._summary, self._store.all())))

    def _summary(self, folder: RunFolder) -> RunSummary:
        try:
            changed = folder.path.stat().st_mtime  # every file in it is written by renaming
        except OSError:
            return summarize(folder)
        if (known := self._known.get(folder.id)) and known[0] == changed:
            return known[1]
        summary = summarize(folder)
        if summary.status == "finalized" and not summary.problem and time.time() - changed > SETTLED_SECONDS:
            self._known[folder.id] = changed, summary
        return summary


def _matches(run: RunSummary, query: HistoryQuery) -> bool:
    if query.status not in (None, run.status) or query.readiness not in (None, run.readiness):
        return False
    if not query.q:
        return True
    path = run.source.path if run.source else None
    fields = (run.run_id, run.title, run.agent, run.primary_diagnosis, run.mode, path)
    text = " ".join(filter(None, fields)).casefold()
    return all(word in text for word in query.q.casefold().split())


def _sorted(oldest_first: list[RunSummary], query: HistoryQuery) -> list[RunSummary]:
    """Unknown values come last in either order."""
    descending = query.order == "desc"
    if query.sort == "run":
        return oldest_first[::-1] if descending else oldest_first
    known = [run for run in reversed(oldest_first) if getattr(run, query.sort) is not None]
    unknown = [run for run in reversed(oldest_first) if getattr(run, query.sort) is None]
    return sorted(known, key=lambda run: getattr(run, query.sort), reverse=descending) + unknown
