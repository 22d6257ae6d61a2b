"""Run History: every run's summary, searched, sorted and paged."""

from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from critiqor.diagnosis import Part, Readiness
from critiqor.fleet.patterns import Pattern, patterns_in
from critiqor.runs.folder import RunFolder, Status
from critiqor.runs.store import RunStore
from critiqor.runs.summary import RunSummary, summarize, summary_path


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
    """Remembers the summaries of finalized runs, so that asking again costs one `stat` for each."""

    def __init__(self, store: RunStore) -> None:
        self._store = store
        self._known: dict[str, tuple[int, RunSummary]] = {}

    def page(self, query: HistoryQuery, followed: Mapping[str, RunSummary]) -> HistoryPage:
        """`followed` holds the current summaries of the runs that are being analysed live."""
        folders = self._store.all()
        runs = [(folder.number, followed.get(folder.id) or self._summary(folder)) for folder in folders]
        matching = [run for number, run in runs if _matches(number, run, query)]
        ordered = _sorted(matching, query)
        return HistoryPage(
            runs=ordered[query.offset : query.offset + query.limit],
            matching=len(matching),
            total=len(runs),
            live=sum(run.status == "live" for _, run in runs),
        )

    def patterns(self) -> PatternList:
        return PatternList(patterns=patterns_in(map(self._summary, self._store.all())))

    def _summary(self, folder: RunFolder) -> RunSummary:
        try:
            written = summary_path(folder).stat().st_mtime_ns
        except OSError:
            return summarize(folder)
        known = self._known.get(folder.id)
        if known is None or known[0] != written:
            known = self._known[folder.id] = written, summarize(folder)
        return known[1]


def _matches(number: int, run: RunSummary, query: HistoryQuery) -> bool:
    if query.status not in (None, run.status) or query.readiness not in (None, run.readiness):
        return False
    if query.before is not None and number >= query.before:
        return False
    if not query.q:
        return True
    path = run.source.path if run.source else None
    fields = (
        run.run_id,
        run.title,
        run.agent,
        run.primary_diagnosis,
        run.mode,
        path,
    )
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
