"""The importer for OpenClaw's stored sessions: its database, and the JSONL transcripts of older versions."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from critiqor.errors import CritiqorError
from critiqor.importer import Event, Importer, Log, Record, Transcript
from critiqor.lazy_regex import regex
from critiqor.reading.records import parse_line
from critiqor_adapters.databases import is_database, unreadable
from critiqor_adapters.merging import in_time_order
from critiqor_adapters.openclaw.sessions_archives import (
    cold_folder,
    database_beside,
    is_cold_header,
    unwrapped,
)
from critiqor_adapters.openclaw.sessions_database import Database, StoredSession, opened
from critiqor_adapters.openclaw.sessions_entries import Entries, SessionFacts
from critiqor_adapters.values import label, mapping, objects, seconds

_INDEX = "sessions.json"
_ARCHIVE = regex(r"\.jsonl\.(deleted\.|reset\.|zst$)")
_COMPANION_ENDINGS = ("-wal", "-shm", ".trajectory.jsonl", ".trajectory-path.json")


class OpenClawSessions(Importer):
    """A session and the sub-agents that it started make one run."""

    framework = "openclaw"
    priority = 30

    def recognizes(self, log: Log) -> bool:
        if not is_database(log):
            return any(_is_entry(value) or is_cold_header(value) for value in log.sample)
        with opened(log) as database:
            return database.has_table("transcript_events")

    def other_files(self, log: Log) -> list[Path]:
        if not is_database(log):
            return [log.path.with_name(_INDEX)]
        stored = log.path.resolve()
        return [Path(f"{stored}-wal"), log.path.with_name(_INDEX), *sorted(cold_folder(stored).glob("*"))]

    def read(self, log: Log) -> Iterator[Transcript]:
        if not is_database(log):
            yield _from_lines(log)
            return
        with opened(log) as database:
            for family in _families(database.sessions(), log.most_recent):
                streams = (_stored_events(log, database, session) for session in family)
                yield Transcript(in_time_order(streams), family[0].id, started=family[0].started / 1000)

    def is_companion(self, log: Log) -> bool:
        name = log.path.name
        if name == _INDEX:
            return any("sessionId" in mapping(entry) for entry in log.sample[0].values())
        if _ARCHIVE.search(name) and (path := database_beside(log.path)):
            with opened(Log(path)) as database:
                return log.path.parent.name == "cold" or database.has_archive(name)
        return name.endswith(_COMPANION_ENDINGS) or ".sqlite." in name.removesuffix(".gz")


def _is_entry(value: dict[str, Any]) -> bool:
    if value.get("type") == "session":
        return "id" in value and not value.keys().isdisjoint(("cwd", "version"))
    message = mapping(value.get("message"))
    has_calls = any(block.get("type") == "toolCall" for block in objects(message.get("content")))
    return has_calls or message.get("role") == "toolResult" or "stopReason" in message


def _families(sessions: list[StoredSession], most_recent: int | None) -> list[list[StoredSession]]:
    """A key names one session after another, so a sub-agent belongs to the latest that began before it."""
    families: list[list[StoredSession]] = []
    current: dict[str | None, list[StoredSession]] = {}
    for session in sessions:
        if (family := current.get(session.facts.parent)) is None:
            families.append(family := [])
        family.append(session)
        current[session.facts.key] = family
    families.sort(key=lambda family: max(session.updated for session in family))
    return families[-most_recent:] if most_recent else families


def _stored_events(log: Log, database: Database, session: StoredSession) -> Iterator[Event]:
    try:
        yield from log.convert(Entries(session.facts).events, database.records(session), unit="row")
    except sqlite3.Error as error:
        raise unreadable(log, error) from error


def _from_lines(log: Log) -> Transcript:
    header = next((v for v in log.sample if v.get("type") == "session" or is_cold_header(v)), {})
    session_id = label(header.get("id") or header.get("sessionId"))
    index = log.path.with_name(_INDEX)
    known = _indexed(index, index.stat().st_mtime_ns) if index.is_file() else {}
    entries = Entries(known.get(session_id) or SessionFacts(session_id))
    events = log.convert(entries.events, log.convert(_thawed) if is_cold_header(header) else None)
    return Transcript(events, session_id or None, started=seconds(header.get("timestamp")))


def _thawed(row: Record) -> Iterator[Record]:
    for _, line in unwrapped(row):
        if (entry := parse_line(line, row.ref)) is None:
            raise ValueError("its entry is not JSON")
        yield entry


@lru_cache(1)
def _indexed(index: Path, modified: int) -> dict[str, SessionFacts]:
    """By session id; `modified` only keys the cache. A transcript can be read without its index."""
    with suppress(CritiqorError, IndexError):
        entries = ((key, mapping(entry)) for key, entry in Log(index).sample[0].items())
        return {
            label(entry["sessionId"]): SessionFacts(key, label(entry.get("spawnedBy")) or None, entry)
            for key, entry in entries
            if entry.get("sessionId")
        }
    return {}
