"""List prices, from the installed genai-prices package."""

import math
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from critiqor.lazy_regex import regex
from critiqor.recent import Recent

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

MILLION = 1e6
LOCAL_RUNTIMES = frozenset({"ollama", "lmstudio", "vllm", "sglang", "llamacpp", "llama-cpp", "mlx", "local"})
"""These serve open models under the names that hosted ones are priced by."""
FAR_FUTURE = datetime(2999, 1, 1, 12, tzinfo=UTC).timestamp()
"""Stands in for a missing time, which so gets the newest price without a look at the clock."""
HOUR_WRITE_FACTOR = 2
"""Of the input rate. Anthropic's rule, for the resellers that list only the five-minute rate."""
_BEDROCK_ID = regex(r"(?:[a-z-]+\.)?[a-z]+\.([a-z].*?)(?:-v\d+(?::\d+)?)?")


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


class Band(NamedTuple):
    """What a model costs for prompts of some range of sizes."""

    rates: Rates
    hour_rates: Rates
    """With cache writes that are kept for an hour."""
    web_search: float = 0
    file_search: float = 0
    """Dollars for each use."""


class Tariff(NamedTuple):
    starts: list[int]
    """The prompt sizes above which the price changes."""
    bands: list[Band]
    """Up to, between and above them."""


def band(
    uncached: float, output: float, read: float | None, written: float | None, hour: float | None
) -> Band:
    """A cache rate that is left out is the input rate, and a one-hour rate the write rate."""
    rates = Rates(
        uncached, output, uncached if read is None else read, uncached if written is None else written
    )
    return Band(rates, rates if hour is None else rates._replace(cache_write=hour))


FREE = Tariff([], [band(0, 0, 0, 0, 0)])


class Standing(NamedTuple):
    """A model's standard price, and the times between which it holds."""

    tariff: Tariff | None
    since: float
    until: float


standing_prices: Recent[tuple[str, str], Standing] = Recent(256)
"""By provider and model. Where it has the answer, the list need not be loaded."""


@lru_cache(maxsize=256)
def list_price(provider: str, model: str, tier: str | None, time: float) -> Tariff | None:
    if model.endswith(":free"):
        return FREE
    known = standing_prices.get((provider, model))
    if known and tier is None and known.since <= time < known.until:
        return known.tariff
    listing = _listing(provider, model)
    tariff = _tariff(listing, provider, model, tier, time) if listing else None
    if tier is None and (changes := _changes(listing)) is not None:
        since = max((change for change in changes if change <= time), default=0)
        until = min((change for change in changes if change > time), default=math.inf)
        standing_prices[provider, model] = Standing(tariff, since, until)
    return tariff


def _changes(listing: "ModelInfo | None") -> list[float] | None:
    """When its standard price changes. None if that is by the time of day."""
    prices = listing.prices if listing and isinstance(listing.prices, list) else []
    days = [getattr(price.constraint, "start_date", None) for price in prices if price.constraint]
    return None if None in days else [datetime.fromisoformat(f"{day}T00Z").timestamp() for day in days]


def _tariff(listing: "ModelInfo", provider: str, model: str, tier: str | None, time: float) -> Tariff | None:
    price, factor = _price_at(listing, tier, datetime.fromtimestamp(time, UTC))
    if not price.input_mtok:
        # What one host gives away, another sells.
        is_free = not any(vars(price).values()) and listing is _find(provider, model)
        return FREE if is_free else None
    kinds = (price.input_mtok, price.output_mtok, price.cache_read_mtok, price.cache_write_mtok)
    starts = sorted({step.start for kind in kinds for step in getattr(kind, "tiers", ())})
    return Tariff(starts, [_band(price, prompt, factor) for prompt in (0, *(start + 1 for start in starts))])


def _price_at(listing: "ModelInfo", tier: str | None, moment: datetime) -> tuple["ModelPrice", float]:
    """And what to multiply its token rates by, where the list has no rates for the tier at that time."""
    standard = listing.get_prices(moment)
    if tier is None:
        return standard, 1
    context = dict.fromkeys(("speed", "service_tier", "processing"), tier)
    if (price := listing.get_prices(moment, context)) != standard:
        return price, 1
    newest = datetime.fromtimestamp(FAR_FUTURE, UTC)
    usual, special = listing.get_prices(newest), listing.get_prices(newest, context)
    # The fast mode of some Claude models is listed only as a model of OpenRouter's.
    dotted = re.sub(r"(\d)-(\d)", r"\1.\2", listing.id)
    resold = _find("openrouter", f"anthropic/{dotted}-{tier}")
    if special == usual and resold and resold.id.endswith(tier):
        special = resold.get_prices(newest)
    rate, usual_rate = _rate_at(special.input_mtok, 0), _rate_at(usual.input_mtok, 0)
    return standard, rate / usual_rate if rate and usual_rate else 1


def _band(price: "ModelPrice", prompt: int, factor: float) -> Band:
    kinds = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
    rates = (_rate_at(getattr(price, f"{kind}_mtok"), prompt) for kind in kinds)
    uncached, output, read, written, hour = (rate and rate * factor for rate in rates)
    if hour is None and uncached and written:
        hour = HOUR_WRITE_FACTOR * uncached
    return band(uncached or 0, output or 0, read, written, hour)._replace(
        web_search=(_rate_at(price.web_searches_kcount, prompt) or 0) / 1000,
        file_search=(_rate_at(price.storage_searches_kcount, prompt) or 0) / 1000,
    )


def _rate_at(price: Any, prompt_tokens: int) -> float | None:
    if not hasattr(price, "tiers"):
        return None if price is None else float(price)
    reached = [tier.price for tier in price.tiers if prompt_tokens > tier.start]
    return float(reached[-1] if reached else price.base)


def _listing(provider: str, model: str) -> "ModelInfo | None":
    if provider in LOCAL_RUNTIMES or model.partition("/")[0] in LOCAL_RUNTIMES:
        return None
    return next(filter(None, (_find(*spelling) for spelling in _spellings(provider, model))), None)


@lru_cache(maxsize=1024)
def _find(provider: str | None, model: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider_model(model, None, provider, None)[1]
    except LookupError:
        return None


def _spellings(provider: str, model: str) -> Iterator[tuple[str | None, str]]:
    """Most exact first. Behind a proxy that the list does not know, a model has its maker's price."""
    if provider:
        yield provider, model
    prefix, slash, rest = model.partition("/")
    if slash:
        yield prefix, rest
    name = model.rpartition("/")[2]
    if bedrock := _BEDROCK_ID.fullmatch(name):
        yield "aws", name
        yield None, bedrock[1]
    yield None, name
