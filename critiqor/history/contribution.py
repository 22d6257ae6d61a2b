"""A result reduced to numbers and fixed words, for the user to share if they choose. Nothing is sent."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from critiqor.history.certification import Level
from critiqor.history.records import Evaluated, as_record, measured
from critiqor.history.storage import append_line
from critiqor.history.suites import agent_type_named
from critiqor.sdk.config import PathLike
from critiqor.sdk.errors import InvalidInput
from critiqor.sdk.values import JsonReady, first_of
from critiqor.sdk.vocabulary import DIMENSIONS, CauseType, as_key
from critiqor.wording import did_you_mean, excerpt

CONTRIBUTION_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Contribution(JsonReady):
    agent_type: str
    certification_level: str
    evidence_level: str
    trust_score: int
    evaluation_confidence: int | None
    percentile: int | None
    scores: dict[str, int]
    failure_counts: dict[str, int] | None
    schema_version: int = CONTRIBUTION_FORMAT_VERSION


def prepare_benchmark_contribution(
    result: Evaluated, agent_type: str | None = None, certification_level: str | None = None
) -> Contribution:
    record = as_record(result)
    level = as_key(str(certification_level or "none"))
    if level not in get_args(Level):
        raise InvalidInput(
            f"There is no certification level {excerpt(level, 40)}. {did_you_mean(level, get_args(Level))}"
        )
    causes = Counter(cause.type for cause in record.failure_causes or ())
    counts = {kind: causes[kind] for kind in get_args(CauseType) if causes[kind]}
    return Contribution(
        agent_type=agent_type_named(agent_type or first_of(result, "agent_type") or "general"),
        certification_level=level,
        evidence_level=str(record.evidence_level),
        trust_score=record.trust_score,
        evaluation_confidence=record.evaluation_confidence,
        percentile=record.benchmark_percentile,
        scores={name: score for name in DIMENSIONS if (score := measured(record, name)) is not None},
        failure_counts=None if record.failure_causes is None else counts,
    )


def save_benchmark_contribution(
    contribution: Contribution, path: PathLike = "critiqor_benchmark_contributions.jsonl"
) -> Contribution:
    if not isinstance(contribution, Contribution):
        raise InvalidInput("Only what prepare_benchmark_contribution() gives can be saved as a contribution.")
    append_line(Path(path), contribution.to_dict())
    return contribution
