"""Reading OpenClaw's session database without changing it, or anything beside it."""

import hashlib
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path

import zstandard

from critiqor.importer import Log, Record
from critiqor.reading.records import LONGEST_LINE, parse_line
from critiqor_adapters import databases
from critiqor_adapters.openclaw.sessions_archives import Line, archived_lines, cold_folder, cold_lines
from critiqor_adapters.openclaw.sessions_entries import SessionFacts
from critiqor_adapters.values import amount, decoded, label, mapping, seconds

_LOST_ARCHIVE = (OSError, zstandard.ZstdError)
_ARCHIVES = "session_transcript_archives"
_COLD = "session_transcript_cold_archives"
_SPAWNED = re.compile(rb'accepted\\*",[^{}]{0,200}?childSessionKey\\*": ?\\*"([^"\\]{1,200})')


@dataclass(frozen=True)
class StoredSession:
    id: str
    facts: SessionFacts
    started: float
    updated: float
    """Milliseconds."""
    lines: Callable[[], Iterator[Line]]


class Database:
    def __init__(self, connection: sqlite3.Connection, log: Log) -> None:
        self._connection = connection
        self._log = log

    def has_table(self, name: str) -> bool:
        return bool(databases.columns(self._connection, name))

    def has_archive(self, name: str) -> bool:
        return any(row["archive_name"] == name for row in self._rows(_ARCHIVES, "archive_name"))

    def sessions(self) -> list[StoredSession]:
        """Oldest first, wherever their entries are kept."""
        sessions = {session.id: session for session in self._listed()}
        for session in self._archived():
            name = session.id if session.id not in sessions else f"{session.id}@{session.updated:.0f}"
            sessions[name] = replace(session, id=name)
        ordered = sorted(sessions.values(), key=lambda session: (session.started, session.id))
        _find_parents(ordered)
        return ordered

    def records(self, session: StoredSession) -> Iterator[Record]:
        try:
            for place, line in session.lines():
                if record := parse_line(line, place):
                    yield record
                else:
                    self._log.omissions.reject(f"row {place} of session {session.id}", "it is not JSON")
        except _LOST_ARCHIVE as error:
            reason = f"its archive is missing or damaged ({error}); restore it from a backup"
            self._log.omissions.reject(f"session {session.id}", reason)

    def _listed(self) -> Iterator[StoredSession]:
        windows = {row["session_id"]: row for row in self._rows("session_windows")}
        nodes = {row["session_key"]: row for row in self._rows("session_nodes")}

        def facts(session_id: str) -> SessionFacts:
            window = windows.get(session_id, {})
            key = label(window.get("session_key") or session_id)
            node = nodes.get(key, {})
            is_current = node.get("current_session_id") == session_id
            entry = mapping(decoded(node.get("entry_json"))) if is_current else {}
            parent = label(window.get("spawned_by") or node.get("spawned_by") or entry.get("spawnedBy"))
            return SessionFacts(key, parent or None, entry)

        for row in self._rows(_COLD, "session_id, archive_name"):
            name, window = label(row["session_id"]), windows.get(row["session_id"], {})
            started, updated = (amount(window.get(column)) or 0 for column in ("created_at", "updated_at"))
            lines = partial(self._cold_lines, label(row["archive_name"]))
            yield StoredSession(name, facts(name), started, updated, lines)
        # A fork's copied entries keep their times, so only its first row says when it began.
        spans = self._connection.execute(
            "SELECT session_id, (SELECT created_at FROM transcript_events WHERE session_id = e.session_id "
            "ORDER BY seq LIMIT 1), max(created_at) FROM transcript_events e GROUP BY 1"
        )
        for name, first, last in spans:
            lines = partial(self._lines, name)
            yield StoredSession(name, facts(name), amount(first) or 0, amount(last) or 0, lines)

    def _archived(self) -> Iterator[StoredSession]:
        for row in self._rows(_ARCHIVES, "session_id, session_key, archive_name, created_at"):
            lines = partial(self._archived_lines, label(row["archive_name"]))
            archived = started = amount(row["created_at"]) or 0
            with suppress(StopIteration, *_LOST_ARCHIVE):
                if header := parse_line(next(lines())[1], 0):
                    started = 1000 * (seconds(header.value.get("timestamp")) or 0) or archived
            facts = SessionFacts(label(row["session_key"]))
            yield StoredSession(label(row["session_id"]), facts, started, archived, lines)

    def _lines(self, session_id: str) -> Iterator[Line]:
        query = "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq"
        for row in map(dict, self._connection.execute(query, (session_id,))):
            yield row["seq"], _content(row)

    def _archived_lines(self, name: str) -> Iterator[Line]:
        return archived_lines(self._archive(_ARCHIVES, name))

    def _cold_lines(self, name: str) -> Iterator[Line]:
        return cold_lines(self._archive(_COLD, name))

    def _archive(self, table: str, name: str) -> bytes:
        """A cold one is a file, unless a backup has taken it into the database."""
        query = f"SELECT * FROM {table} WHERE archive_name = ?"
        row = dict(self._connection.execute(query, (name,)).fetchone() or {})
        content = row.get("archive_blob")
        if not isinstance(content, bytes):
            content = (cold_folder(self._log.path.resolve()) / Path(name).name).read_bytes()
        if row.get("archive_sha256") not in (None, hashlib.sha256(content).hexdigest()):
            raise OSError("its checksum is wrong")
        return content

    def _rows(self, table: str, columns: str = "*") -> Iterator[dict[str, object]]:
        if self.has_table(table):
            yield from map(dict, self._connection.execute(f"SELECT {columns} FROM {table}"))


def _find_parents(sessions: list[StoredSession]) -> None:
    """Deleting a sub-agent removes its link to its parent. The result of the call that spawned it remains."""
    orphans = {s.facts.key: s.facts for s in sessions if ":subagent:" in s.facts.key and not s.facts.parent}
    for session in takewhile(lambda _: orphans, sessions):
        with suppress(*_LOST_ARCHIVE):
            for _, line in session.lines():
                spawned = b"childSessionKey" in line and _SPAWNED.search(line)
                if spawned and (child := orphans.pop(spawned[1].decode(errors="replace"), None)):
                    child.parent = session.facts.key


def _content(row: dict[str, object]) -> bytes:
    """Large entries are stored compressed."""
    text, packed = row.get("event_json"), row.get("event_zstd")
    if text and isinstance(text, str | bytes):
        return text.encode() if isinstance(text, str) else text
    if isinstance(packed, bytes):
        with suppress(zstandard.ZstdError):
            return zstandard.ZstdDecompressor().stream_reader(packed).read(LONGEST_LINE)
    return b""


@contextmanager
def opened(log: Log) -> Iterator[Database]:
    with databases.opened(log) as connection:
        yield Database(connection, log)
