"""What a model call cost."""

from collections.abc import Mapping
from typing import NamedTuple

from critiqor.events import TokenUsage
from critiqor.settings import Price


class Charge(NamedTuple):
    """Dollars for each kind of token in one call."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    @property
    def total(self) -> float:
        return sum(self)


class PriceList:
    def __init__(self, configured: Mapping[str, Price]) -> None:
        self._configured = configured

    def charge(self, usage: TokenUsage) -> Charge | None:
        """None when the price is unknown. A reported cost of zero counts as not reported."""
        counts = (usage.input, usage.output, usage.cache_read or 0, usage.cache_write or 0)
        if usage.cost:
            return Charge(*(usage.cost * count / (usage.total_tokens or 1) for count in counts))
        if price := self._configured.get(usage.model or ""):
            rates = (price.input, price.output, price.cache_read, price.cache_write)
            return Charge(
                *(n * (price.input if r is None else r) / 1e6 for n, r in zip(counts, rates, strict=True))
            )
        return None
