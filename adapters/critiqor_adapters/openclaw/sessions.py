"""The importer for OpenClaw's stored sessions: its database, and the JSONL transcripts of older versions."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from critiqor.errors import CritiqorError
from critiqor.importer import Event, Importer, Log, Transcript
from critiqor_adapters.merging import in_time_order
from critiqor_adapters.openclaw.sessions_database import MAGIC, Database, StoredSession, opened, unreadable
from critiqor_adapters.openclaw.sessions_entries import Entries, SessionFacts
from critiqor_adapters.values import label, mapping, objects

_INDEX = "sessions.json"
_COMPANION_ENDINGS = ("-wal", "-shm", ".trajectory.jsonl", ".trajectory-path.json")


class OpenClawSessions(Importer):
    """A session and the sub-agents that it started make one run."""

    framework = "openclaw"
    priority = 30

    def recognizes(self, log: Log) -> bool:
        if not log.head.startswith(MAGIC):
            return any(map(_is_entry, log.sample))
        with opened(log) as database:
            return database.has_table("transcript_events")

    def read(self, log: Log) -> Iterator[Transcript]:
        if not log.head.startswith(MAGIC):
            yield _from_lines(log)
            return
        with opened(log) as database:
            for family in _families(database.sessions(), log.most_recent):
                streams = (_stored_events(log, database, session) for session in family)
                yield Transcript(in_time_order(streams), family[0].id)

    def is_companion(self, log: Log) -> bool:
        name = log.path.name
        if name == _INDEX:
            return any("sessionId" in mapping(entry) for entry in log.sample[0].values())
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
        yield from log.convert(Entries(session.facts).events, database.records(session))
    except sqlite3.Error as error:
        raise unreadable(log, error) from error


def _from_lines(log: Log) -> Transcript:
    header = next((value for value in log.sample if value.get("type") == "session"), {})
    session_id = label(header.get("id"))
    index = log.path.with_name(_INDEX)
    known = _indexed(index, index.stat().st_mtime_ns) if index.is_file() else {}
    facts = known.get(session_id) or SessionFacts(session_id)
    return Transcript(log.convert(Entries(facts).events), session_id or None)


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
