"""How much a caller may ask for. Each server process counts for itself."""

import time
from collections import OrderedDict
from collections.abc import Callable

LARGEST_BODY = 8 * 2**20
LARGEST_BATCH = 1000
LARGEST_PAGE = 200
STREAMS_PER_TENANT = 20
REQUESTS_PER_MINUTE = 1200
CALLERS_REMEMBERED = 10_000


class RateLimit:
    """A token bucket for each caller, which holds one minute's requests. A limit of 0 is no limit."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.per_minute = per_minute
        self._clock = clock
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def wait_for(self, caller: str) -> float:
        """Takes a request from the caller's allowance and gives 0, or else the seconds until it can."""
        if not self.per_minute:
            return 0
        now, per_second = self._clock(), self.per_minute / 60
        tokens, then = self._buckets.pop(caller, (self.per_minute, now))
        tokens = min(self.per_minute, tokens + (now - then) * per_second)
        self._buckets[caller] = (tokens - 1 if tokens >= 1 else tokens, now)
        if len(self._buckets) > CALLERS_REMEMBERED:
            self._buckets.popitem(last=False)
        return max(0, (1 - tokens) / per_second)
