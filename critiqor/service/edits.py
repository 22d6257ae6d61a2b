"""Adding to files that are the user's, and taking out again. `setup.json` remembers what they held."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

from pydantic import Field

from critiqor import places
from critiqor.diagnosis import Part
from critiqor.files import write_atomically
from critiqor.runs.folder import read_stored
from critiqor.users_files import text_in, write_over

SETUP_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Addition:
    """Both functions take a file's text, which is empty if there is no file, and can be applied twice."""

    name: str
    path: Path
    add: Callable[[str], str]
    remove: Callable[[str], str]
    wanted: bool = True


class ChangedFile(Part):
    additions: list[str]
    original: str | None
    """None if there was no file."""
    written_sha256: str | None


class SetupRecord(Part):
    """`setup.json`."""

    schema_version: int = SETUP_FORMAT_VERSION
    files: dict[Path, ChangedFile] = Field(default_factory=dict)
    folders: list[Path] = Field(default_factory=list)
    """Those that were made for a new file, outermost first."""
    plugins: list[str] = Field(default_factory=list)
    """The agents that were given a plugin."""

    @classmethod
    def load(cls) -> "SetupRecord":
        if not places.is_set_up():
            return cls()
        advice = "Delete it and run the command again: the hooks can be found without it."
        return read_stored(places.setup_record(), cls, SETUP_FORMAT_VERSION, advice)

    def save(self) -> None:
        places.user_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomically(places.setup_record(), self.model_dump_json(indent=2) + "\n")

    def has(self, kind: str) -> bool:
        return any(name.startswith(kind) for file in self.files.values() for name in file.additions)


@dataclass(frozen=True)
class Edit:
    """None stands for no file."""

    path: Path
    additions: Sequence[Addition]
    before: str | None
    after: str | None
    original: str | None
    """The file without anything of ours."""

    def apply(self, record: SetupRecord) -> None:
        """The record is saved first, so that a crash loses no original."""
        record.files.pop(self.path, None)
        if names := [addition.name for addition in self.additions if addition.wanted]:
            changed = ChangedFile(additions=names, original=self.original, written_sha256=_sha(self.after))
            record.files[self.path] = changed
            record.folders += [folder for folder in reversed(self.path.parents) if not folder.exists()]
            record.save()
        write_over(self.path, self.after)


def edits_for(additions: Iterable[Addition], record: SetupRecord) -> Iterator[Edit]:
    """What it takes for the files to hold the additions that are wanted, and no others."""
    named = {addition.name: addition for addition in additions}
    by_path: dict[Path, dict[str, Addition]] = {}
    for path, file in record.files.items():  # an agent's folder may have moved since
        gone = (replace(named[name], wanted=False) for name in file.additions if name in named)
        by_path[path] = {addition.name: addition for addition in gone}
    for addition in named.values():
        if addition.wanted or addition.path.exists():
            by_path.setdefault(addition.path, {})[addition.name] = addition
    for path, group in by_path.items():
        edit = _edit(path, list(group.values()), record.files.get(path))
        if edit.after != edit.before:
            yield edit


def _edit(path: Path, additions: list[Addition], known: ChangedFile | None) -> Edit:
    before = text_in(path)
    if known and known.written_sha256 == _sha(before):
        original = known.original
    else:
        original = _through(before, [addition.remove for addition in additions])
    after = original
    if any(addition.wanted for addition in additions):
        after = _through(before, [a.add if a.wanted else a.remove for a in additions])
    return Edit(path, additions, before, after, original)


def _through(text: str | None, steps: list[Callable[[str], str]]) -> str | None:
    result = reduce(lambda so_far, step: step(so_far), steps, text or "")
    return text if result == (text or "") else result or None


def forget(record: SetupRecord) -> None:
    for folder in reversed(record.folders):
        with suppress(OSError):  # it holds something of the user's by now
            folder.rmdir()
    places.setup_record().unlink(missing_ok=True)


def _sha(text: str | None) -> str | None:
    return None if text is None else hashlib.sha256(text.encode()).hexdigest()
