"""The evaluations file: one record to a line, append-only."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from critiqor.errors import CritiqorError
from critiqor.files import owner_only
from critiqor.history.records import Evaluated, as_record
from critiqor.reading.log import Log
from critiqor.sdk.config import PathLike
from critiqor.sdk.errors import InvalidInput
from critiqor.sdk.record import EvaluationRecord
from critiqor.sdk.shield import log
from critiqor.wording import counted

DEFAULT_PATH = "critiqor_evaluations.jsonl"


@dataclass(frozen=True)
class Unreadable:
    reason: str


def save_evaluation(
    result: Evaluated,
    path: PathLike = DEFAULT_PATH,
    agent_id: str | None = None,
    *,
    run_id: str | None = None,
    case: str | None = None,
) -> EvaluationRecord:
    """Appends the record and returns it. Any number of threads and processes can share the file."""
    record = as_record(result)
    record = replace(record, agent_id=str(agent_id or record.agent_id), run_id=str(run_id or record.run_id))
    if case is not None:
        record = replace(record, case=str(case))
    append_line(Path(path), record.to_dict())
    return record


def load_evaluations(path: PathLike = DEFAULT_PATH, agent_id: str | None = None) -> list[EvaluationRecord]:
    """Oldest first. A file that does not exist yet has none; a damaged line is skipped with a warning."""
    path = Path(path).expanduser()
    entries = list(read_entries(path)) if path.exists() else []
    records = [entry for entry in entries if isinstance(entry, EvaluationRecord)]
    if damaged := [entry for entry in entries if isinstance(entry, Unreadable)]:
        log.warning("Skipped %s. The first: %s", counted(len(damaged), "unreadable line"), damaged[0].reason)
    return [record for record in records if agent_id is None or str(agent_id) == record.agent_id]


def read_entries(path: Path) -> Iterator[EvaluationRecord | Unreadable]:
    """In the file's order, so that a reader can tell whether the damage is at its end."""
    if not path.is_file():
        raise CritiqorError(f"{path} is not a file. save_evaluation() writes one; check the path.")
    source = Log(path)
    torn = Unreadable(f"{path} has a line that is cut short or is not a JSON object.")
    reported = 0
    try:
        for line in source.records():
            yield from [torn] * (source.unreadable - reported)
            reported = source.unreadable
            yield _entry(line.value, f"{path}, at {line.ref}")
    except CritiqorError as error:
        if not isinstance(error.__cause__, ValueError):
            raise
        yield Unreadable(str(error))  # nothing in it is whole
    yield from [torn] * (source.unreadable - reported)


def _entry(fields: Mapping[str, Any], place: str) -> EvaluationRecord | Unreadable:
    try:
        return as_record(fields)
    except InvalidInput as error:
        return Unreadable(f"{place}: {error}")


def append_line(path: Path, fields: Mapping[str, Any]) -> None:
    path = path.expanduser()
    line = json.dumps(fields, separators=(",", ":")).encode() + b"\n"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock")), open(path, "ab+", opener=owner_only) as file:
            if file.seek(0, os.SEEK_END):
                file.seek(0)
                if file.read(2) in (b"\xff\xfe", b"\xfe\xff", b"\x1f\x8b"):
                    raise CritiqorError(
                        f"{path} is UTF-16 or compressed. Save it as plain UTF-8 to add to it."
                    )
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # a killed writer's half line must not swallow this one
                    line = b"\n" + line
            file.write(line)
    except OSError as error:
        raise CritiqorError(f"Cannot write to {path}: {error.strerror}. Choose another path.") from error
