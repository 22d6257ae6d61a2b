"""The ranking formula, its tie-breaks and its explanation. Arithmetic only."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import fsum, sqrt

from critiqor.analysis.standing import FEWEST_TO_COMPARE, Trend
from critiqor.index.payload import UNSTATED
from critiqor.index.samples import Sample, direction, halves
from critiqor.index.schema import HUNDREDTHS
from critiqor.index.views import ScorePart
from critiqor.wording import counted

TREND_RUNS = 20
WEIGHTS = {
    "reliability": 0.40,
    "evaluation_confidence": 0.15,
    "benchmark_difficulty": 0.15,
    "consistency": 0.10,
    "inverted_failure_rate": 0.10,
    "trend": 0.10,
}
_ADVICE = {
    "reliability": "Read the diagnoses of its lowest-scoring runs, and fix their root causes.",
    "evaluation_confidence": "Capture full traces of its runs: tool calls, their results and model calls.",
    "benchmark_difficulty": "Run it on a harder benchmark.",
    "consistency": "Compare a good run with a bad one (`critiqor compare`) to find what varies.",
    "inverted_failure_rate": "Fix its most frequent failure.",
    "trend": "Find what changed before its latest runs.",
}


@dataclass(slots=True)
class Standing:
    """One agent's sums, and the score that follows from them."""

    tenant_id: str
    agent_id: str
    trust: Sample
    confidence_total: int
    difficulty_total: int
    failed_runs: int
    latest: int
    recent: Sequence[int]
    """Trust scores, latest first."""
    trend: Trend | None = field(init=False)
    values: dict[str, float] = field(init=False)
    score: float = field(init=False)

    def __post_init__(self) -> None:
        runs = self.trust.size
        earlier, later = halves(self.recent)
        self.trend = direction(earlier, later)
        change = later.mean - earlier.mean if self.trend in ("improving", "declining") else 0
        self.values = {
            "reliability": self.trust.mean,
            "evaluation_confidence": self.confidence_total / (runs * HUNDREDTHS),
            "benchmark_difficulty": self.difficulty_total / (runs * HUNDREDTHS),
            "consistency": max(0, 100 - 2 * sqrt(self.trust.variance)) if runs > 1 else UNSTATED,
            "inverted_failure_rate": 100 * (runs - self.failed_runs) / runs,
            "trend": min(100, max(0, UNSTATED + change)),
        }
        self.score = round(fsum([WEIGHTS[name] * value for name, value in self.values.items()]), 2)

    @property
    def key(self) -> tuple[str, str]:
        return self.tenant_id, self.agent_id

    def order(self) -> tuple[float | str, ...]:
        """Sorts the best first."""
        tie_breaks = ("reliability", "evaluation_confidence", "trend", "inverted_failure_rate")
        figures = (self.score, *(self.values[name] for name in tie_breaks), self.latest)
        return (*(-figure for figure in figures), *self.key)

    @property
    def provisional(self) -> bool:
        return self.trust.size < FEWEST_TO_COMPARE

    def breakdown(self) -> dict[str, ScorePart]:
        return {
            name: ScorePart(
                value=round(value, 2), weight=WEIGHTS[name], points=round(WEIGHTS[name] * value, 2)
            )
            for name, value in self.values.items()
        }

    def reasoning(self) -> str:
        terms = " + ".join(
            f"{WEIGHTS[name]:.2f} × {_words(name)} {value:.1f}" for name, value in self.values.items()
        )
        caveat = (
            f" Provisional: a rank needs {FEWEST_TO_COMPARE} runs to rely on." if self.provisional else ""
        )
        return f"{self.score:.2f} over {counted(self.trust.size, 'run')} = {terms}.{caveat}"

    def impact(self) -> str:
        failures = f"{self.failed_runs:,} of {counted(self.trust.size, 'run')} had a failure."
        name, points = self._weakest()
        return f"{failures} It loses most on {_words(name)}: {points:.1f} points." if points else failures

    def recommendation(self, dominant_failure: str | None) -> str:
        name, points = self._weakest()
        if self.trend == "declining":
            return _ADVICE["trend"]
        if dominant_failure and name in ("reliability", "consistency", "inverted_failure_rate"):
            return f"Fix {dominant_failure} first: it is in more of this agent's runs than any other failure."
        if self.provisional:
            return f"Send {counted(FEWEST_TO_COMPARE - self.trust.size, 'more run')} to firm up its rank."
        return _ADVICE[name] if points else "Nothing to fix."

    def _weakest(self) -> tuple[str, float]:
        best = dict.fromkeys(WEIGHTS, 100.0) | {"trend": UNSTATED}  # being steady is no fault
        if self.trust.size == 1:
            best["consistency"] = UNSTATED
        lost = {name: WEIGHTS[name] * max(0, best[name] - value) for name, value in self.values.items()}
        return max(lost.items(), key=lambda item: item[1])


def _words(name: str) -> str:
    return name.replace("_", " ")
