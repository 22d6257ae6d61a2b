"""Adding up model calls."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from critiqor.analysis.prices import Bill, PriceList, calls_in
from critiqor.errors import CritiqorError
from critiqor.events import TokenUsage
from critiqor.fleet.repeats import LiveCalls
from critiqor.runs.evidence import read_events
from critiqor.runs.folder import RunFolder
from critiqor.runs.store import RunStore
from critiqor.runs.summary import summarize
from critiqor.settings import Settings

Dimension = Literal["day", "agent", "model", "trigger", "job"]
UNKNOWN = "unknown"
LATEST_TIME = 2**35


@dataclass
class Spend:
    calls: int = 0
    tokens: int = 0
    dollars: float = 0.0
    """For the calls that have a price."""
    unpriced_calls: int = 0

    @property
    def known_dollars(self) -> float | None:
        """None if no call has a price."""
        return None if self.unpriced_calls >= max(1, self.calls) and not self.dollars else self.dollars

    def add(self, other: "Spend") -> None:
        self.calls += other.calls
        self.tokens += other.tokens
        self.dollars += other.dollars
        self.unpriced_calls += other.unpriced_calls


def spend_of(usage: TokenUsage, prices: PriceList) -> Spend:
    quote = prices.quote(usage)
    unpriced = quote is None and usage.total_tokens > 0
    return Spend(calls_in(usage), usage.total_tokens, quote.dollars if quote else 0.0, int(unpriced))


def day_of(time: float) -> str:
    """The local date."""
    return date.fromtimestamp(min(time, LATEST_TIME)).isoformat()


@dataclass
class SpendReport:
    rows: dict[str, Spend]
    problems: list[str]
    """Runs that could not be read to the end."""


def spend_by(store: RunStore, settings: Settings, by: Dimension, since: float = 0) -> SpendReport:
    """From the evidence itself, so open runs count and today's prices apply."""
    prices = PriceList(settings.prices)
    rows: defaultdict[str, Spend] = defaultdict(Spend)
    problems = []
    runs = []
    for folder in store.all():
        try:
            if not since or (summarize(folder).ended_at or since) >= since:
                runs.append((folder, folder.info()))
        except CritiqorError as error:
            problems.append(str(error))
    with closing(LiveCalls()) as live_calls:
        for folder, info in sorted(runs, key=lambda run: run[1].is_imported):
            try:
                calls = (
                    (usage, time, not live_calls.is_repeat(usage, info) and time >= since)
                    for usage, time in _model_calls(folder, info.created_at)
                )
                _add_run(rows, by, calls, Bill(prices))
            except CritiqorError as error:
                problems.append(str(error))
    if by == "day":
        return SpendReport(dict(sorted(rows.items())), problems)
    return SpendReport(
        dict(sorted(rows.items(), key=lambda row: (-row[1].dollars, -row[1].tokens))), problems
    )


def _add_run(
    rows: defaultdict[str, Spend], by: Dimension, calls: Iterator[tuple[TokenUsage, float, bool]], bill: Bill
) -> None:
    """Each call comes with its time and whether it counts. All go on the bill, for a stated total's sake."""
    unpriced: list[Spend] = []
    for usage, time, counts in calls:
        spend = spend_of(replace(usage, time=time), bill)
        if counts:
            name = day_of(time) if by == "day" else getattr(usage, by)
            row = rows[name or ("none" if by == "job" else UNKNOWN)]
            row.add(spend)
            unpriced += [row] * spend.unpriced_calls
        while usage.cost_so_far and unpriced:
            unpriced.pop().unpriced_calls -= 1


def _model_calls(folder: RunFolder, time: float) -> Iterator[tuple[TokenUsage, float]]:
    """Each with the time, agent, trigger and job that were in force in its session."""
    contexts: dict[str, tuple[str | None, str | None, str | None]] = {}
    for event in read_events(folder):
        agent, trigger, job = contexts.get(event.session, (None, None, None))
        if event.trigger and event.trigger != trigger:
            job = None
        contexts[event.session] = context = (event.agent or agent, event.trigger or trigger, event.job or job)
        time = event.time or time
        if type(event) is TokenUsage:
            event.agent, event.trigger, event.job = context
            yield event, time
