"""Running totals of a run's spend, by name and over time, in bounded memory."""

from collections.abc import Callable
from dataclasses import dataclass
from heapq import nlargest

from critiqor.diagnosis import CostPoint, Share
from critiqor.events import TokenUsage
from critiqor.wording import excerpt, printable

MOST_NAMES = 2000
MOST_SHARES = 30
MOST_POINTS = 400
OTHERS = "(others)"


@dataclass(slots=True)
class Total:
    calls: int = 0
    tokens: int = 0
    dollars: float | None = None
    unpriced: bool = False

    @property
    def is_lower_bound(self) -> bool:
        return self.unpriced and self.dollars is not None

    def add(self, calls: int, tokens: int, dollars: float | None) -> None:
        self.calls += calls
        self.tokens += tokens
        if dollars is not None:
            self.dollars = (self.dollars or 0) + dollars
        elif tokens:
            self.unpriced = True

    def share(self, name: str, to_tokens: Callable[[int], int] = int) -> Share:
        return Share(
            name=name,
            calls=self.calls,
            tokens=to_tokens(self.tokens),
            dollars=self.dollars,
            lower_bound=self.is_lower_bound,
        )


class Breakdown(dict[str, Total]):
    def __missing__(self, name: str) -> Total:
        return self.setdefault(name if len(self) < MOST_NAMES else OTHERS, Total())

    def shares(self, to_tokens: Callable[[int], int] = int) -> list[Share]:
        """The largest first. The rest are added up, so the shares always make the whole."""
        named = (item for item in self.items() if item[0] != OTHERS)
        shown = dict(nlargest(MOST_SHARES, named, key=lambda item: (item[1].tokens, item[1].calls)))
        for name, total in self.items():
            if name == OTHERS or name not in shown:
                others = shown.setdefault(OTHERS, Total())
                others.add(total.calls, total.tokens, total.dollars)
                others.unpriced |= total.unpriced
        return [total.share(label(name), to_tokens) for name, total in shown.items()]


class Timeline:
    """Every model call at first, then every second, every fourth and so on, and always the latest."""

    def __init__(self) -> None:
        self._points: list[CostPoint] = []
        self._stride = 1
        self._seen = self._prompt_tokens = 0
        self._pending: tuple[TokenUsage, Total] | None = None

    def add(self, usage: TokenUsage, so_far: Total) -> None:
        if not usage.summed:
            self._prompt_tokens = usage.prompt_tokens
        self._pending = usage, so_far
        self._seen += 1
        if (self._seen - 1) % self._stride == 0:
            self._points.append(self._point(usage, so_far))
            self._pending = None
            if len(self._points) == MOST_POINTS:
                del self._points[1::2]
                self._stride *= 2
                self._pending = usage, so_far

    def points(self) -> list[CostPoint]:
        return [*self._points, self._point(*self._pending)] if self._pending else list(self._points)

    def _point(self, usage: TokenUsage, so_far: Total) -> CostPoint:
        return CostPoint(
            event=usage.id,
            time=usage.time,
            tokens=so_far.tokens,
            dollars=so_far.dollars,
            prompt_tokens=self._prompt_tokens,
        )


def label(name: str) -> str:
    return printable(excerpt(name, 200))
