"""A folder of labelled runs, each diagnosed. Labels are read here and nowhere else."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from critiqor.analysis.engine import diagnose_events
from critiqor.diagnosis import Diagnosis, Source
from critiqor.events import Event
from critiqor.importing.formats import read_file, recognize
from critiqor.reading.log import Log


@dataclass(frozen=True)
class Case:
    file: str
    source: str
    failed: bool
    root_steps: frozenset[int]
    error_steps: frozenset[int]
    events: list[Event]
    diagnosis: Diagnosis

    @property
    def alarmed(self) -> bool:
        return any(finding.severity in ("high", "critical") for finding in self.diagnosis.findings)

    @property
    def flagged(self) -> bool:
        outcome = self.diagnosis.outcome
        is_grave = any(finding.severity != "low" for finding in self.diagnosis.findings)
        return is_grave or (outcome is not None and outcome.state in ("unfinished", "failed"))

    @property
    def called_safe(self) -> bool:
        return self.diagnosis.readiness == "safe_to_deploy"

    @property
    def blamed_step(self) -> int | str | None:
        return self.diagnosis.root_cause.source_ref if self.diagnosis.root_cause else None


def part_of(group: str) -> str:
    """By group, so that all trials of a task, in whichever source, fall on one side."""
    return "held-out" if hashlib.sha256(group.encode()).digest()[0] % 2 else "tuning"


def load(corpus: Path, part: str) -> list[Case]:
    lines = (corpus / "labels.jsonl").read_text(encoding="utf-8-sig").splitlines()
    cases = []
    for label in map(json.loads, filter(str.strip, lines)):
        if part in ("all", part_of(str(label.get("group") or label["task"]))):
            path, errors = corpus / label["file"], label.get("errors") or []
            events = [event for run in read_file(path) for event in run]
            cases.append(
                Case(
                    file=label["file"],
                    source=label["source"],
                    failed=label["outcome"] == "failure",
                    root_steps=frozenset(error["step"] for error in errors if error["root_cause"]),
                    error_steps=frozenset(error["step"] for error in errors),
                    events=events,
                    diagnosis=diagnose_events(events, Source(framework=recognize(Log(path))[1].framework)),
                )
            )
    return cases
