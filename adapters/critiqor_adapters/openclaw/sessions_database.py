"""Reading OpenClaw's session database without changing it, or anything beside it."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import zstandard

from critiqor.errors import CritiqorError
from critiqor.importer import Log, Record
from critiqor.reading.records import LONGEST_LINE, parse_line
from critiqor_adapters.openclaw.sessions_entries import SessionFacts
from critiqor_adapters.values import amount, decoded, label, mapping

MAGIC = b"SQLite format 3\0"


@dataclass(frozen=True)
class StoredSession:
    id: str
    facts: SessionFacts
    started: float
    updated: float


class Database:
    def __init__(self, connection: sqlite3.Connection, log: Log) -> None:
        self._connection = connection
        self._log = log

    def has_table(self, name: str) -> bool:
        query = "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?"
        return self._connection.execute(query, (name,)).fetchone() is not None

    def sessions(self) -> list[StoredSession]:
        """Oldest first."""
        windows = {row["session_id"]: row for row in self._rows("session_windows")}
        nodes = {row["session_key"]: row for row in self._rows("session_nodes")}
        spans = self._connection.execute(
            "SELECT session_id, min(created_at), max(created_at) FROM transcript_events "
            "GROUP BY 1 ORDER BY 2, 1"
        )
        sessions = []
        for session_id, started, updated in spans:
            window = windows.get(session_id, {})
            key = label(window.get("session_key") or session_id)
            node = nodes.get(key, {})
            is_current = node.get("current_session_id") == session_id
            entry = mapping(decoded(node.get("entry_json"))) if is_current else {}
            parent = label(window.get("spawned_by") or node.get("spawned_by") or entry.get("spawnedBy"))
            facts = SessionFacts(key, parent or None, entry)
            sessions.append(StoredSession(session_id, facts, amount(started) or 0, amount(updated) or 0))
        return sessions

    def records(self, session: StoredSession) -> Iterator[Record]:
        query = "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq"
        for row in map(dict, self._connection.execute(query, (session.id,))):
            if record := parse_line(_content(row), row["seq"]):
                yield record
            else:
                self._log.unreadable += 1

    def _rows(self, table: str) -> Iterator[dict[str, object]]:
        if self.has_table(table):
            yield from map(dict, self._connection.execute(f"SELECT * FROM {table}"))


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
    """One consistent view, even while OpenClaw writes."""
    try:
        with ExitStack() as stack:
            connection = stack.enter_context(
                closing(sqlite3.connect(_address(log, stack), uri=True, timeout=10))
            )
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda content: content.decode("utf-8", "replace")
            connection.execute("BEGIN")
            yield Database(connection, log)
    except sqlite3.Error as error:
        raise unreadable(log, error) from error


def unreadable(log: Log, error: Exception) -> CritiqorError:
    return CritiqorError(
        f"Cannot read the database {log.name} ({error}). Copy it again together with its -wal file, or run "
        "`openclaw doctor`."
    )


def _address(log: Log, stack: ExitStack) -> str:
    path = log.path.resolve()
    journal, index = Path(f"{path}-wal"), Path(f"{path}-shm")
    with path.open("rb") as file:
        is_plain = file.read(len(MAGIC)) == MAGIC
    if is_plain and not journal.exists():
        # Nobody has it open. Even a reader would otherwise leave a -wal and a -shm file behind.
        return f"{path.as_uri()}?immutable=1"
    if is_plain and index.exists():
        return f"{path.as_uri()}?mode=ro"
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "sessions.sqlite"
    with copy.open("wb") as target:
        target.writelines(log.chunks())
    if journal.exists():
        shutil.copyfile(journal, f"{copy}-wal")
    return copy.as_uri()
