"""Adding up model calls. Where every run has its list of calls, nothing heavy is imported."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from critiqor.errors import CritiqorError
from critiqor.fleet.moments import LATEST_TIME
from critiqor.runs.calls import Call, Heading, price_key, read_calls, read_heading
from critiqor.runs.names import run_ids

if TYPE_CHECKING:
    from critiqor.analysis.prices import PriceList
    from critiqor.events import TokenUsage
    from critiqor.fleet.repeats import LiveCalls
    from critiqor.settings import Price

Dimension = Literal["day", "agent", "model", "trigger", "job", "run", "project", "subagent"]
Period = Callable[[str, float], str]
"""The row for what a run spent at a time. A row covers one unbroken stretch of each run."""
Detail = Callable[[str, Call], str]
"""The row for one of a run's calls."""
UNKNOWN = "unknown"
NONE = "none"
QUARTER_HOUR = 900
"""A day starts on one, in every time zone."""
SLACK = 60
"""A call just outside a period may be the other record of one just inside."""
_DETAILS: dict[Dimension, Detail] = {
    "agent": lambda _, call: call.agent or UNKNOWN,
    "model": lambda _, call: call.model or UNKNOWN,
    "trigger": lambda _, call: call.trigger or UNKNOWN,
    "job": lambda _, call: call.job or NONE,
    "subagent": lambda run_id, call: f"{run_id}/{call.session}" if call.is_subagent else NONE,
}


@dataclass
class Spend:
    calls: int = 0
    tokens: int = 0
    dollars: float = 0.0
    """For the calls that have a price."""
    unpriced_calls: int = 0

    @property
    def known_dollars(self) -> float | None:
        """None where nothing has a price, or the calls came with no token counts."""
        is_unknown = self.unpriced_calls or (self.calls and not self.tokens)
        return None if is_unknown and not self.dollars else self.dollars

    def add(self, other: "Spend") -> None:
        self.calls += other.calls
        self.tokens += other.tokens
        self.dollars += other.dollars
        self.unpriced_calls += other.unpriced_calls


def spend_of(usage: "TokenUsage", prices: "PriceList") -> Spend:
    from critiqor.analysis.prices import calls_in

    quote = prices.quote(usage)
    unpriced = quote is None and usage.total_tokens > 0
    return Spend(calls_in(usage), usage.total_tokens, quote.dollars if quote else 0.0, int(unpriced))


def day_of(time: float) -> str:
    """The local date."""
    return date.fromtimestamp(min(time, LATEST_TIME)).isoformat()


@dataclass
class SpendReport:
    rows: dict[str, Spend] = field(default_factory=lambda: defaultdict(Spend))
    problems: list[str] = field(default_factory=list)
    """Runs that could not be read to the end."""


