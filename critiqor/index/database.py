"""Opening SQLite or PostgreSQL, bringing its tables up to date, and transactions on it."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy import exc

from critiqor.errors import CritiqorError, newer_format
from critiqor.index.errors import Unavailable
from critiqor.index.schema import REVISION, VERSION_TABLE
from critiqor.wording import excerpt

WAIT_SECONDS = 30
_WRITERS_LOCK = int.from_bytes(b"critiqor")
_alembic_in_use = threading.Lock()  # Alembic keeps its connection in a global


class Database:
    """`location` is a SQLite file or a database URL. None gives a database that lasts as long as this."""

    def __init__(self, location: str | os.PathLike[str] | None = None) -> None:
        url = _url(location)
        self.sqlite = url.get_backend_name() == "sqlite"
        self._one_connection = self.sqlite and not url.database
        self.name = (url.database or "memory") if self.sqlite else str(url.set(query={}))
        self._engine = _sqlite_engine(url) if self.sqlite else _postgresql_engine(url)
        self._turn = threading.RLock()
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    def reading(self) -> AbstractContextManager[sa.Connection]:
        """Every query in it sees the same moment."""
        opening = "BEGIN" if self.sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
        return self._transaction(opening, self._turn if self._one_connection else nullcontext())

    def writing(self) -> AbstractContextManager[sa.Connection]:
        """Writers take turns across all processes, so events commit in the order of their numbers."""
        opening = "BEGIN IMMEDIATE" if self.sqlite else f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
        return self._transaction(opening, self._turn)

    @contextmanager
    def _transaction(self, opening: str, turn: AbstractContextManager[object]) -> Iterator[sa.Connection]:
        try:
            with turn, self._engine.begin() as connection:
                connection.exec_driver_sql(opening)
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            cause = excerpt(str(getattr(error, "orig", error)), 200)
            raise Unavailable(
                f"Cannot use the index database {self.name}: {cause}. Check that it is a Critiqor index, "
                "that it is reachable and that its disk has room."
            ) from error

    def _migrate(self) -> None:
        with self.reading() as connection:
            if self._is_current(connection):
                return
        from alembic import command
        from alembic.config import Config

        with _alembic_in_use, self.writing() as connection:
            if not self._is_current(connection):  # another process may have got there first
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", "critiqor.index:migrations")
                command.upgrade(config, REVISION)

    def _is_current(self, connection: sa.Connection) -> bool:
        if not sa.inspect(connection).has_table(VERSION_TABLE):
            return False
        revision = str(connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}")))
        if not revision.isdecimal():
            raise CritiqorError(f"The index {self.name} has lost its format version. Restore it from a copy.")
        if int(revision) > int(REVISION):
            raise newer_format(f"The index {self.name}", int(revision), int(REVISION))
        return revision == REVISION


def _url(location: str | os.PathLike[str] | None) -> sa.URL:
    if not (isinstance(location, str) and "://" in location):
        return sa.URL.create("sqlite", database=None if location is None else str(Path(location)))
    advice = "Give a SQLite file, or a URL like postgresql://user@host/database."
    try:
        url = sa.make_url(location.strip())
    except (exc.ArgumentError, ValueError):
        raise CritiqorError(f"The database URL cannot be read. {advice}") from None
    backend = url.get_backend_name().lower()
    if backend == "sqlite":
        return sa.URL.create("sqlite", database=None if url.database == ":memory:" else url.database)
    if backend in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    raise CritiqorError(f"The index does not run on {backend}. {advice}")


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    # With no isolation level the driver leaves BEGIN to us.
    arguments = {"isolation_level": None, "timeout": WAIT_SECONDS, "check_same_thread": False}
    if not url.database:
        return sa.create_engine(url, connect_args=arguments, poolclass=sa.StaticPool)
    path = Path(url.database).expanduser().absolute()
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise CritiqorError(f"Cannot create the index {path}: {error.strerror}. Choose another.") from error
    engine = sa.create_engine(url.set(database=str(path)), connect_args=arguments)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        if connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
            with FileLock(f"{path}.lock", mode=0o600):  # SQLite does not wait its turn for this one
                connection.execute("PRAGMA journal_mode=WAL")
        for pragma in ("synchronous=FULL", "cache_size=-32768"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql_engine(url: sa.URL) -> sa.Engine:
    try:
        engine = sa.create_engine(
            url, pool_pre_ping=True, connect_args={"connect_timeout": 10, "client_encoding": "utf8"}
        )
    except ImportError as error:
        raise CritiqorError(
            'PostgreSQL needs its driver. Run `pip install ".[postgres]"` in the Critiqor checkout.'
        ) from error

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("SET jit = off")  # compiling a ranking query takes longer than running it
        connection.commit()

    return engine
