"""`summary.json`: the few figures that lists of runs show, so that a list need not read each diagnosis."""

import hashlib
import re
from pathlib import Path

from pydantic import ValidationError

from critiqor.diagnosis import Diagnosis, OutcomeState, Part, Readiness, ReportedFinding, Source
from critiqor.errors import CritiqorError
from critiqor.files import write_atomically
from critiqor.findings import Mode, Severity
from critiqor.runs.folder import RunFolder, Status

SUMMARY_FORMAT_VERSION = 1


class RunSummary(Part):
    schema_version: int = SUMMARY_FORMAT_VERSION
    run_id: str
    status: Status
    source: Source | None = None
    title: str = ""
    agent: str | None = None
    started_at: float | None = None
    ended_at: float | None = None
    trust_score: int | None = None
    readiness: Readiness | None = None
    readiness_text: str | None = None
    outcome: OutcomeState | None = None
    outcome_reason: str | None = None
    primary_diagnosis: str | None = None
    mode: Mode | None = None
    severity: Severity | None = None
    fault: str | None = None
    """Equal for runs whose primary incident is the same fault."""
    tool: str | None = None
    triggers: tuple[str, ...] = ()
    job: str | None = None
    incidents: int | None = None
    model_calls: int | None = None
    tool_calls: int | None = None
    tokens: int | None = None
    cost: float | None = None
    known_cost: float | None = None
    """For the calls that have a price: a lower bound when `cost` is None."""
    problem: str | None = None
    """Why the run's files cannot be read."""


def summary_of(diagnosis: Diagnosis, status: Status, created_at: float) -> RunSummary:
    first = diagnosis.failures[0] if diagnosis.failures else None
    tokens = diagnosis.cost_analysis.tokens
    return RunSummary(
        run_id=diagnosis.run_id,
        status=status,
        source=diagnosis.source,
        title=diagnosis.title,
        agent=diagnosis.agent,
        started_at=diagnosis.metrics.started_at or created_at,
        ended_at=diagnosis.metrics.ended_at,
        trust_score=diagnosis.trust_score,
        readiness=diagnosis.readiness,
        readiness_text=diagnosis.readiness_text,
        outcome=diagnosis.outcome.state if diagnosis.outcome else None,
        outcome_reason=diagnosis.outcome.reason if diagnosis.outcome else None,
        primary_diagnosis=diagnosis.primary_diagnosis,
        mode=first.mode if first else None,
        severity=first.severity if first else None,
        fault=_fault(diagnosis.findings[0]) if first else None,
        tool=diagnosis.findings[0].tool if first else None,
        triggers=tuple(diagnosis.metrics.triggers),
        job=diagnosis.metrics.job,
        model_calls=diagnosis.metrics.model_calls,
        incidents=len(diagnosis.failures),
        tool_calls=diagnosis.metrics.tool_calls,
        tokens=tokens.total if tokens else None,
        cost=diagnosis.cost_analysis.total_cost,
        known_cost=diagnosis.cost_analysis.known_cost,
    )


def _fault(finding: ReportedFinding) -> str:
    wording = re.sub(r"[\d,.]+", "#", finding.summary)  # how often and how long differ between runs
    return f"{finding.detector}:{hashlib.sha256(wording.encode()).hexdigest()[:12]}"


def summary_path(folder: RunFolder) -> Path:
    return folder.path / "summary.json"


def write_summary(folder: RunFolder, diagnosis: Diagnosis) -> None:
    summary = summary_of(diagnosis, "finalized", folder.info().created_at)
    write_atomically(summary_path(folder), summary.model_dump_json() + "\n", durable=False)


def summarize(folder: RunFolder) -> RunSummary:
    """Never fails: a run that cannot be read is listed with its problem."""
    try:
        if folder.diagnosis_path.exists():
            return RunSummary.model_validate_json(summary_path(folder).read_bytes())
    except (OSError, ValidationError):
        pass  # it is derived, so the diagnosis can stand in
    status = folder.status()
    try:
        info = folder.info()
        if status == "finalized":
            return summary_of(folder.diagnosis(), status, info.created_at)
        return RunSummary(run_id=folder.id, status=status, source=info.source, started_at=info.created_at)
    except CritiqorError as error:
        return RunSummary(run_id=folder.id, status=status, problem=str(error))
