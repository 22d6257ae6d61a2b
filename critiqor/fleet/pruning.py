"""Bounding the disk that runs take."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from critiqor.runs.folder import RunFolder
from critiqor.runs.ledger import Ledger
from critiqor.runs.store import RunStore
from critiqor.settings import Retention

DAY = 86_400


@dataclass(frozen=True)
class Expired:
    folder: RunFolder
    size: int


def expired_runs(store: RunStore, retention: Retention) -> list[Expired]:
    """The finalized runs past the age limit, and then the oldest ones until the rest fit the size limit."""
    store.refuse_newer_layout()
    sizes = {folder: _size(folder.path) for folder in store.all()}
    excess = sum(sizes.values()) - retention.megabytes * 10**6 if retention.megabytes else 0
    cutoff = time.time() - retention.days * DAY if retention.days else 0
    expired = []
    for folder, size in sizes.items():
        if folder.diagnosis_path.exists() and (excess > 0 or _sealed_at(folder) < cutoff):
            expired.append(Expired(folder, size))
            excess -= size
    return expired


def prune(store: RunStore, retention: Retention) -> list[Expired]:
    expired = expired_runs(store, retention)
    for run in expired:
        # Renamed first, so that a crash leaves no half-deleted run in the list.
        run.folder.path.rename(store.root / f".pruned-{run.folder.id}")
    drafts = (path for path in store.root.glob(".draft-*") if path.stat().st_mtime < time.time() - DAY)
    for leftover in (*store.root.glob(".pruned-*"), *drafts):
        shutil.rmtree(leftover, ignore_errors=True)
    if expired:
        store.forget_missing_runs()
        Ledger(store.root).forget([run.folder.id for run in expired])
    return expired


def _sealed_at(folder: RunFolder) -> float:
    return (folder.session_path if folder.sealed else folder.diagnosis_path).stat().st_mtime


def _size(path: Path) -> int:
    return sum(file.lstat().st_size for file in path.iterdir() if not file.name.startswith("."))
