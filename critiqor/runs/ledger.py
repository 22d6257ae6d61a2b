"""Which run holds each of a source's records, so that history copied into another session is kept once."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from critiqor.errors import CritiqorError, newer_format
from critiqor.events import Event, TokenUsage

LEDGER_FORMAT_VERSION = 1
NO_MARK = 0

_TABLE = f"""
CREATE TABLE IF NOT EXISTS held (mark INTEGER, live INTEGER, run TEXT, PRIMARY KEY (mark, live))
    WITHOUT ROWID;
PRAGMA user_version = {LEDGER_FORMAT_VERSION};
"""
_MARKS = "SELECT value AS mark FROM json_each(:marks) WHERE value"


def mark_of(event: Event) -> int:
    """Equal for an event and its copy in another session. A model call is known by its id alone."""
    if not event.record_id:
        return NO_MARK
    traits: list[object] = [event.record_id, event.type]
    if not isinstance(event, TokenUsage):
        traits += [
            event.time,
            *(str(vars(event).get(name))[:100] for name in ("call_id", "state", "args", "text")),
        ]
    return int.from_bytes(hashlib.blake2b(ascii(traits).encode(), digest_size=8).digest(), signed=True)


@dataclass(frozen=True)
class Ledger:
    """Live runs are listed apart: a log is imported whole, even if `monitor file` has recorded it."""

    runs_folder: Path
    keeper: ExitStack | None = None
    """If given, the database stays open until this is closed. Opening it takes longer than using it."""
    _kept: list[sqlite3.Connection] = field(default_factory=list, init=False)

    @property
    def _path(self) -> Path:
        return self.runs_folder / ".ledger.sqlite"

    def holders(self, marks: Sequence[int], *, live: bool = False) -> dict[int, str]:
        """The id of the run that holds each mark, where there still is one."""
        if not any(marks):
            return {}
        with self._opened() as database:
            query = f"SELECT mark, run FROM held WHERE live = :live AND mark IN ({_MARKS})"
            held = dict(database.execute(query, {"live": live, "marks": json.dumps(list(marks))}))
        gone = {run for run in set(held.values()) if not (self.runs_folder / run).is_dir()}
        return {mark: run for mark, run in held.items() if run not in gone}

    def enter(self, marks: Sequence[int], run_id: str, *, live: bool = False) -> None:
        if any(marks):
            with self._opened() as database:
                values = {"live": live, "run": run_id, "marks": json.dumps(list(marks))}
                database.execute(f"REPLACE INTO held SELECT mark, :live, :run FROM ({_MARKS})", values)

    def forget(self, run_ids: Sequence[str]) -> None:
        if self._path.exists():
            with self._opened() as database:
                query = "DELETE FROM held WHERE run IN (SELECT value FROM json_each(?))"
                database.execute(query, [json.dumps(run_ids)])

    def _connect(self, closer: ExitStack) -> sqlite3.Connection:
        self._path.touch(mode=0o600)
        database = closer.enter_context(closing(sqlite3.connect(self._path, timeout=60)))
        database.execute("PRAGMA synchronous = OFF")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > LEDGER_FORMAT_VERSION:
            raise newer_format(str(self._path), version, LEDGER_FORMAT_VERSION)
        if not version:
            database.executescript(_TABLE)
        if self.keeper:
            self._kept.append(database)
        return database

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with ExitStack() as stack:
                database = self._kept[0] if self._kept else self._connect(self.keeper or stack)
                with database:
                    yield database
        except sqlite3.Error as error:
            raise CritiqorError(
                f"Cannot use {self._path} ({error}). If it is damaged, delete it: it holds no evidence."
            ) from error
