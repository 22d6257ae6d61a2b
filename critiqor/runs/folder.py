"""One run's folder."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from filelock import FileLock, Timeout
from pydantic import Field, ValidationError

from critiqor.diagnosis import DIAGNOSIS_FORMAT_VERSION, Diagnosis, Part, Source
from critiqor.errors import CritiqorError, newer_format
from critiqor.files import read_text, write_atomically

if TYPE_CHECKING:
    from critiqor.events import Event

RUN_FORMAT_VERSION = 1
LARGEST_STORED_FILE = 2**30

Visibility = Literal["private", "public", "anonymous", "shared"]
Status = Literal["live", "open", "finalized"]
Stored = TypeVar("Stored", bound=Part)


class RunInfo(Part):
    """`run.json`."""

    schema_version: int = RUN_FORMAT_VERSION
    run_id: str
    created_at: float
    source: Source
    key: str | None = None
    """What the run was made from (an imported file's hash, a session), so that it is made only once."""
    unreadable_source_lines: int = 0
    """Lines that an importer could not read, and that therefore never became evidence."""
    visibility: Visibility = "private"
    published: dict[str, Visibility] = Field(default_factory=dict)
    """The indexes that hold the run, by address, each with the visibility that was last sent to it."""

    @property
    def is_imported(self) -> bool:
        return (self.key or "").startswith("import:")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def number(self) -> int:
        return int(self.id.removeprefix("run_"))

    @cached_property
    def info_path(self) -> Path:
        return self.path / "run.json"

    @cached_property
    def events_path(self) -> Path:
        return self.path / "events.jsonl"

    @cached_property
    def session_path(self) -> Path:
        return self.path / "session.json"

    @cached_property
    def diagnosis_path(self) -> Path:
        return self.path / "diagnosis.json"

    @property
    def log_path(self) -> Path:
        return self.path / "monitor.log"

    @property
    def unclosed_path(self) -> Path:
        """There until a recorder has written all that it was given. Being empty, it outlasts a full disk."""
        return self.path / ".unclosed"

    @property
    def gap_path(self) -> Path:
        """An empty file, made by a writer in another process that had no room to record a gap."""
        return self.path / ".gap"

    @property
    def sealed(self) -> bool:
        return self.session_path.exists()

    def unseal(self) -> None:
        """Opens the run for more evidence. The caller holds `exclusive()`."""
        for derived in (self.path / "summary.json", self.diagnosis_path, self.session_path):
            derived.unlink(missing_ok=True)

    def status(self) -> Status:
        """`live` while a process records it, `open` from then until it is finalized."""
        if self.diagnosis_path.exists():
            return "finalized"
        if not (self.path / ".recording").exists():
            return "open"
        try:
            with self._lock(".recording").acquire(blocking=False):
                return "open"
        except Timeout:
            return "live"
        except OSError:  # a read-only folder has no recorder
            return "open"

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Marks the run as live. The operating system drops the mark if the process is killed."""
        try:
            held = self._lock(".recording").acquire(timeout=2)
        except Timeout:
            raise CritiqorError(f"Another process is recording {self.id}. Stop it first.") from None
        with held:
            yield

    def exclusive(self) -> FileLock:
        """Held while the folder's files are rewritten."""
        return self._lock(".writing")

    def _lock(self, name: str) -> FileLock:
        return FileLock(self.path / name, mode=0o600, thread_local=False)

    def info(self) -> RunInfo:
        advice = "Restore it, or import the run's evidence again with `critiqor diagnose`."
        return read_stored(self.info_path, RunInfo, RUN_FORMAT_VERSION, advice)

    def write_info(self, info: RunInfo) -> None:
        write_atomically(self.info_path, info.model_dump_json(indent=2) + "\n")

    def set_visibility(self, visibility: Visibility) -> None:
        with self.exclusive():
            self.write_info(RunInfo.model_validate({**self.info().model_dump(), "visibility": visibility}))

    def note_published(self, url: str, visibility: Visibility) -> None:
        with self.exclusive():
            info = self.info()
            info.published[url] = visibility
            self.write_info(info)

    def append(self, events: Iterable["Event"]) -> None:
        """Adds evidence. Each write holds whole lines, so it is safe beside the plugin's own appends."""
        from critiqor.runs.normalizer import event_line  # a list of runs need not import the events

        descriptor = os.open(self.events_path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        with os.fdopen(descriptor, "ab+") as file:
            pending = bytearray()
            if file.seek(0, os.SEEK_END):
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # a killed writer's half line must not swallow the next one
                    pending += b"\n"
            for event in events:
                pending += event_line(event)
                if len(pending) > 2**18:
                    file.write(pending)
                    file.flush()
                    pending.clear()
            file.write(pending)

    def diagnosis(self) -> Diagnosis:
        """The stored diagnosis, validated."""
        advice = f"`critiqor finalize {self.id}` builds it from the evidence."
        diagnosis = read_stored(self.diagnosis_path, Diagnosis, DIAGNOSIS_FORMAT_VERSION, advice)
        if diagnosis.run_id != self.id:
            raise CritiqorError(f"{self.diagnosis_path} belongs to {diagnosis.run_id}. {advice}")
        if diagnosis.evidence_sha256 and self.sealed and not self._ends_with(diagnosis.evidence_sha256):
            raise CritiqorError(f"{self.diagnosis_path} was not made from this run's evidence. {advice}")
        return diagnosis

    def _ends_with(self, seal: str) -> bool:
        """A quick look for the seal near the end of `session.json`. `critiqor verify` reads it all."""
        with self.session_path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 2**16))
            end = file.read().replace(b"\0", b"")
        return f'"{seal}"'.encode() in end or b'"seal"' not in end


def read_stored(path: Path, model: type[Stored], known_version: int, advice: str) -> Stored:
    """A versioned JSON file, or an error that says what is wrong with it."""
    if not path.is_file():
        raise CritiqorError(f"{path} is missing. {advice}")
    try:
        fields = json.loads(read_text(path, LARGEST_STORED_FILE))
    except (ValueError, RecursionError) as error:
        raise CritiqorError(f"{path} is not valid JSON ({error}). {advice}") from error
    version = fields.get("schema_version") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > known_version:
        raise newer_format(str(path), version, known_version)
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the whole file"
        raise CritiqorError(f"{path} is not valid ({place}: {problem['msg']}). {advice}") from error
