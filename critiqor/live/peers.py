"""The processes that share a runs folder: one for each launch of an agent, and perhaps the service."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from critiqor.diagnosis import Part
from critiqor.files import write_atomically
from critiqor.runs.store import RunStore


class Peer(Part):
    """`.peers/<name>.json`. It counts only while its process holds the lock beside it."""

    schema_version: int = 1
    socket: Path | None = None
    """Where its guard answers hooks."""
    agent: str | None = None
    directory: Path | None = None
    """It launched `agent` there, so the sessions there are its to record."""


@contextmanager
def announced(store: RunStore, peer: Peer) -> Iterator[None]:
    store.prepare()
    (folder := store.root / ".peers").mkdir(exist_ok=True, mode=0o700)
    path = folder / f"{os.getpid()}-{id(peer)}.json"
    try:
        with FileLock(path.with_suffix(".lock"), mode=0o600):
            write_atomically(path, peer.model_dump_json(), durable=False)
            yield
    finally:
        _forget(path)


def peers(store: RunStore) -> list[Peer]:
    found = []
    for path in store.root.glob(".peers/*.json"):
        try:
            with FileLock(path.with_suffix(".lock"), mode=0o600).acquire(blocking=False):
                _forget(path)  # its process was killed
        except Timeout:
            with suppress(OSError, ValidationError):
                found.append(Peer.model_validate_json(path.read_bytes()))
    return found


def _forget(path: Path) -> None:
    for leftover in (path, path.with_suffix(".lock")):
        leftover.unlink(missing_ok=True)
