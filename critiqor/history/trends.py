"""Whether an agent is getting better or worse."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from critiqor.analysis.standing import Trend, trend
from critiqor.history.records import Evaluated, as_records, measured
from critiqor.sdk.values import JsonReady
from critiqor.wording import counted


@dataclass(frozen=True)
class Trends(JsonReady):
    """Each change is the later half's mean minus the earlier half's, or 0 with no two to compare."""

    trust_trend: Trend | Literal["insufficient_data"]
    trust_change: float
    hallucination_change: float
    tool_reliability_change: float
    reasoning_change: float
    runs: int
    summary: str


def analyze_trends(records: Iterable[Evaluated]) -> Trends:
    """`records` are oldest first."""
    history = as_records(records)
    trust = [record.trust_score for record in history]
    series = {
        name: [score for record in history if (score := measured(record, name)) is not None]
        for name in ("hallucination", "tool_reliability", "reasoning")
    }
    direction, runs = trend(trust), counted(len(trust), "run")
    if direction is None:
        sentences = [f"With {runs}, a change cannot be told from noise; a trend needs 4."]
    elif direction == "steady":
        sentences = [
            f"Trust is steady at about {fmean(trust):.0f} over {runs}: any change is within the noise."
        ]
    else:
        sentences = [f"Trust is {direction} over {runs} ({_change(trust):+g} points)."]
    for name, scores in series.items():
        label = name.replace("_", " ")
        if (moving := trend(scores)) in ("improving", "declining"):
            sentences.append(f"The {label} score is {moving} ({_change(scores):+g}).")
        elif direction and len(scores) < 2:
            sentences.append(f"The evidence cannot show {label}.")
    return Trends(
        trust_trend=direction or "insufficient_data",
        trust_change=_change(trust),
        **{f"{name}_change": _change(scores) for name, scores in series.items()},
        runs=len(trust),
        summary=" ".join(sentences),
    )


def _change(scores: Sequence[int]) -> float:
    half = len(scores) // 2
    return round(fmean(scores[-half:]) - fmean(scores[:half]), 1) if half else 0.0
