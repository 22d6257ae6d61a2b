"""Transcripts that OpenClaw has moved out of its table of entries: deleted, replaced, or in cold storage."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import zstandard

from critiqor.importer import Record
from critiqor.reading.lines import LineSplitter
from critiqor.reading.records import LONGEST_LINE, parse_line
from critiqor_adapters.values import integer, mapping

Line = tuple[int, bytes]
"""An entry's place in its transcript, and its JSON."""

_ZSTD = b"\x28\xb5\x2f\xfd"


def archived_lines(archive: bytes) -> Iterator[Line]:
    """Raises `ZstdError` for a damaged archive."""
    chunks: Iterable[bytes] = [archive]
    if archive.startswith(_ZSTD):
        reader = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(archive), read_across_frames=True)
        chunks = iter(lambda: reader.read(2**18), b"")
    splitter = LineSplitter(LONGEST_LINE)
    lines = (line for part in (chunks, [b"\n"]) for chunk in part for line in splitter.feed(chunk))
    return ((place, line) for place, line in enumerate(lines) if line.strip())


def cold_lines(archive: bytes) -> Iterator[Line]:
    for place, line in archived_lines(archive):
        if (record := parse_line(line, place)) is None:
            yield place, line
        else:
            yield from unwrapped(record)


def is_cold_header(value: dict[str, Any]) -> bool:
    return value.get("kind") == "header" and {"sessionId", "generation"} <= value.keys()


def unwrapped(record: Record) -> Iterator[Line]:
    """A cold archive holds the rows of several tables, of which one has the entries."""
    if record.value.get("kind") == "event":
        row = mapping(record.value.get("row"))
        yield integer(row.get("seq")) or 0, str(row.get("event_json")).encode("utf-8", "replace")


def cold_folder(database: Path) -> Path:
    folder = database.parent
    return (folder.parent / "sessions" if folder.name == "agent" else folder) / "cold"


def database_beside(archive: Path) -> Path | None:
    """That of the agent whose `sessions` folder holds the file."""
    sessions = archive.absolute().parents[archive.parent.name == "cold"]
    database = sessions.parent / "agent" / "openclaw-agent.sqlite"
    return database if database.is_file() else None
