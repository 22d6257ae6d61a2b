"""A result reduced to numbers and fixed words, for the user to share if they choose. Nothing is sent."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from critiqor.history.certification import Level
from critiqor.history.records import Evaluated, as_record, measured
from critiqor.history.storage import PathLike, append_line
from critiqor.history.suites import agent_type_named
from critiqor.sdk.errors import InvalidInput
from critiqor.sdk.values import first_of, plain
from critiqor.sdk.vocabulary import DIMENSIONS, CauseType, as_key
from critiqor.wording import did_you_mean

CONTRIBUTION_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Contribution:
    agent_type: str
    certification_level: str
    evidence_level: str
    trust_score: int
    evaluation_confidence: int | None
    percentile: int | None
    scores: dict[str, int]
    failure_counts: dict[str, int]
    schema_version: int = CONTRIBUTION_FORMAT_VERSION

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(self))


def prepare_benchmark_contribution(
    result: Evaluated, agent_type: str | None = None, certification_level: str | None = None
) -> Contribution:
    record = as_record(result)
    level = as_key(certification_level or "none")
    if level not in get_args(Level):
        raise InvalidInput(f"There is no certification level {level}. {did_you_mean(level, get_args(Level))}")
    causes = Counter(cause.type for cause in record.failure_causes)
    return Contribution(
        agent_type=agent_type_named(agent_type or first_of(result, "agent_type") or "general"),
        certification_level=level,
        evidence_level=str(record.evidence_level),
        trust_score=record.trust_score,
        evaluation_confidence=record.evaluation_confidence,
        percentile=record.benchmark_percentile,
        scores={name: score for name in DIMENSIONS if (score := measured(record, name)) is not None},
        failure_counts={kind: causes[kind] for kind in get_args(CauseType) if causes[kind]},
    )


def save_benchmark_contribution(
    contribution: Contribution, path: PathLike = "critiqor_benchmark_contributions.jsonl"
) -> Contribution:
    if not isinstance(contribution, Contribution):
        raise InvalidInput("Only what prepare_benchmark_contribution() gives can be saved as a contribution.")
    append_line(Path(path), contribution.to_dict())
    return contribution
