"""Results, benchmark results, diagnoses and dicts, all as evaluation records."""

from collections.abc import Iterable, Mapping
from dataclasses import fields as fields_of
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from pydantic import TypeAdapter, ValidationError

from critiqor.diagnosis import DIAGNOSIS_FORMAT_VERSION, Diagnosis
from critiqor.errors import newer_format
from critiqor.runs.folder import RunFolder
from critiqor.sdk.assessment import recommendation, support_of_run
from critiqor.sdk.causes import found_causes
from critiqor.sdk.dimensions import dimensions
from critiqor.sdk.errors import InvalidInput
from critiqor.sdk.record import RECORD_FORMAT_VERSION, EvaluationRecord, request_id
from critiqor.sdk.values import first_of
from critiqor.sdk.vocabulary import DIMENSIONS, EvidenceLevel, as_key, keyed


class Recordable(Protocol):
    def to_record(self) -> EvaluationRecord: ...


Evaluated = EvaluationRecord | Recordable | Diagnosis | Mapping[str, Any]


def as_record(evaluated: Evaluated) -> EvaluationRecord:
    if isinstance(evaluated, EvaluationRecord):
        return evaluated
    if isinstance(evaluated, Diagnosis):
        return _of_diagnosis(evaluated)
    if isinstance(evaluated, Mapping):
        return _of_mapping(keyed(evaluated))
    if hasattr(evaluated, "to_record"):
        return evaluated.to_record()
    raise InvalidInput(
        f"A {type(evaluated).__name__} is not an evaluation. Give a result, a record or its dict."
    )


def as_records(evaluated: Iterable[Evaluated] | None) -> list[EvaluationRecord]:
    if isinstance(evaluated, str | Mapping) or not isinstance(evaluated, Iterable | None):
        raise InvalidInput(
            f"Give a list of evaluations, not a {type(evaluated).__name__}. load_evaluations() reads a file."
        )
    return [as_record(item) for item in evaluated or ()]


def measured(record: EvaluationRecord, dimension: str) -> int | None:
    return None if dimension in record.unmeasured else record.scores.get(dimension)


def record_of_run(folder: RunFolder) -> EvaluationRecord:
    record = _of_diagnosis(folder.diagnosis())
    created = datetime.fromtimestamp(folder.info().created_at, UTC)
    return replace(record, run_id=folder.id, timestamp=created.isoformat())


def _of_diagnosis(diagnosis: Diagnosis) -> EvaluationRecord:
    """Its trust score is the diagnosis's own, scaled as in `evaluate` if the run holds little to go on."""
    run_id = diagnosis.run_id
    if diagnosis.readiness == "insufficient_evidence":
        raise InvalidInput(f"{run_id} has no score. {diagnosis.executive_summary} Record it again.")
    if broken := next((status for status in diagnosis.detectors if status.error), None):
        raise InvalidInput(
            f"{run_id} was diagnosed without the detector {broken.name} ({broken.error}). "
            f"Repair or disable it, then run `critiqor finalize {run_id}`."
        )
    causes = found_causes(diagnosis)
    scores, unmeasured = dimensions(diagnosis, causes)
    support = support_of_run(diagnosis.metrics)
    trust = round(diagnosis.trust_score * support.best_score / 100)
    return EvaluationRecord(
        run_id=run_id,
        agent_id=diagnosis.agent or "default",
        trust_score=trust,
        scores=scores,
        failure_causes=causes,
        evidence_level=EvidenceLevel.FULLY_INSTRUMENTED,
        evaluation_confidence=support.confidence,
        deployment_recommendation=recommendation(trust, support.confidence, causes),
        unmeasured=unmeasured,
        causal_graph=diagnosis.causal_graph.model_dump() if diagnosis.causal_graph.nodes else None,
        case=Path(path).name if (path := diagnosis.source.path) else None,
        request_id=None if diagnosis.title.endswith("…") else request_id(diagnosis.title),
        outcome=diagnosis.outcome.state if diagnosis.outcome else None,
        cost=diagnosis.cost_analysis.total_cost,
        caveat=support.scaling,
        gaps=() if diagnosis.final else (f"The run was still going. Run `critiqor finalize {run_id}`.",),
        unreadable_lines=diagnosis.metrics.unreadable_lines,
    )


@cache
def _record_type() -> TypeAdapter[EvaluationRecord]:
    return TypeAdapter(EvaluationRecord)


def _of_mapping(given: dict[str, Any]) -> EvaluationRecord:
    is_diagnosis = "readiness" in given and "findings" in given
    known = DIAGNOSIS_FORMAT_VERSION if is_diagnosis else RECORD_FORMAT_VERSION
    if isinstance(version := given.get("schema_version"), int) and version > known:
        raise newer_format("This evaluation", version, known)
    try:
        if is_diagnosis:
            return _of_diagnosis(Diagnosis.model_validate(given))
        return _record_type().validate_python(_record_fields(given))
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "content"
        raise InvalidInput(f"The evaluation's {place} is not valid: {problem['msg']}.") from error


def _record_fields(given: dict[str, Any]) -> dict[str, Any]:
    """From a record's or a result's dict, or one written by hand."""
    critique = keyed(first_of(given, "scores", "critique") or given)
    scores = {"tool_reliability": critique.get("tool_use"), **critique}
    known = {field.name: given.get(field.name) for field in fields_of(EvaluationRecord)}
    known |= {
        "trust_score": _score(first_of(given, "trust_score", "confidence"), "trust_score"),
        "scores": {name: _score(scores[name], name) for name in DIMENSIONS if scores.get(name) is not None},
        "unmeasured": first_of(given, "unmeasured") or critique.get("unmeasured"),
    }
    known |= {
        name: str(known[name])
        for name in ("run_id", "agent_id", "timestamp", "case")
        if known[name] is not None
    }
    if isinstance(known["failure_causes"], list):
        known["failure_causes"] = [_cause(cause) for cause in known["failure_causes"]]
    return {key: value for key, value in known.items() if value is not None}


def _cause(given: Any) -> Any:
    cause = {key: value for key, value in keyed(given).items() if value is not None}
    return {**cause, "severity": as_key(str(cause.get("severity")))} if cause else given


def _score(value: Any, name: str) -> int:
    try:
        if not isinstance(value, bool) and 0 <= float(value) <= 100:
            return int(float(value))  # rounding up could lift a score over a gate
    except (TypeError, ValueError, OverflowError):
        pass
    raise InvalidInput(f"The evaluation has no {name} from 0 to 100.")
