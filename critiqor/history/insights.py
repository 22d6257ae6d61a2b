"""What a history says as a whole, in sentences and as data for a page of the user's own."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from critiqor.history.records import Evaluated, as_record, as_records
from critiqor.history.trends import analyze_trends
from critiqor.sdk.record import EvaluationRecord, FailureCause
from critiqor.sdk.values import JsonReady, first_of
from critiqor.wording import counted


@dataclass(frozen=True)
class Insights(JsonReady):
    summary: str
    recommendations: list[str]
    """The latest fix for each type of cause, the costliest type first."""


def generate_insights(records: Iterable[Evaluated]) -> Insights:
    history = as_records(records)
    if not history:
        return Insights("There are no evaluations yet. save_evaluation() adds one.", [])
    failures = _failures(history)
    known = all(record.failure_causes is not None for record in history)
    verdict = "No failure cause was found." if known else "Not every evaluation lists its failure causes."
    if failures:
        worst = failures[0]
        verdict = (
            f"The costliest cause is {worst['type']}, in {worst['runs']} of {counted(len(history), 'run')} "
            f"({counted(-worst['impact'], 'point')} in all). {worst['recommendation']}"
        )
    fixes = [failure["recommendation"] for failure in failures if failure["recommendation"]]
    return Insights(f"{analyze_trends(history).summary} {verdict}".strip(), fixes)


class ReliabilityDashboardData:
    """Every method gives JSON-ready data."""

    def __init__(
        self, run_history: Iterable[Evaluated] | None = None, benchmarks: Iterable[Evaluated] | None = None
    ) -> None:
        self._history = as_records(run_history)
        self._benchmarks = list(benchmarks or ())

    def get_trends(self) -> dict[str, Any]:
        points = [
            {"run_id": record.run_id, "timestamp": record.timestamp, "trust_score": record.trust_score}
            for record in self._history
        ]
        return {**analyze_trends(self._history).to_dict(), "points": points}

    def get_benchmarks(self) -> list[dict[str, Any]]:
        return [
            {
                **{key: first_of(benchmark, key) for key in ("name", "agent_type", "version")},
                "trust_score": as_record(benchmark).trust_score,
                "percentile": first_of(benchmark, "percentile", "benchmark_percentile"),
            }
            for benchmark in self._benchmarks
        ]

    def get_failures(self) -> list[dict[str, Any]]:
        """One entry for each type of cause, the costliest first."""
        return _failures(self._history)


def _failures(history: Sequence[EvaluationRecord]) -> list[dict[str, Any]]:
    by_type: defaultdict[str, list[tuple[int, FailureCause]]] = defaultdict(list)
    for position, record in enumerate(history):
        for cause in record.failure_causes or ():
            by_type[cause.type].append((position, cause))
    failures: list[dict[str, Any]] = [
        {
            "type": kind,
            "count": len(found),
            "runs": len({position for position, _ in found}),
            "impact": sum(cause.impact for _, cause in found),
            "recommendation": found[-1][1].recommendation,
        }
        for kind, found in by_type.items()
    ]
    return sorted(failures, key=lambda failure: (failure["impact"], -failure["count"], failure["type"]))
