"""The list prices that earlier imports looked up. Loading the list takes a fifth of a small import."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from critiqor import places
from critiqor.analysis import list_prices
from critiqor.analysis.list_prices import Band, Rates, Standing, Tariff, standing_prices
from critiqor.files import write_cache
from critiqor.runs.calls import list_version

PRICE_CACHE_FORMAT_VERSION = 1


@contextmanager
def remembering_prices() -> Iterator[None]:
    """A cache that is damaged, or made from another list or by other code, is passed over."""
    path = places.user_cache() / "prices.json"
    heading = [PRICE_CACHE_FORMAT_VERSION, list_version(), Path(list_prices.__file__).stat().st_mtime_ns]
    with suppress(OSError, ValueError, TypeError, RecursionError):
        made_under, entries = json.loads(path.read_bytes())
        if made_under == heading:
            standing_prices.update({(provider, model): _standing(*at) for (provider, model), at in entries})
    before = dict(standing_prices)
    yield
    if standing_prices != before:
        with suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_cache(path, json.dumps([heading, list(standing_prices.items())]))


def _standing(tariff: Any, since: float, until: float) -> Standing:
    if tariff is not None:
        starts, bands = tariff
        tariff = Tariff([int(start) for start in starts], [_band(*band) for band in bands])
    return Standing(tariff, float(since), float(until))


def _band(rates: list[float], hour_rates: list[float], *fees: float) -> Band:
    return Band(Rates(*map(float, rates)), Rates(*map(float, hour_rates)), *map(float, fees))
