"""Adding up model calls. Where every run has its list of calls, nothing heavy is imported."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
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
    from critiqor.settings import Price

Dimension = Literal["day", "agent", "model", "trigger", "job", "run", "project", "subagent"]
Naming = Callable[[str, Call], str | None]
"""From a run's id and one of its calls, the row that the call belongs to. None leaves it out."""
UNKNOWN = "unknown"
NONE = "none"
QUARTER_HOUR = 900
"""A day starts on one, in every time zone."""
_SLACK = 60
"""A call just outside a period may be the other record of one just inside."""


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
        report = self.rows(self._naming(dimension), since, until)
        dearest_first = sorted(report.rows.items(), key=lambda row: (-row[1].dollars, -row[1].tokens))
        report.rows = dict(sorted(report.rows.items()) if dimension == "day" else dearest_first)
        return report

    def rows(self, name: Naming, since: float, until: float) -> SpendReport:
        report = SpendReport()
        runs = [
            (run_id, heading, is_listed)
            for run_id, heading, is_listed in self._headings(report.problems)
            if heading.last >= since - _SLACK and heading.first < until + _SLACK
        ]
        with ExitStack() as stack:
            live_calls = None
            if _may_repeat([heading for _, heading, _ in runs]):
                from critiqor.fleet.repeats import LiveCalls

                live_calls = stack.enter_context(closing(LiveCalls()))
            for run_id, heading, is_listed in sorted(runs, key=lambda run: run[1].is_imported):
                unpriced: list[Spend] = []
                try:
                    for call in self._calls(run_id, is_listed=is_listed):
                        is_new = not (live_calls and live_calls.is_repeat(call, run_id, heading))
                        if is_new and since <= call.time < until and (row := name(run_id, call)):
                            _add(report.rows[row], call, unpriced)
                        while call.settles and unpriced:
                            unpriced.pop().unpriced_calls -= 1
                except CritiqorError as error:
                    report.problems.append(str(error))
        return report

    def _headings(self, problems: list[str]) -> Iterator[tuple[str, Heading, bool]]:
        key = price_key(self.prices)
        for run_id in run_ids(self.root):
            if heading := read_heading(f"{self.root}/{run_id}", key):
                yield run_id, heading, True
                continue
            from critiqor.runs.billing import heading_of
            from critiqor.runs.folder import RunFolder

            try:
                yield run_id, heading_of(RunFolder(self.root / run_id).info()), False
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
        yield from filter(None, map(billing.take, read_events(folder)))
        if sealed_size and not self.read_only:
            billing.keep(folder, sealed_size)

    def _naming(self, dimension: Dimension) -> Naming:
        day, project = cache(day_of), cache(self._project_of)
        namings: dict[Dimension, Naming] = {
            "day": lambda _, call: day(call.time - call.time % QUARTER_HOUR),
            "agent": lambda _, call: call.agent or UNKNOWN,
            "model": lambda _, call: call.model or UNKNOWN,
            "trigger": lambda _, call: call.trigger or UNKNOWN,
            "job": lambda _, call: call.job or NONE,
            "run": lambda run_id, _: run_id,
            "project": lambda run_id, _: project(run_id) or UNKNOWN,
            "subagent": lambda run_id, call: f"{run_id}/{call.session}" if call.is_subagent else NONE,
        }
        return namings[dimension]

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


def _may_repeat(runs: Sequence[Heading]) -> bool:
    """Whether some session can have been recorded live, and also imported or followed again."""
    live = [run for run in runs if not run.is_imported]
    followed = Counter(run.source_path for run in live if run.source_path)
    return 0 < len(live) < len(runs) or any(times > 1 for times in followed.values())
