"""Certification levels, and a badge that needs no outside service."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, NamedTuple

from critiqor.history.records import Evaluated, as_record
from critiqor.sdk.errors import InvalidInput
from critiqor.sdk.record import EvaluationRecord
from critiqor.sdk.values import plain
from critiqor.sdk.vocabulary import EvidenceLevel, strength

Level = Literal["none", "bronze", "silver", "gold", "platinum"]


class Criteria(NamedTuple):
    level: Level
    trust: int
    percentile: int
    evaluation_confidence: int
    evidence: str
    must_not_have: str


_SEVERE = "a high-severity failure"
CRITERIA = (
    Criteria("bronze", 70, 50, 55, "any", "unsafe_for_production"),
    Criteria("silver", 80, 70, 70, "any; a trace is preferred", _SEVERE),
    Criteria("gold", 90, 85, 80, "a trace or better", _SEVERE),
    Criteria("platinum", 95, 95, 90, "fully instrumented", _SEVERE),
)
_LEAST_EVIDENCE = {"gold": EvidenceLevel.TRACE_AVAILABLE, "platinum": EvidenceLevel.FULLY_INSTRUMENTED}
_COLOURS = {
    "none": "#a12622",
    "bronze": "#8a5222",
    "silver": "#6b7280",
    "gold": "#8a6d00",
    "platinum": "#2f6f8f",
}


@dataclass(frozen=True)
class Certification:
    certification_level: Level
    trust_score: int
    percentile: int | None
    reasons: list[str]
    """What stands between this and the next level."""

    @property
    def _label(self) -> str:
        return "not certified" if self.certification_level == "none" else self.certification_level

    @property
    def svg(self) -> str:
        width = 16 + 7 * len(self._label)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{62 + width}" height="20" role="img">'
            f'<title>Critiqor: {self._label}</title><rect width="62" height="20" fill="#333"/>'
            f'<rect x="62" width="{width}" height="20" fill="{_COLOURS[self.certification_level]}"/>'
            '<g fill="#fff" font-family="Verdana,sans-serif" font-size="11" text-anchor="middle">'
            f'<text x="31" y="14">Critiqor</text><text x="{62 + width // 2}" y="14">{self._label}</text>'
            "</g></svg>"
        )

    @property
    def markdown_badge(self) -> str:
        """The image is inside the link."""
        image = b64encode(self.svg.encode()).decode()
        return f"![Critiqor: {self._label}](data:image/svg+xml;base64,{image})"

    def to_dict(self) -> dict[str, Any]:
        return {**plain(self), "markdown_badge": self.markdown_badge}


def certify_run(result: Evaluated, percentile: int | None = None) -> Certification:
    """The highest level whose criteria are all met. Without `percentile`, the result's own is used."""
    record = as_record(result)
    percentile = record.benchmark_percentile if percentile is None else percentile
    if percentile is not None and not (isinstance(percentile, Real) and 0 <= float(percentile) <= 100):
        raise InvalidInput(f"A percentile runs from 0 to 100, not {percentile!r}. benchmark_run() gives one.")
    level: Level = "none"
    for criteria in CRITERIA:
        if reasons := list(_shortfalls(record, percentile, criteria)):
            break
        level = criteria.level
    return Certification(level, record.trust_score, percentile, reasons)


def certification_criteria_table() -> list[dict[str, Any]]:
    return [criteria._asdict() for criteria in CRITERIA]


def _shortfalls(record: EvaluationRecord, percentile: int | None, criteria: Criteria) -> Iterator[str]:
    for name, value, least in (
        ("a trust score", record.trust_score, criteria.trust),
        ("a percentile", percentile, criteria.percentile),
        ("an evaluation confidence", record.evaluation_confidence, criteria.evaluation_confidence),
    ):
        if value is None or value < least:
            yield f"{criteria.level} needs {name} of {least}; this has {'none' if value is None else value}."
    least_evidence = _LEAST_EVIDENCE.get(criteria.level, EvidenceLevel.RESPONSE_ONLY)
    if strength(record.evidence_level) < strength(least_evidence):
        yield f"{criteria.level} needs {least_evidence} evidence; this has {record.evidence_level}."
    if criteria.must_not_have != _SEVERE and record.deployment_recommendation:
        ruled_out = record.deployment_recommendation == criteria.must_not_have
    else:  # at these scores, only a severe cause makes a run unsafe
        ruled_out = any(cause.severe for cause in record.failure_causes or ())
        if record.failure_causes is None:
            yield f"{criteria.level} needs failure_causes; this does not list them."
    if ruled_out:
        yield f"{criteria.level} rules out {criteria.must_not_have}."
