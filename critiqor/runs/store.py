"""The runs folder: making runs and finding them. Several processes can share one."""

import hashlib
import shutil
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from critiqor.diagnosis import Source
from critiqor.errors import CritiqorError, newer_format
from critiqor.files import write_atomically
from critiqor.runs.folder import RunFolder, RunInfo
from critiqor.runs.names import RUN_ID, run_ids
from critiqor.wording import excerpt

if TYPE_CHECKING:
    from critiqor.events import Event

LAYOUT_VERSION = 1
"""Of the one-line files that number the runs and point at them, which have no room for one of their own."""


@dataclass(frozen=True)
class RunStore:
    root: Path

    def prepare(self) -> None:
        """Makes the folder, out of git's sight. One that is there already is its maker's to commit."""
        with suppress(FileExistsError):
            self.root.mkdir(parents=True, mode=0o700)
            (self.root / ".gitignore").write_text("*\n")
            write_atomically(self._layout_path, f"{LAYOUT_VERSION}\n", durable=False)
        self.refuse_newer_layout()

    def refuse_newer_layout(self) -> None:
        with suppress(FileNotFoundError, ValueError):
            if (version := int(self._layout_path.read_text())) > LAYOUT_VERSION:
                raise newer_format(str(self.root), version, LAYOUT_VERSION)

    def create(
        self,
        source: Source,
        *,
        key: str | None = None,
        events: Iterable["Event"] = (),
        evidence: Path | None = None,
        unreadable_lines: int = 0,
    ) -> RunFolder:
        """A new run, which appears whole or not at all. With a known `key`, the run made from it before.

        `evidence` is a finished `events.jsonl` on the same file system, which is moved in for `events`.
        """
        self.prepare()
        draft = RunFolder(Path(tempfile.mkdtemp(dir=self.root, prefix=".draft-")))
        try:
            if evidence:
                evidence.rename(draft.events_path)
            else:
                draft.append(events)
            with FileLock(self.root / ".lock", mode=0o600):
                if key and (existing := self.find(key)):
                    return existing
                folder = RunFolder(self.root / f"run_{self._next_number():03d}")
                draft.write_info(
                    RunInfo(
                        run_id=folder.id,
                        created_at=time.time(),
                        source=source,
                        key=key,
                        unreadable_source_lines=unreadable_lines,
                    )
                )
                if key:
                    self._point(key, folder)
                draft.path.rename(folder.path)
                # Only now, or a crash would use up an id.
                write_atomically(self._counter_path, str(folder.number), durable=False)
                return folder
        finally:
            if draft.path.exists():
                shutil.rmtree(draft.path, ignore_errors=True)

    def reimport(
        self, folder: RunFolder, evidence: Path, key: str, unreadable_lines: int, source: Source
    ) -> None:
        """Gives an imported run the evidence of its source, as that reads today. It is then open again."""
        with folder.exclusive():
            folder.unseal()
            evidence.replace(folder.events_path)
            self.amend(folder, key, unreadable_source_lines=unreadable_lines, source=source)

    def amend(self, folder: RunFolder, key: str | None, **changes: object) -> None:
        """Gives a run another key, with other changes to its `run.json`. The caller holds `exclusive()`."""
        if key:
            self._point(key, folder)
        folder.write_info(folder.info().model_copy(update={"key": key, **changes}))

    def find(self, key: str) -> RunFolder | None:
        """The run that was created with this key."""
        try:
            folder = self.get(self._key_path(key).read_text())
            return folder if folder.info().key == key else None
        except (OSError, CritiqorError):
            return None

    def get(self, run_id: str) -> RunFolder:
        folder = RunFolder(self.root / run_id)
        if RUN_ID.fullmatch(run_id) and folder.path.is_dir() and not folder.path.is_symlink():
            return folder
        latest = self.latest()
        raise CritiqorError(
            f"No run named {excerpt(run_id, 40)} in {self.root}. "
            f"The latest is {latest.id}; `critiqor runs` lists them."
        )

    def latest(self) -> RunFolder:
        if folders := self.all():
            return folders[-1]
        raise CritiqorError(
            f"There are no runs in {self.root}. Start one with `critiqor monitor`, try "
            "`critiqor demo`, or name another folder with --runs-dir."
        )

    def all(self) -> list[RunFolder]:
        """Oldest first."""
        return [RunFolder(self.root / name) for name in run_ids(self.root)]

    def unfinalized(self) -> list[RunFolder]:
        return [folder for folder in self.all() if not folder.diagnosis_path.exists()]

    def next_to_finalize(self) -> RunFolder:
        """The latest run whose recording has ended, else the one live run, else the latest run again."""
        unfinalized = self.unfinalized()
        if ended := [folder for folder in unfinalized if folder.status() == "open"]:
            return ended[-1]
        if len(unfinalized) > 1:
            names = ", ".join(folder.id for folder in unfinalized)
            raise CritiqorError(f"{names} are all being recorded. Name one: `critiqor finalize RUN`.")
        return unfinalized[0] if unfinalized else self.latest()

    def forget_missing_runs(self) -> None:
        """Drops the keys of runs that have been deleted."""
        with FileLock(self.root / ".lock", mode=0o600):
            for path in (self.root / ".keys").glob("[!.]*"):
                if not (self.root / path.read_text()).exists():
                    path.unlink()

    @property
    def _layout_path(self) -> Path:
        return self.root / ".layout"

    @property
    def _counter_path(self) -> Path:
        """The counter outlives pruned runs, so that an id is never given twice."""
        return self.root / ".last-run"

    def _next_number(self) -> int:
        try:
            number = int(self._counter_path.read_text()) + 1
        except (FileNotFoundError, ValueError):
            number = max((folder.number for folder in self.all()), default=0) + 1
        while (self.root / f"run_{number:03d}").exists():
            number += 1
        return number

    def _point(self, key: str, folder: RunFolder) -> None:
        path = self._key_path(key)
        path.parent.mkdir(exist_ok=True, mode=0o700)
        write_atomically(path, folder.id, durable=False)

    def _key_path(self, key: str) -> Path:
        return self.root / ".keys" / hashlib.sha256(key.encode("utf-8", "replace")).hexdigest()[:32]
