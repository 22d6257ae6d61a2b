"""`summary.json`: the few figures that lists of runs show, so that a list need not read each diagnosis."""

import hashlib
import os
import re
from collections import Counter
from pathlib import Path, PureWindowsPath

from pydantic import Field, ValidationError

from critiqor.diagnosis import Diagnosis, OutcomeState, Part, Readiness, ReportedFinding, Share, Source
from critiqor.errors import CritiqorError
from critiqor.files import write_cache
from critiqor.grades import Mode, Severity
from critiqor.runs.faults import EVIDENCE_GAP, Fault, faults_of
from critiqor.runs.folder import RunFolder, Status

SUMMARY_FORMAT_VERSION = 2
_NAME = "summary.json"


class RunSummary(Part):
    schema_version: int = SUMMARY_FORMAT_VERSION
    run_id: str
    status: Status
    source: Source | None = None
    title: str = ""
    """The task: the start of the first request."""
    agent: str | None = None
    agent_name: str = "unknown"
    """As lists show it: the framework, and after a slash the agent if it has a name."""
    instructions: str = ""
    """Where that agent's standing orders are kept."""
    project: str | None = None
    """The name of the working directory."""
    created_at: float = 0
    started_at: float | None = None
    ended_at: float | None = None
    """These two are None for a log with no dates."""
    trust_score: int | None = None
    readiness: Readiness | None = None
    readiness_text: str | None = None
    outcome: OutcomeState | None = None
    outcome_reason: str | None = None
    needs_look: bool = False
    faults: tuple[Fault, ...] = ()
    guard: dict[str, int] = Field(default_factory=dict)
    """How often the guard did each act. `put_right` counts finishes mended, and `dry_run` acts withheld."""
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
    subagents: Share | None = None
    problem: str | None = None
    """Why the run's files cannot be read."""

    @property
    def began(self) -> float:
        """A log with no dates counts as of the time when it was stored."""
        return self.started_at or self.created_at

    @property
    def last_active(self) -> float:
        return self.ended_at or self.began


def summary_of(diagnosis: Diagnosis, status: Status, created_at: float) -> RunSummary:
    from critiqor.plugins import profile_of  # a list of stored summaries needs no plugin

    profile = profile_of(diagnosis.source.framework)
    leaders = (session.agent for session in diagnosis.metrics.sessions if session.parent is None)
    first = diagnosis.failures[0] if diagnosis.failures else None
    tokens = diagnosis.cost_analysis.tokens
    return RunSummary(
        run_id=diagnosis.run_id,
        status=status,
        source=diagnosis.source,
        title=diagnosis.title,
        agent=diagnosis.agent,
        agent_name=agent_name(diagnosis.source, next(filter(None, leaders), None)),
        instructions=profile.instructions,
        project=project_of(diagnosis.directory),
        created_at=created_at,
        started_at=diagnosis.metrics.started_at,
        ended_at=diagnosis.metrics.ended_at,
        trust_score=diagnosis.trust_score,
        readiness=diagnosis.readiness,
        readiness_text=diagnosis.readiness_text,
        outcome=diagnosis.outcome.state if diagnosis.outcome else None,
        outcome_reason=diagnosis.outcome.reason if diagnosis.outcome else None,
        needs_look=needs_look(diagnosis),
        faults=faults_of(diagnosis, profile),
        guard=_guard_acts(diagnosis),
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
        subagents=diagnosis.cost_analysis.subagents,
    )


def needs_look(diagnosis: Diagnosis) -> bool:
    """A session in which nothing happened has too little evidence, and nothing to look at either."""
    if diagnosis.outcome and diagnosis.outcome.state in ("failed", "unfinished"):
        return True
    did_work = diagnosis.metrics.tool_calls or diagnosis.metrics.events_by_type.get("tool_output")
    return any(
        finding.severity != "low" and not finding.silenced and (did_work or finding.detector != EVIDENCE_GAP)
        for finding in diagnosis.findings
    )


def badness(run: RunSummary) -> tuple[bool, int, float]:
    """The worst first. Missing evidence scores low, and is still not what to look at first."""
    is_only_unseen = run.outcome not in ("failed", "unfinished") and not run.incidents
    return is_only_unseen, run.trust_score or 0, -(run.known_cost or 0)


def agent_name(source: Source, agent: str | None = None) -> str:
    if source.framework == "generic":
        return agent or "unknown"
    return f"{source.framework}/{agent}" if agent and agent != source.framework else source.framework


def project_of(directory: str | None) -> str | None:
    return directory and (PureWindowsPath(directory).name or directory)  # it splits at either kind of slash


def _guard_acts(diagnosis: Diagnosis) -> dict[str, int]:
    acts = ["dry_run" if act.dry_run else act.act for act in diagnosis.guard]
    return Counter([*acts, *("put_right" for act in diagnosis.guard if act.put_right)])


def _fault(finding: ReportedFinding) -> str:
    wording = re.sub(r"[\d,.]+", "#", finding.summary)  # how often and how long differ between runs
    return f"{finding.detector}:{hashlib.sha256(wording.encode()).hexdigest()[:12]}"


def summary_path(folder: RunFolder) -> Path:
    return folder.path / _NAME


def write_summary(folder: RunFolder, diagnosis: Diagnosis) -> None:
    summary = summary_of(diagnosis, "finalized", folder.info().created_at)
    write_cache(summary_path(folder), summary.model_dump_json() + "\n")


def summarize(folder: RunFolder) -> RunSummary:
    """Never fails: a run that cannot be read is listed with its problem. An open run has no figures."""
    try:
        # Without pathlib, which would double the time that a list of thousands takes.
        with open(f"{folder.path}/{_NAME}", "rb", buffering=0) as file:  # noqa: PTH123
            stored = RunSummary.model_validate_json(file.read())
        if stored.schema_version == SUMMARY_FORMAT_VERSION and os.access(
            f"{folder.path}/diagnosis.json", os.F_OK
        ):
            return stored
    except (OSError, ValidationError):
        pass  # it is derived, so the diagnosis can stand in
    status = folder.status()
    try:
        info = folder.info()
        if status == "finalized":
            return summary_of(folder.diagnosis(), status, info.created_at)
    except CritiqorError as error:
        return unreadable(folder, error)
    return RunSummary(
        run_id=folder.id,
        status=status,
        source=info.source,
        agent_name=agent_name(info.source),
        created_at=info.created_at,
        started_at=None if info.is_imported else info.created_at,
    )


def unreadable(folder: RunFolder, error: CritiqorError) -> RunSummary:
    changed = folder.path.stat().st_mtime if folder.path.exists() else 0
    return RunSummary(
        run_id=folder.id, status=folder.status(), created_at=changed, needs_look=True, problem=str(error)
    )
