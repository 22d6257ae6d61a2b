"""Groups of trust scores as exact sums, and whether two groups really differ."""

from collections.abc import Sequence
from math import sqrt
from operator import mul
from typing import NamedTuple, Self

import sqlalchemy as sa

from critiqor.analysis.standing import SMALLEST_CHANGE, Trend
from critiqor.index.schema import HUNDREDTHS, runs
from critiqor.index.views import Difference

SUMS = (sa.func.count(), sa.func.sum(runs.c.trust), sa.func.sum(runs.c.trust * runs.c.trust))
"""The columns that make a `Sample`."""


class Sample(NamedTuple):
    """In hundredths of a point."""

    size: int = 0
    total: int = 0
    squares: int = 0

    @classmethod
    def of(cls, scores: Sequence[int]) -> Self:
        return cls(len(scores), sum(scores), sum(map(mul, scores, scores)))

    @property
    def mean(self) -> float:
        return self.total / (self.size * HUNDREDTHS)

    @property
    def variance(self) -> float:
        return (self.size * self.squares - self.total**2) / (self.size * (self.size - 1) * HUNDREDTHS**2)


def halves(latest_first: Sequence[int]) -> tuple[Sample, Sample]:
    """The earlier and the later half."""
    half = len(latest_first) // 2
    return Sample.of(latest_first[len(latest_first) - half :]), Sample.of(latest_first[:half])


def direction(before: Sample, after: Sample) -> Trend | None:
    """As `standing.trend`, for groups of any size: a change within two standard errors is noise."""
    if min(before.size, after.size) < 2:
        return None
    change = after.mean - before.mean
    noise = 2 * sqrt(before.variance / before.size + after.variance / after.size)
    if round(abs(change), 9) <= max(SMALLEST_CHANGE, round(noise, 9)):
        return "steady"
    return "improving" if change > 0 else "declining"


def difference(before: Sample, after: Sample) -> Difference:
    return Difference(
        before=round(before.mean, 2) if before.size else None,
        after=round(after.mean, 2) if after.size else None,
        runs_before=before.size,
        runs_after=after.size,
        change=round(after.mean - before.mean, 2) if before.size and after.size else None,
        direction=direction(before, after),
    )
