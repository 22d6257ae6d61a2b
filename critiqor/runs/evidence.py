"""Reading a run's evidence: the sealed `session.json` if there is one, or else `events.jsonl`."""

from collections.abc import Iterator
from pathlib import Path

from critiqor.errors import CritiqorError
from critiqor.events import Event
from critiqor.runs.folder import RunFolder
from critiqor.runs.normalizer import Normalizer
from critiqor.runs.session_file import SessionReader

CHUNK_SIZE = 2**15
"""The events of a larger chunk outgrow the processor's cache, and set off garbage collections."""


def read_events(folder: RunFolder) -> Iterator[Event]:
    """Streams the events, each with its `seq`."""
    if folder.sealed:
        return iter(SessionReader(folder.session_path))
    return read_lines(folder.events_path, Normalizer())


def read_lines(path: Path, normalizer: Normalizer) -> Iterator[Event]:
    """The events that an evidence file holds at this moment."""
    return (event for batch in read_batches(path, normalizer) for event, _ in batch)


def read_batches(path: Path, normalizer: Normalizer) -> Iterator[list[tuple[Event, bytes]]]:
    if not path.exists():
        raise CritiqorError(
            f"{path} is gone, so the run has no evidence. Restore it, or delete {path.parent}."
        )
    with path.open("rb") as file:
        remaining = path.stat().st_size  # a busy agent must not keep us reading for ever
        while chunk := file.read(min(CHUNK_SIZE, remaining)):
            remaining -= len(chunk)
            yield normalizer.feed(chunk)
    yield normalizer.close()
