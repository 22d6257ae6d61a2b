"""`evaluations.json`: what `critiqor eval` concluded about a run's answers."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import Field

from critiqor.diagnosis import Part
from critiqor.files import write_atomically
from critiqor.runs.folder import RunFolder, read_stored

EVALUATIONS_FORMAT_VERSION = 1

Status = Literal["passed", "failed", "not_judged", "not_applicable"]


class Evaluation(Part):
    """One evaluator's conclusion."""

    evaluator: str
    status: Status
    """`not_judged`: a verdict was due and none came. `not_applicable`: there was nothing to judge."""
    score: float | None = Field(default=None, ge=0, le=1)
    """Only a `passed` or `failed` evaluation has one."""
    reason: str = ""
    evidence: list[str] = Field(default_factory=list)
    """Event ids."""
    model: str | None = None
    """The judge, if one was asked."""
    tokens: int | None = None
    cost: float | None = None
    duration_ms: float | None = None
    evaluated_at: float | None = None


class Evaluations(Part):
    schema_version: int = EVALUATIONS_FORMAT_VERSION
    run_id: str
    evaluations: list[Evaluation] = Field(default_factory=list)
    """The latest of each evaluator, by name."""


def evaluations_path(folder: RunFolder) -> Path:
    return folder.path / "evaluations.json"


def read_evaluations(folder: RunFolder) -> Evaluations:
    """A run that was never evaluated has an empty list."""
    path = evaluations_path(folder)
    if not path.exists():
        return Evaluations(run_id=folder.id)
    advice = f"Delete it and run `critiqor eval {folder.id}` again."
    return read_stored(path, Evaluations, EVALUATIONS_FORMAT_VERSION, advice)


def store_evaluations(folder: RunFolder, evaluations: Iterable[Evaluation]) -> None:
    """Replaces each evaluator's earlier result and keeps the other evaluators'."""
    with folder.exclusive():
        latest = {found.evaluator: found for found in (*read_evaluations(folder).evaluations, *evaluations)}
        stored = Evaluations(run_id=folder.id, evaluations=[latest[name] for name in sorted(latest)])
        write_atomically(evaluations_path(folder), stored.model_dump_json(indent=2) + "\n")
