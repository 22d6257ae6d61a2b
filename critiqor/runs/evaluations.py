"""`evaluations.json`: what `critiqor eval` concluded about a run's answers."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from critiqor.diagnosis import Part
from critiqor.events import Message, ToolCallEvent, ToolOutputEvent
from critiqor.files import write_atomically
from critiqor.runs.evidence import read_events
from critiqor.runs.folder import RunFolder, read_stored

EVALUATIONS_FORMAT_VERSION = 1
COPYING_SECONDS = 0.25
"""Files that were copied together differ in age by less than this."""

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
    conversation_sha256: str | None = None
    """Of the messages, calls and results that the run held when it was judged."""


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


def conversation_sha256(folder: RunFolder) -> str:
    digest = hashlib.sha256()
    for event in read_events(folder):
        if isinstance(event, Message | ToolCallEvent | ToolOutputEvent):
            content = [event.tool, event.args] if isinstance(event, ToolCallEvent) else event.text
            digest.update(json.dumps(content).encode())
    return digest.hexdigest()


def stale_evaluators(folder: RunFolder, evaluations: Sequence[Evaluation]) -> set[str]:
    """Those that judged the run before it had all its evidence."""
    current: set[str | None] = {conversation_sha256(folder)} if evaluations else set()
    if evaluations and not _has_grown_since(evaluations_path(folder), folder):
        current.add(None)  # 0.2.0 stored no hash, so the files' times have to do
    return {found.evaluator for found in evaluations if found.conversation_sha256 not in current}


def _has_grown_since(path: Path, folder: RunFolder) -> bool:
    evidence = folder.events_path
    return evidence.exists() and evidence.stat().st_mtime > path.stat().st_mtime + COPYING_SECONDS
