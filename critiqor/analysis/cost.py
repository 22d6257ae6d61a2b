"""The ledger: what the run spent, and how much of it each finding wasted."""

from collections.abc import Sequence
from typing import NamedTuple

from critiqor.analysis.prices import PriceList
from critiqor.detector import Run
from critiqor.diagnosis import CostAnalysis, Tokens
from critiqor.events import Event, TokenUsage
from critiqor.findings import Waste
from critiqor.steps import Step


class Wasted(NamedTuple):
    tokens: int = 0
    dollars: float | None = None


class Ledger:
    def __init__(self, prices: PriceList) -> None:
        self._prices = prices
        self._calls: list[tuple[TokenUsage, float | None]] = []

    def record(self, event: Event, step: Step | None, run: Run) -> None:
        if type(event) is TokenUsage:
            charge = self._prices.charge(event)
            self._calls.append((event, charge.total if charge else None))
            if charge:
                run.spent = (run.spent or 0) + charge.total

    def attribute(self, claims: Sequence[Waste | None]) -> list[Wasted]:
        """What each claim wasted. A token goes to the first claim that covers it."""
        taken: set[int] = set()
        results = []
        for claim in claims:
            calls = [
                (usage, cost)
                for usage, cost in self._calls
                if claim
                and usage.session == claim.start.session
                and usage.seq not in taken
                and claim.start.seq <= usage.seq <= (claim.end or usage).seq
            ]
            taken.update(usage.seq for usage, _ in calls)
            costs = [cost for _, cost in calls if cost is not None]
            results.append(
                Wasted(sum(usage.total_tokens for usage, _ in calls), sum(costs) if costs else None)
            )
        return results

    def analysis(self, wasted: Sequence[Wasted]) -> CostAnalysis:
        if not self._calls:
            return CostAnalysis()
        usages = [usage for usage, _ in self._calls]
        costs = [cost for _, cost in self._calls if cost is not None]
        return CostAnalysis(
            tokens=Tokens(
                input=sum(usage.input for usage in usages),
                output=sum(usage.output for usage in usages),
                cache_read=sum(usage.cache_read or 0 for usage in usages),
                cache_write=sum(usage.cache_write or 0 for usage in usages),
                total=sum(usage.total_tokens for usage in usages),
            ),
            total_cost=sum(costs) if len(costs) == len(usages) else None,
            known_cost=sum(costs) if costs else None,
            wasted_tokens=sum(part.tokens for part in wasted),
        )
