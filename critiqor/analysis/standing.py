"""Where a run stands: how demanding it was, and how its score compares with earlier ones."""

from collections.abc import Sequence
from math import sqrt
from statistics import fmean, variance
from typing import Literal

from critiqor.diagnosis import Benchmark, Metrics
from critiqor.wording import counted

FEWEST_TO_COMPARE = 5
SMALLEST_CHANGE = 2.0

Trend = Literal["improving", "steady", "declining"]


def difficulty_tier(metrics: Metrics) -> Literal["easy", "medium", "hard"]:
    """By the work that went through: failed calls add nothing, so a failing loop earns no higher tier."""
    sub_agents = sum(session.parent is not None for session in metrics.sessions)
    work = metrics.tool_calls - metrics.failed_tool_calls + metrics.user_messages + 10 * sub_agents
    return "easy" if work < 10 else "medium" if work < 40 else "hard"


def percentile(score: float, others: Sequence[float]) -> int:
    """The share of `others` below the score, with ties counted half."""
    below = len([other for other in others if other < score]) + others.count(score) / 2
    return round(100 * below / len(others))


def trend(scores: Sequence[float]) -> Trend | None:
    """Compares the later half with the earlier. A change within two standard errors is noise."""
    half = len(scores) // 2
    if half < 2:
        return None
    earlier, later = scores[:half], scores[-half:]
    change = fmean(later) - fmean(earlier)
    if abs(change) <= SMALLEST_CHANGE or abs(change) <= 2 * sqrt(
        (variance(earlier) + variance(later)) / half
    ):
        return "steady"
    return "improving" if change > 0 else "declining"


def compared(benchmark: Benchmark, earlier: Sequence[int]) -> Benchmark:
    """`earlier` holds the scores of the user's earlier runs, oldest first."""
    population = f"{counted(len(earlier), 'earlier run')} in this runs folder"
    if len(earlier) < FEWEST_TO_COMPARE:
        standing: dict[str, object] = {"population": f"{population}; a comparison needs {FEWEST_TO_COMPARE}."}
    else:
        standing = {
            "population": f"{population}.",
            "percentile": percentile(benchmark.score, earlier),
            "trend": trend([*earlier, benchmark.score][-20:]),
        }
    return benchmark.model_copy(update={"population_size": len(earlier), **standing})
