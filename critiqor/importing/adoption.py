"""Giving a draft its run: the one that holds it already, the one that it has outgrown, or a new one."""

import hashlib
from collections.abc import Container
from pathlib import Path

from filelock import FileLock

from critiqor.errors import CritiqorError
from critiqor.files import write_atomically
from critiqor.importing.drafts import Draft
from critiqor.importing.ending import is_ending
from critiqor.runs.folder import RunFolder
from critiqor.runs.store import RunStore


def adopt(draft: Draft, store: RunStore, taken: Container[str]) -> RunFolder:
    """`taken` names the runs that workers may be reading, whose evidence has to stay as it is."""
    lineages = store.root / ".lineages"
    lineages.mkdir(exist_ok=True, mode=0o700)
    pointer = lineages / hashlib.sha256(draft.lineage.encode("utf-8", "replace")).hexdigest()[:32]
    with FileLock(lineages / ".lock", mode=0o600):
        if known := store.find(draft.key):
            folder = known
        elif (earlier := _outgrown(draft, store, pointer)) and earlier.id not in taken:
            store.reimport(earlier, draft.evidence, draft.key, draft.unreadable)
            return earlier
        else:
            folder = store.create(
                draft.source, key=draft.key, evidence=draft.evidence, unreadable_lines=draft.unreadable
            )
        write_atomically(pointer, folder.id, durable=False)
        return folder


def _outgrown(draft: Draft, store: RunStore, pointer: Path) -> RunFolder | None:
    """The run of an earlier state of the draft's session. A file that was overwritten has none."""
    try:
        earlier = store.get(pointer.read_text())
        info = earlier.info()
        if not info.is_imported:
            return None
        # Sub-agents' events fall in between the old ones, so a session need not grow only at its end.
        same_session = draft.has_session and info.source == draft.source
        grown = same_session and draft.evidence.stat().st_size >= earlier.events_path.stat().st_size
        return earlier if grown or _begins_with(draft.evidence, earlier.events_path) else None
    except (FileNotFoundError, CritiqorError):
        return None


def _begins_with(whole: Path, start: Path) -> bool:
    with whole.open("rb") as longer, start.open("rb") as shorter:
        return all(line == longer.readline() or is_ending(line) for line in shorter)
