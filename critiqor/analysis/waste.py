"""Divides a session's model calls among the findings that claim them, so that no token counts twice."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from critiqor.analysis.list_prices import Rates
from critiqor.analysis.prices import Quote, token_counts
from critiqor.events import TokenUsage
from critiqor.findings import Waste


class Wasted(NamedTuple):
    tokens: int = 0
    dollars: float | None = None
    lower_bound: bool = False
    """Whether `dollars` leaves out calls with no price."""

    def plus(self, tokens: int, dollars: float | None, lower_bound: bool = False) -> "Wasted":
        total = self.dollars if dollars is None else (self.dollars or 0) + dollars
        unpriced = (tokens and dollars is None) or (self.tokens and self.dollars is None)
        lower_bound = lower_bound or self.lower_bound or bool(unpriced and total is not None)
        return Wasted(self.tokens + tokens, total, lower_bound)


def summed(parts: Iterable[Wasted]) -> Wasted:
    return reduce(lambda total, part: total.plus(*part), parts, Wasted())


class Portion(NamedTuple):
    """What a claim asks of each call."""

    tokens_each: int | None
    cache_writes_only: bool


WHOLE = Portion(None, False)
_NO_RATES = Rates(0, 0, 0, 0)


class CallLog:
    """One session's model calls, in columns: 56 bytes a call."""

    def __init__(self) -> None:
        self._seqs = array("q")
        self._counts = array("q")
        self._dollars = array("d")
        self._rates: list[Rates | None] = []
        self._fresh_starts = array("q")
        self._divided: dict[tuple[int, tuple[Portion, ...]], tuple[int, list[Wasted]]] = {}

    def add(self, usage: TokenUsage, quote: Quote | None) -> None:
        self._seqs.append(usage.seq)
        self._counts.extend(token_counts(usage))
        self._dollars.append(max(0, quote.dollars) if quote else 0)
        self._rates.append(quote.rates if quote else None)

    def note_fresh_start(self, seq: int) -> None:
        """A compaction or a reset, which ends the claims that name no end."""
        self._fresh_starts.append(seq)

    def divide(self, claims: Mapping[int, Waste]) -> Iterator[tuple[int, Wasted]]:
        """Shares of waste by claim number. The lower number is served first."""
        earlier, self._divided = self._divided, {}
        for first, stop, numbers in self._stretches(claims):
            portions = tuple(Portion(claims[n].tokens_each, claims[n].cache_writes_only) for n in numbers)
            if WHOLE in portions:
                portions = portions[: portions.index(WHOLE) + 1]
            # A live run asks again and again about stretches that have only grown.
            reached, shares = earlier.get((first, portions), (stop + 1, []))
            if reached > stop:
                reached, shares = first, [Wasted()] * len(portions)
            shares = self._grown(shares, range(reached, stop), portions)
            self._divided[first, portions] = stop, shares
            yield from zip(numbers, shares, strict=False)

    def _stretches(self, claims: Mapping[int, Waste]) -> Iterator[tuple[int, int, list[int]]]:
        """Each range of calls that the same claims cover."""
        toggles: dict[int, set[int]] = defaultdict(set)
        for number, claim in claims.items():
            first, stop = bisect_left(self._seqs, claim.start.seq), self._stop(claim)
            if first < stop:
                toggles[first].add(number)
                toggles[stop].add(number)
        covering: set[int] = set()
        for first, stop in pairwise(sorted(toggles)):
            covering ^= toggles[first]
            if covering:
                yield first, stop, sorted(covering)

    def _stop(self, claim: Waste) -> int:
        if claim.end is not None:
            return bisect_right(self._seqs, claim.end.seq)
        following = bisect_right(self._fresh_starts, claim.start.seq)
        if following == len(self._fresh_starts):
            return len(self._seqs)
        return bisect_right(self._seqs, self._fresh_starts[following])

    def _grown(self, shares: list[Wasted], calls: range, portions: tuple[Portion, ...]) -> list[Wasted]:
        tokens = [share.tokens for share in shares]
        dollars = [share.dollars or 0.0 for share in shares]
        has_unpriced = [s.lower_bound or (s.dollars is None and s.tokens > 0) for s in shares]
        for call in calls:
            for place, taken, cost in self._split(call, portions):
                tokens[place] += taken
                dollars[place] += cost
                if taken and self._rates[call] is None:
                    has_unpriced[place] = True
        if shares[0].dollars is None and not any(self._rates[calls.start : calls.stop]):
            return list(map(Wasted, tokens))
        return list(map(Wasted, tokens, dollars, has_unpriced))

    def _split(self, call: int, portions: tuple[Portion, ...]) -> Iterator[tuple[int, int, float]]:
        """The place, tokens and dollars of each portion that gets something. Only the last can be whole."""
        uncached, output, read, written = self._counts[4 * call : 4 * call + 4]
        rates = self._rates[call] or _NO_RATES
        left = self._dollars[call]
        listed = rates.cost(uncached, output, read, written)
        scale = left / listed if listed else 0
        for place, (tokens_each, cache_writes_only) in enumerate(portions):
            if cache_writes_only:
                tokens = written if tokens_each is None else min(written, tokens_each)
                written -= tokens
                dollars = scale * max(0, rates.cost(0, 0, -tokens, tokens))
            elif tokens_each is None or not (read or written or uncached):
                break
            else:
                # What rides along is old, so it is in the cached part of the prompt if there is one.
                of_read = min(read, tokens_each)
                of_written = min(written, tokens_each - of_read)
                of_uncached = min(uncached, tokens_each - of_read - of_written)
                read, written, uncached = read - of_read, written - of_written, uncached - of_uncached
                tokens = of_read + of_written + of_uncached
                dollars = scale * rates.cost(of_uncached, 0, of_read, of_written)
            left = max(0, left - dollars)
            yield place, tokens, dollars
        if portions[-1] == WHOLE:
            yield len(portions) - 1, uncached + output + read + written, left