@dataclass(frozen=True)
class Spending:
    """What the runs in a folder spent, at today's prices, with open runs counted."""

    root: Path
    prices: Mapping[str, "Price"] = field(default_factory=dict)
    read_only: bool = False
    """Whether a list of calls that had to be made from the evidence is thrown away again."""

    def by(self, dimension: Dimension, since: float = 0, until: float = math.inf) -> SpendReport:
        """Days in order, and anything else dearest first."""
        day, project = cache(day_of), cache(self._project_of)
        periods: dict[Dimension, Period] = {
            "day": lambda _, time: day(time - time % QUARTER_HOUR),
            "run": lambda run_id, _: run_id,
            "project": lambda run_id, _: project(run_id) or UNKNOWN,
        }
        if dimension in periods:
            report = self.by_period(periods[dimension], run_ids(self.root), since, until)
        else:
            report = self._add_up(_DETAILS[dimension], None, run_ids(self.root), since, until)
        dearest_first = sorted(report.rows.items(), key=lambda row: (-row[1].dollars, -row[1].tokens))
        report.rows = dict(sorted(report.rows.items()) if dimension == "day" else dearest_first)
        return report

    def by_period(self, period: Period, ids: Iterable[str], since: float, until: float) -> SpendReport:
        """A run that lies within one row is added as a whole, without a look at its calls."""
        return self._add_up(lambda run_id, call: period(run_id, call.time), period, ids, since, until)

    def _add_up(
        self, detail: Detail, period: Period | None, ids: Iterable[str], since: float, until: float
    ) -> SpendReport:
        report = SpendReport()
        runs = [
            (run_id, heading)
            for run_id, heading in self._headings(ids, report.problems)
            if heading.last >= since - SLACK and heading.first < until + SLACK
        ]
        with _live_calls([heading for _, heading in runs]) as live_calls:
            for run_id, heading in sorted(runs, key=lambda run: run[1].is_imported):
                first, last = heading.first, heading.last
                is_whole = not live_calls and since <= first and last < until
                if is_whole and period and heading.total and period(run_id, first) == period(run_id, last):
                    report.rows[period(run_id, first)].add(Spend(*heading.total))
                    continue
                unpriced: list[Spend] = []
                try:
                    for call in self._calls(run_id, is_listed=last < math.inf):
                        new = live_calls.uncounted(call, run_id, heading) if live_calls else call
                        if new and since <= call.time < until:
                            _add(report.rows[detail(run_id, call)], new, unpriced)
                        while call.settles and unpriced:
                            unpriced.pop().unpriced_calls -= 1
                except CritiqorError as error:
                    report.problems.append(str(error))
        return report

    def _headings(self, ids: Iterable[str], problems: list[str]) -> Iterator[tuple[str, Heading]]:
        """Of the runs that made calls, or may have."""
        key, root = price_key(self.prices), str(self.root)
        for run_id in ids:
            if heading := read_heading(f"{root}/{run_id}", key):
                yield from [(run_id, heading)] if heading.total else ()
                continue
            from critiqor.runs.billing import heading_of
            from critiqor.runs.folder import RunFolder

            try:
                yield run_id, heading_of(RunFolder(self.root / run_id).info())
            except CritiqorError as error:
                problems.append(str(error))

    def _calls(self, run_id: str, *, is_listed: bool) -> Iterable[Call]:
        listed = read_calls(f"{self.root}/{run_id}") if is_listed else None
        return self._calls_in_evidence(run_id) if listed is None else listed

    def _calls_in_evidence(self, run_id: str) -> Iterator[Call]:
        from critiqor.runs.billing import Billing
        from critiqor.runs.evidence import read_events
        from critiqor.runs.folder import RunFolder

        folder = RunFolder(self.root / run_id)
        sealed_size = folder.session_path.stat().st_size if folder.sealed else 0
        billing = Billing(folder.info(), self.prices)
        yield from billing.calls(read_events(folder))
        if sealed_size and not self.read_only:
            billing.keep(folder, sealed_size)

    def _project_of(self, run_id: str) -> str | None:
        from critiqor.fleet.search import current_summary
        from critiqor.runs.folder import RunFolder
        from critiqor.settings import Settings

        return current_summary(RunFolder(self.root / run_id), Settings).project


def _add(row: Spend, call: Call, unpriced: list[Spend]) -> None:
    row.calls += call.calls
    row.tokens += call.tokens
    if call.dollars is not None:
        row.dollars += call.dollars
    elif call.tokens:
        row.unpriced_calls += 1
        unpriced.append(row)


def _live_calls(runs: Sequence[Heading]) -> AbstractContextManager["LiveCalls | None"]:
    """None unless some session can have been recorded live, and also imported or followed again."""
    live = [run for run in runs if not run.is_imported]
    followed = Counter(run.source_path for run in live if run.source_path)
    if not (0 < len(live) < len(runs) or any(times > 1 for times in followed.values())):
        return nullcontext()
    from critiqor.fleet.repeats import LiveCalls

    return closing(LiveCalls())
