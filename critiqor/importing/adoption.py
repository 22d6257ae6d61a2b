"""Giving a draft its run: the one that holds it already, the one that it has outgrown, or a new one."""

import hashlib
from collections.abc import Container, Iterable
from contextlib import suppress
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from critiqor.diagnosis import Source
from critiqor.errors import CritiqorError
from critiqor.files import replacing, write_atomically
from critiqor.importing.drafts import Draft
from critiqor.importing.ending import is_ending
from critiqor.importing.followed import KEY_PREFIX, complete, followed_holders, is_of_the_session
from critiqor.runs.folder import RunFolder
from critiqor.runs.ledger import Ledger
from critiqor.runs.store import RunStore

LINEAGES = ".lineages"


class Adopted(NamedTuple):
    folder: RunFolder
    shares_with: list[str]
    """The runs that hold the part of its history that was left out."""
    is_whole: bool = True
    """False for a followed run that could not be given what it lacks."""


def adopt(draft: Draft, store: RunStore, ledger: Ledger, taken: Container[str]) -> Adopted:
    """`taken` names the runs that workers may be reading, whose evidence has to stay as it is."""
    lineages = store.root / LINEAGES
    lineages.mkdir(exist_ok=True, mode=0o700)
    with FileLock(lineages / ".lock", mode=0o600):
        holders = followed_holders(store, ledger, draft.marks) | ledger.holders(draft.marks)
        followed = store.find(KEY_PREFIX + draft.lineage)
        if followed and is_of_the_session(followed, draft):
            return _join(followed, draft, ledger, holders, taken)
        own = store.find(draft.key) or _read_before(draft, store) or _outgrown(draft, store, holders.values())
        if own and own.id in taken and own.info().key != draft.key:
            own = None
        copied = {mark: run for mark, run in holders.items() if not own or run != own.id}
        is_new = [mark not in copied for mark in draft.marks]
        if copied and not any(compress(draft.marks, is_new)):
            latest = next(copied[mark] for mark in reversed(draft.marks) if mark)
            return Adopted(store.get(latest), [])
        key = f"{draft.key}-{len(copied)}" if copied else draft.key
        folder = store.find(key)
        if not folder or (
            folder.id not in taken and folder.info().unreadable_source_lines != draft.unreadable
        ):
            if copied:
                _keep_lines(draft.evidence, is_new)
            if folder := folder or own:
                store.reimport(folder, draft.evidence, key, draft.unreadable, draft.source)
            else:
                folder = store.create(
                    draft.source, key=key, evidence=draft.evidence, unreadable_lines=draft.unreadable
                )
        ledger.enter([mark for mark in draft.marks if mark not in holders], folder.id)
        write_atomically(_pointer(store, draft.lineage), f"{folder.id} {draft.state}", durable=False)
        return Adopted(folder, sorted(set(copied.values())))


def imported_run(store: RunStore, source: Source, session: str) -> RunFolder | None:
    """The run that an import made of this session, for its follower to go on with."""
    with suppress(OSError, CritiqorError):
        folder = store.get(_pointer(store, f"{source.format}:{session}").read_text().partition(" ")[0])
        info = folder.info()
        if info.is_imported and Path(info.source.path or "").name == Path(source.path or "").name:
            return folder
    return None


def _join(
    followed: RunFolder, draft: Draft, ledger: Ledger, holders: dict[int, str], taken: Container[str]
) -> Adopted:
    copied = {mark: run for mark, run in holders.items() if run != followed.id}
    if followed.id in taken or not complete(followed, draft, copied):
        return Adopted(followed, [], is_whole=False)
    ledger.enter([mark for mark in draft.marks if mark not in copied], followed.id)
    return Adopted(followed, sorted(set(copied.values())))


def _pointer(store: RunStore, lineage: str) -> Path:
    """It holds the lineage's latest run, and the state of the files that the run was read from."""
    return store.root / LINEAGES / hashlib.sha256(lineage.encode("utf-8", "replace")).hexdigest()[:32]


def _read_before(draft: Draft, store: RunStore) -> RunFolder | None:
    """The run of the very same file, which another release or masking key made other evidence of."""
    for lineage in (draft.lineage, draft.place):
        with suppress(FileNotFoundError, CritiqorError):
            run_id, _, state = _pointer(store, lineage).read_text().partition(" ")
            info = (earlier := store.get(run_id)).info()
            if state:
                is_unchanged = state == draft.state and lineage == draft.lineage
            else:  # 0.2.0 kept no state, so the times have to do
                is_same_file = lineage == draft.place or info.source.path == draft.source.path
                is_unchanged = is_same_file and draft.changed < info.created_at
            if is_unchanged and info.is_imported:
                return earlier
    return None


def _outgrown(draft: Draft, store: RunStore, holders: Iterable[str]) -> RunFolder | None:
    """The run of an earlier state of the draft's session. A file that was overwritten has none."""
    try:
        earlier = store.get(_pointer(store, draft.lineage).read_text().partition(" ")[0])
        info = earlier.info()
        if not info.is_imported:
            return None
        # Sub-agents' events fall in between the old ones, so a session need not grow only at its end.
        same_session = draft.has_session and (info.source == draft.source or earlier.id in holders)
        grown = same_session and draft.evidence.stat().st_size >= earlier.events_path.stat().st_size
        return earlier if grown or _begins_with(draft.evidence, earlier.events_path) else None
    except (FileNotFoundError, CritiqorError):
        return None


def _begins_with(whole: Path, start: Path) -> bool:
    with whole.open("rb") as longer, start.open("rb") as shorter:
        return all(line == longer.readline() or is_ending(line) for line in shorter)


def _keep_lines(evidence: Path, wanted: Iterable[bool]) -> None:
    with evidence.open("rb") as lines, replacing(evidence, durable=False) as kept:
        kept.writelines(compress(lines, wanted))
