"""Reading an agent's SQLite database without changing it, or anything beside it."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from critiqor.errors import CritiqorError
from critiqor.importer import Log

MAGIC = b"SQLite format 3\0"
LOCK_PATIENCE_SECONDS = 3

_WRITES_AHEAD = b"\2"


def is_database(log: Log) -> bool:
    return log.head.startswith(MAGIC)


@contextmanager
def opened(log: Log) -> Iterator[sqlite3.Connection]:
    """One consistent view, even while the agent writes."""
    try:
        with ExitStack() as stack:
            connection = sqlite3.connect(_address(log, stack), uri=True, timeout=LOCK_PATIENCE_SECONDS)
            stack.enter_context(closing(connection))
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda content: content.decode("utf-8", "replace")
            connection.execute("BEGIN")
            yield connection
    except sqlite3.Error as error:
        raise unreadable(log, error) from error


def unreadable(log: Log, error: sqlite3.Error) -> CritiqorError:
    if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return CritiqorError(f"Another program has locked the database {log.name}. Close it, or try again.")
    return CritiqorError(
        f"Cannot read the database {log.name} ({error}). Copy it again together with its -wal file, or "
        "repair it with the agent's own tools."
    )


def columns(connection: sqlite3.Connection, table: str) -> set[str]:
    """Empty if there is no such table."""
    return {name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))}


def rows(connection: sqlite3.Connection, log: Log, query: str, *values: object) -> list[dict[str, Any]]:
    """Events are read outside the block of `opened`, which would not see their errors."""
    try:
        return list(map(dict, connection.execute(query, values)))
    except sqlite3.Error as error:
        raise unreadable(log, error) from error


def _address(log: Log, stack: ExitStack) -> str:
    path = log.path.resolve()
    journal, index = Path(f"{path}-wal"), Path(f"{path}-shm")
    with path.open("rb") as file:
        header = file.read(19)
    if header.startswith(MAGIC):
        if not header.endswith(_WRITES_AHEAD) or (journal.exists() and index.exists()):
            return f"{path.as_uri()}?mode=ro"
        if not journal.exists():
            # Nobody has it open. Even a reader would otherwise leave a -wal and a -shm file behind.
            return f"{path.as_uri()}?immutable=1"
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "sessions.sqlite"
    with copy.open("wb") as target:
        target.writelines(log.chunks())
    if journal.exists():
        shutil.copyfile(journal, f"{copy}-wal")
    return copy.as_uri()
