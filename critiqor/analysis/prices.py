"""What a model call cost: as reported, else at the user's prices, else at list prices, else unknown."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import NamedTuple

from critiqor.analysis.list_prices import FAR_FUTURE, Band, Rates, Tariff, band, list_price
from critiqor.events import TokenUsage
from critiqor.settings import Price

PRICE_PERIOD_SECONDS = 1800
"""Dated and off-peak prices change on the hour or the half hour."""
LONGEST_NAME = 200
USUAL_PROPORTIONS = Rates(1, 5, 0.1, 1.25)
"""Only ever divides a reported cost among the kinds of token, when the model's rates are unknown."""


class Charge(NamedTuple):
    """Dollars for each kind of token in one call."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    @property
    def total(self) -> float:
        return sum(self)


class Quote(NamedTuple):
    """A call's cost, and the rates in proportion to which its tokens share that cost."""

    dollars: float
    rates: Rates


class PriceList:
    def __init__(self, configured: Mapping[str, Price]) -> None:
        self.configured = configured
        self._tariffs = {
            name.lower(): Tariff([], [band(p.input, p.output, p.cache_read, p.cache_write, p.cache_write_1h)])
            for name, p in configured.items()
        }
        self._latest: tuple[object, Tariff | None] = None, None

    def charge(self, usage: TokenUsage) -> Charge | None:
        """None when the price is unknown. A reported cost of zero counts as not reported."""
        quote = self.quote(usage)
        if quote is None:
            return None
        parts = [count * rate for count, rate in zip(token_counts(usage), quote.rates, strict=True)]
        whole = sum(parts)
        if not whole:
            return Charge(quote.dollars, 0, 0, 0)
        return Charge(*(quote.dollars * part / whole for part in parts))

    def quote(self, usage: TokenUsage) -> Quote | None:
        prices = self._band_for(usage)
        if prices is None:
            return Quote(usage.cost, USUAL_PROPORTIONS) if usage.cost else None
        rates = _blended(prices, usage) if usage.cache_write_1h else prices.rates
        listed = rates.cost(*token_counts(usage))
        if usage.cost:
            return Quote(usage.cost, rates if listed else USUAL_PROPORTIONS)
        fees = (usage.web_searches or 0) * prices.web_search + (usage.file_searches or 0) * prices.file_search
        return Quote(listed + fees, rates)

    def _band_for(self, usage: TokenUsage) -> Band | None:
        if not usage.model:
            return None
        period = min(usage.time or FAR_FUTURE, FAR_FUTURE) // PRICE_PERIOD_SECONDS
        asked = usage.provider or "", usage.model, usage.tier, period * PRICE_PERIOD_SECONDS
        latest = self._latest
        if asked != latest[0]:
            latest = self._latest = asked, self._look_up(*asked)
        if (tariff := latest[1]) is None:
            return None
        is_banded = tariff.starts and not usage.summed
        return tariff.bands[bisect_left(tariff.starts, usage.prompt_tokens) if is_banded else 0]

    def _look_up(self, provider: str, model: str, tier: str | None, time: float) -> Tariff | None:
        provider, model = provider[:LONGEST_NAME].lower(), model[:LONGEST_NAME].lower()
        for name in (f"{provider}/{model}", model, model.rpartition("/")[2]):
            if name in self._tariffs:
                return self._tariffs[name]
        return list_price(provider, model, tier and tier[:LONGEST_NAME].lower(), time)


class Bill(PriceList):
    """Prices one run's calls in order, so that a total which the source states can settle them."""

    def __init__(self, prices: PriceList) -> None:
        super().__init__(prices.configured)
        self._dollars = 0.0

    def quote(self, usage: TokenUsage) -> Quote | None:
        quote = super().quote(usage)
        if usage.cost_so_far:
            quote = Quote(usage.cost_so_far - self._dollars, quote.rates if quote else USUAL_PROPORTIONS)
        if quote:
            self._dollars += quote.dollars
        return quote


def calls_in(usage: TokenUsage) -> int:
    """What a stated total adds to the calls before it is no further call."""
    return int(usage.cost_so_far is None or not usage.summed)


def token_counts(usage: TokenUsage) -> tuple[int, int, int, int]:
    """In the order of `Rates` and `Charge`."""
    return usage.input, usage.output, usage.cache_read or 0, usage.cache_write or 0


def _blended(prices: Band, usage: TokenUsage) -> Rates:
    """With one write rate for the call's mix of five-minute and one-hour writes."""
    hour, written = usage.cache_write_1h or 0, usage.cache_write or 0
    if hour >= written:
        return prices.hour_rates
    mixed = hour * prices.hour_rates.cache_write + (written - hour) * prices.rates.cache_write
    return prices.rates._replace(cache_write=mixed / written)
