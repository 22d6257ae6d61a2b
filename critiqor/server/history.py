"""Run History: every run's summary, filtered, counted, sorted and paged."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from critiqor.diagnosis import Part, Readiness
from critiqor.fleet.search import Count, Facet, RunFilter
from critiqor.runs.folder import Status
from critiqor.runs.summary import RunSummary


class HistoryQuery(RunFilter):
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
    counts: dict[Facet, list[Count]]
    matching: int
    total: int
    live: int


def history_page(oldest_first: Sequence[RunSummary], query: HistoryQuery) -> HistoryPage:
    candidates = [
        run
        for run in oldest_first
        if query.status in (None, run.status) and query.readiness in (None, run.readiness)
        if query.before is None or int(run.run_id.removeprefix("run_")) < query.before
    ]
    found = _sorted([run for run in candidates if query.matches(run)], query)
    return HistoryPage(
        runs=found[query.offset : query.offset + query.limit],
        counts=query.counts(candidates),
        matching=len(found),
        total=len(oldest_first),
        live=sum(run.status == "live" for run in oldest_first),
    )


def _sorted(oldest_first: list[RunSummary], query: HistoryQuery) -> list[RunSummary]:
    """Unknown values come last in either order."""
    descending = query.order == "desc"
    if query.sort == "run":
        return oldest_first[::-1] if descending else oldest_first
    field = "known_cost" if query.sort == "cost" else query.sort
    known = [run for run in reversed(oldest_first) if getattr(run, field) is not None]
    unknown = [run for run in reversed(oldest_first) if getattr(run, field) is None]
    return sorted(known, key=lambda run: getattr(run, field), reverse=descending) + unknown
