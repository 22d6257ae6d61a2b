"""A run as a client sends it, and the checks that it must pass before anything is stored."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from difflib import get_close_matches
from statistics import fmean
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_core import from_json

from critiqor.errors import newer_format
from critiqor.grades import Severity
from critiqor.index.errors import Refused, refusal
from critiqor.index.visibility import Visibility

PAYLOAD_FORMAT_VERSION = 1
LARGEST_RUN = 256 * 2**10
MOST_FAILURE_CAUSES = 200
LONGEST_NAME = 100
LATEST_TIME = 2**33
DEFAULT_TENANT = "default"
DEFAULT_CATEGORY = "general"
UNSTATED = 50.0
"""Stands in for a figure that a run does not state: unknown is neither good nor bad."""

Dimension = Literal["reasoning", "tool_use", "hallucination", "confidence_calibration"]
Factor = Literal["task_complexity", "tool_usage_requirements", "multi_step_reasoning", "retrieval_dependency"]
EvidenceLevel = Literal["response_only", "trace_available", "fully_instrumented"]


def _as_key(words: object) -> object:
    """`Customer Support` and `customer-support` both give `customer_support`."""
    return "_".join(words.lower().replace("-", " ").split()) if isinstance(words, str) else words


def _printable(name: str) -> str:
    if not name.isprintable():
        raise ValueError("holds a character that cannot be printed")
    return name


def _unix_seconds(moment: object) -> object:
    if not isinstance(moment, str) or moment.replace(".", "", 1).isdecimal():
        return moment
    try:
        parsed = datetime.fromisoformat(moment.strip().upper())
    except ValueError:
        raise ValueError("give Unix seconds, or an ISO 8601 time such as 2026-03-01T09:30:00Z") from None
    return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_NAME),
    AfterValidator(_printable),
]
Category = Annotated[Name, BeforeValidator(_as_key)]
Score = Annotated[float, Field(ge=0, le=100, strict=True)]
Weight = Annotated[float, Field(ge=0, le=1000, strict=True)]
Time = Annotated[
    float,
    Field(ge=0, le=LATEST_TIME),
    BeforeValidator(_unix_seconds, json_schema_input_type=float | str),
]
_TIME = TypeAdapter[float](Time)


class Fields(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class BenchmarkSpec(Fields):
    """One version of a benchmark. Once a tenant has sent it, that version never changes."""

    benchmark_id: Name
    category: Category = DEFAULT_CATEGORY
    version: Name
    weights: dict[Dimension, Weight] = {}
    """With none given, every score counts alike."""
    difficulty_factors: dict[Factor, Score] = {}

    @model_validator(mode="before")
    @classmethod
    def _no_misspelt_field(cls, fields: object) -> object:
        """Other fields are ignored, but a slip here would fix the version for ever without its figures."""
        if isinstance(fields, dict):
            missing = {"weights", "difficulty_factors"} - fields.keys()
            for name in fields.keys() - cls.model_fields.keys():
                if meant := get_close_matches(str(name).lower(), missing, n=1, cutoff=0.7):
                    raise ValueError(f"write {meant[0]}, not {name}")
        return fields

    @property
    def difficulty(self) -> float:
        return fmean(self.difficulty_factors.values()) if self.difficulty_factors else UNSTATED

    def weighted(self, scores: Mapping[str, float]) -> float | None:
        """The mean of the scores under the weights, or None if no weighted score is among them."""
        if not self.weights:
            return fmean(scores.values()) if scores else None
        if "tool_reliability" in scores:
            scores = {"tool_use": scores["tool_reliability"], **scores}
        weights = {name: weight for name, weight in self.weights.items() if weight and name in scores}
        return fmean([scores[name] for name in weights], list(weights.values())) if weights else None

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump()


class Failure(Fields):
    """Further fields are kept, and only the run's own tenant sees them."""

    model_config = ConfigDict(extra="allow")

    type: Name
    severity: Annotated[Severity, BeforeValidator(_as_key)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_bare_type(cls, cause: object) -> object:
        return {"type": cause} if isinstance(cause, str) else cause


class RunPayload(Fields):
    schema_version: int = PAYLOAD_FORMAT_VERSION
    tenant_id: Name | None = None
    """Ignored over HTTP, where the key names the tenant."""
    agent_id: Name
    agent_name: Name | None = None
    category: Category | None = None
    """By default, that of the benchmark."""
    benchmark_id: Name
    benchmark_spec: BenchmarkSpec | None = None
    """Needed the first time that a tenant uses this version of the benchmark."""
    benchmark_version: Name | None = None
    """Picks a spec that was sent before, if there are several."""
    local_run_id: Name | None = None
    timestamp: Time | None = None
    """When the run happened."""
    trust_score: Score | None = None
    """By default, the scores under the benchmark's weights."""
    evaluation_confidence: Score | None = None
    evidence_level: Annotated[EvidenceLevel, BeforeValidator(_as_key)] | None = None
    scores: dict[Name, Score] = Field(default={}, max_length=50)
    failure_causes: list[Failure] = Field(default=[], max_length=MOST_FAILURE_CAUSES)
    causal_graph: dict[str, Any] | None = None
    visibility: Annotated[Visibility, BeforeValidator(_as_key)] = "private"

    @model_validator(mode="before")
    @classmethod
    def _spec_inherits(cls, fields: object) -> object:
        if isinstance(fields, dict) and isinstance(spec := fields.get("benchmark_spec"), dict):
            return {**fields, "benchmark_spec": {"benchmark_id": fields.get("benchmark_id"), **spec}}
        return fields

    @model_validator(mode="after")
    def _spec_agrees(self) -> Self:
        if spec := self.benchmark_spec:
            if spec.benchmark_id != self.benchmark_id:
                raise ValueError("benchmark_spec describes another benchmark than benchmark_id")
            if self.benchmark_version not in (None, spec.version):
                raise ValueError("benchmark_spec has another version than benchmark_version")
        return self


def read_payload(sent: object) -> tuple[RunPayload, dict[str, Any]]:
    """The checked payload, and a plain JSON copy of what was sent."""
    try:
        text = json.dumps(sent, allow_nan=False, ensure_ascii=False, separators=(",", ":"), default=_plain)
        content = text.encode("utf-8", "replace")
        raw = from_json(content) if len(content) <= LARGEST_RUN else None  # it also bounds the nesting
    except (TypeError, ValueError, RecursionError) as error:
        raise Refused(f"The run is not plain JSON ({error}). Correct it and try again.") from error
    if len(content) > LARGEST_RUN:
        raise Refused(f"The run is over the limit of {LARGEST_RUN // 2**10} KiB. Leave out its longer texts.")
    if not isinstance(raw, dict):
        raise Refused("A run is a JSON object with agent_id, benchmark_id and trust_score. Send one.")
    if isinstance(version := raw.get("schema_version"), int) and version > PAYLOAD_FORMAT_VERSION:
        raise Refused(str(newer_format("The run", version, PAYLOAD_FORMAT_VERSION)))
    try:
        return RunPayload.model_validate(raw), raw
    except ValidationError as error:
        raise refusal("The run", error) from None


def read_time(moment: float | str | datetime) -> float:
    """As a run's timestamp is read."""
    try:
        return _TIME.validate_python(moment.isoformat() if isinstance(moment, datetime) else moment)
    except ValidationError as error:
        raise refusal("The time", error) from None


def _plain(value: Any) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "to_dict"):
        return value.to_dict()
    raise TypeError(f"it holds a {type(value).__name__}")
