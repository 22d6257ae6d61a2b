"""One evaluation beside another, or beside many."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

from critiqor.analysis.standing import percentile
from critiqor.history.records import Evaluated, as_record, as_records, measured
from critiqor.sdk.errors import InvalidInput
from critiqor.sdk.record import EvaluationRecord
from critiqor.sdk.result import CritiqorResult
from critiqor.sdk.values import JsonReady
from critiqor.sdk.vocabulary import DIMENSIONS
from critiqor.wording import counted

Scored = TypeVar("Scored", CritiqorResult, EvaluationRecord)


@dataclass(frozen=True)
class Comparison(JsonReady):
    trust_change: int
    changes: dict[str, int]
    """After minus before, for each dimension."""
    unmeasured: list[str]
    """The dimensions whose change rests on a placeholder."""
    new_causes: list[str]
    resolved_causes: list[str]
    summary: str


def compare_runs(before: Evaluated, after: Evaluated) -> Comparison:
    old, new = as_record(before), as_record(after)
    shared = [name for name in DIMENSIONS if name in old.scores and name in new.scores]
    changes = {name: new.scores[name] - old.scores[name] for name in shared}
    unmeasured = [name for name in shared if None in (measured(old, name), measured(new, name))]
    had, has = set(), set()
    if old.failure_causes is not None and new.failure_causes is not None:
        had, has = ({cause.type for cause in causes} for causes in (old.failure_causes, new.failure_causes))
    change = new.trust_score - old.trust_score
    sentences = [f"Trust is unchanged at {new.trust_score}."]
    if change:
        verb = "improved" if change > 0 else "declined"
        sentences = [
            f"Trust {verb} by {counted(abs(change), 'point')}, from {old.trust_score} to {new.trust_score}."
        ]
    if moved := [name for name in shared if changes[name] and name not in unmeasured]:
        largest = max(moved, key=lambda name: abs(changes[name]))
        sentences.append(f"The largest change is in {largest.replace('_', ' ')} ({changes[largest]:+}).")
    for label, causes in (("New", has - had), ("Resolved", had - has)):
        if causes:
            sentences.append(f"{label}: {', '.join(sorted(causes))}.")
    if old.evidence_level != new.evidence_level:
        sentences.append(
            f"The evidence differs too: {old.evidence_level} before, {new.evidence_level} after."
        )
    return Comparison(change, changes, unmeasured, sorted(has - had), sorted(had - has), " ".join(sentences))


def benchmark_run(result: Evaluated, records: Iterable[Evaluated]) -> int | None:
    """The share of the records that score below the result, with ties counted half. None without records."""
    others = [record.trust_score for record in as_records(records)]
    return percentile(as_record(result).trust_score, others) if others else None


def add_benchmark(result: Scored, records: Iterable[Evaluated]) -> Scored:
    if not hasattr(result, "benchmark_percentile"):
        raise InvalidInput("add_benchmark takes a result or a record. For anything else, use benchmark_run.")
    return replace(result, benchmark_percentile=benchmark_run(result, records))
