"""What the page knows of a run beside its diagnosis."""

from contextlib import suppress
from typing import Literal, get_args

from pydantic import Field

from critiqor.diagnosis import Part
from critiqor.errors import CritiqorError
from critiqor.index.visibility import MEANINGS
from critiqor.live.controls import control_state
from critiqor.runs.evaluations import Evaluation, read_evaluations, stale_evaluators
from critiqor.runs.folder import RunFolder, Status, Visibility


class StoredFile(Part):
    name: str
    bytes: int


class RunRecord(Part):
    run_id: str
    status: Status
    control: Literal["unavailable", "running", "stopped"] = "unavailable"
    visibility: Visibility = "private"
    visibilities: dict[str, str] = Field(default_factory=dict)
    """What each choice means."""
    published: dict[str, Visibility] = Field(default_factory=dict)
    path: str | None = None
    settings_file: str | None = None
    """Where "Mark as intended" writes."""
    files: list[StoredFile] = Field(default_factory=list)
    evaluations: list[Evaluation] = Field(default_factory=list)
    stale_evaluators: list[str] = Field(default_factory=list)
    """Those that judged the run before it had all its evidence."""
    problems: list[str] = Field(default_factory=list)
    """Files that cannot be read, and that the rest of the page can do without."""


def record_of(folder: RunFolder) -> RunRecord:
    info = folder.info()
    record = RunRecord(
        run_id=folder.id,
        status=folder.status(),
        visibility=info.visibility,
        published=info.published,
        visibilities={name: meaning for name, meaning in MEANINGS.items() if name in get_args(Visibility)},
        path=str(folder.path.resolve()),
        files=_files(folder),
    )
    try:
        record.control = control_state(folder)
        record.evaluations = read_evaluations(folder).evaluations
        record.stale_evaluators = sorted(stale_evaluators(folder, record.evaluations))
    except CritiqorError as error:
        record.problems.append(str(error))
    return record


def _files(folder: RunFolder) -> list[StoredFile]:
    files = []
    for path in sorted(folder.path.glob("[!.]*")):
        with suppress(FileNotFoundError):  # finalize may be replacing it
            files.append(StoredFile(name=path.name, bytes=path.lstat().st_size))
    return files
