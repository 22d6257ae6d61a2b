"""What a model call cost: as reported, else at the user's prices, else at list prices, else unknown."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from critiqor.events import TokenUsage
from critiqor.settings import Price

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

MILLION = 1e6
LOCAL_RUNTIMES = frozenset({"ollama", "lmstudio", "vllm", "sglang", "llamacpp", "llama-cpp", "mlx", "local"})
"""These serve open models under the names that hosted ones are priced by."""
PRICE_PERIOD_SECONDS = 1800
"""Dated and off-peak prices change on the hour or the half hour."""
FAR_FUTURE = datetime(2999, 1, 1, 12, tzinfo=UTC).timestamp()
"""Stands in for a missing time, which so gets the newest price without a look at the clock."""
LONGEST_NAME = 200


class Rates(NamedTuple):
    """Dollars for a million tokens of each kind."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    def cost(self, uncached: int, output: int, read: int, written: int) -> float:
        return (
            uncached * self.input + output * self.output + read * self.cache_read + written * self.cache_write
        ) / MILLION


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


_Tariff = tuple[list[int], list[Rates | None]]
"""The prompt sizes above which the price changes, and the rates up to, between and above them."""


class PriceList:
    def __init__(self, configured: Mapping[str, Price]) -> None:
        self._configured = {
            name.lower(): _rates(price.input, price.output, price.cache_read, price.cache_write)
            for name, price in configured.items()
        }
        self._latest: tuple[object, _Tariff] = None, ([], [None])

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
        rates = self._rates_for(usage)
        listed = rates.cost(*token_counts(usage)) if rates else 0
        if usage.cost:
            return Quote(usage.cost, rates if rates and listed else USUAL_PROPORTIONS)
        return Quote(listed, rates) if rates else None

    def _rates_for(self, usage: TokenUsage) -> Rates | None:
        if not usage.model:
            return None
        asked = usage.provider, usage.model, (usage.time or FAR_FUTURE) // PRICE_PERIOD_SECONDS
        latest = self._latest
        if asked != latest[0]:
            latest = self._latest = asked, self._look_up(usage.provider or "", usage.model, usage.time)
        starts, tiers = latest[1]
        return tiers[bisect_left(starts, usage.prompt_tokens) if starts else 0]

    def _look_up(self, provider: str, model: str, time: float | None) -> _Tariff:
        provider, model = provider[:LONGEST_NAME].lower(), model[:LONGEST_NAME].lower()
        for name in (f"{provider}/{model}", model, model.rpartition("/")[2]):
            if name in self._configured:
                return [], [self._configured[name]]
        return _list_prices(provider, model, int(min(time or FAR_FUTURE, FAR_FUTURE) // PRICE_PERIOD_SECONDS))


def token_counts(usage: TokenUsage) -> tuple[int, int, int, int]:
    """In the order of `Rates` and `Charge`."""
    return usage.input, usage.output, usage.cache_read or 0, usage.cache_write or 0


def _rates(uncached: float, output: float, read: float | None, written: float | None) -> Rates:
    return Rates(
        uncached, output, uncached if read is None else read, uncached if written is None else written
    )


@lru_cache(maxsize=256)
def _list_prices(provider: str, model: str, period: int) -> _Tariff:
    listing = _listing(provider, model)
    if listing is None:
        return [], [None]
    price = listing.get_prices(datetime.fromtimestamp(period * PRICE_PERIOD_SECONDS, UTC))
    kinds = (price.input_mtok, price.output_mtok, price.cache_read_mtok, price.cache_write_mtok)
    starts = sorted({tier.start for kind in kinds for tier in getattr(kind, "tiers", ())})
    tiers: list[Rates | None] = []
    for prompt in (0, *(start + 1 for start in starts)):
        uncached, output, read, written = (_rate_at(kind, prompt) for kind in kinds)
        tiers.append(_rates(uncached, output or 0, read, written) if uncached else None)
    return starts, tiers


def _rate_at(price: Any, prompt_tokens: int) -> float | None:
    if not hasattr(price, "tiers"):
        return None if price is None else float(price)
    reached = [tier.price for tier in price.tiers if prompt_tokens > tier.start]
    return float(reached[-1] if reached else price.base)


@lru_cache(maxsize=256)
def _listing(provider: str, model: str) -> "ModelInfo | None":
    if provider in LOCAL_RUNTIMES or model.partition("/")[0] in LOCAL_RUNTIMES:
        return None
    from genai_prices.data_snapshot import get_snapshot

    for provider_id, name in _spellings(provider, model):
        try:
            return get_snapshot().find_provider_model(name, None, provider_id, None)[1]
        except LookupError:
            continue
    return None


def _spellings(provider: str, model: str) -> Iterator[tuple[str | None, str]]:
    """Most exact first. Behind a proxy that the list does not know, a model has its maker's price."""
    if provider:
        yield provider, model
    prefix, slash, rest = model.partition("/")
    if slash:
        yield prefix, rest
    yield None, model.rpartition("/")[2]
