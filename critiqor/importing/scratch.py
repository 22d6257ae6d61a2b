"""The folder in which one import keeps its drafts."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from critiqor.runs.store import RunStore


@contextmanager
def scratch_folder(store: RunStore) -> Iterator[Path]:
    """Inside the runs folder, so that evidence is moved, not copied. Killed imports' are removed."""
    store.prepare()
    with FileLock(store.root / ".lock", mode=0o600):
        for abandoned in store.root.glob(".import-*"):
            with suppress(Timeout), _occupied(abandoned).acquire(blocking=False):
                shutil.rmtree(abandoned, ignore_errors=True)
        scratch = Path(tempfile.mkdtemp(dir=store.root, prefix=".import-"))
        occupation = _occupied(scratch).acquire()
    try:
        with occupation:
            yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _occupied(scratch: Path) -> FileLock:
    return FileLock(scratch / ".lock", mode=0o600)
