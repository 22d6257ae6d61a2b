"""The stored runs, and the transaction in which they change."""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from types import EllipsisType
from typing import Any

import sqlalchemy as sa

from critiqor.index import projection
from critiqor.index.database import Database
from critiqor.index.errors import NotFound, check_page
from critiqor.index.event_log import EventLog
from critiqor.index.events import EVENT_FORMAT_VERSION, EventType, IndexEvent, last_sequence_id
from critiqor.index.payload import BenchmarkSpec
from critiqor.index.schema import HUNDREDTHS, VISIBILITY, benchmarks, events, runs
from critiqor.index.tenants import Tenants, checked_name
from critiqor.index.views import RunListing, RunPage
from critiqor.index.visibility import Visibility

IDS_PER_QUERY = 1000


class Change:
    """One write transaction. Its events and the rows that follow from them commit together."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self.events: list[IndexEvent] = []
        self._first = last_sequence_id(connection) + 1
        self._time = round(time.time(), 3)

    def emit(self, event_type: EventType, tenant_id: str, payload: dict[str, Any]) -> None:
        number = self._first + len(self.events)
        self.events.append(
            IndexEvent(number, EVENT_FORMAT_VERSION, self._time, event_type, tenant_id, payload)
        )

    def visibility_of(self, run_ids: Iterable[str]) -> dict[str, Visibility]:
        """For those of the runs that are stored."""
        wanted = list(run_ids)
        found = {}
        for start in range(0, len(wanted), IDS_PER_QUERY):
            among = runs.c.run_id.in_(wanted[start : start + IDS_PER_QUERY])
            for run_id, reach in self.connection.execute(sa.select(runs.c.run_id, runs.c.reach).where(among)):
                found[run_id] = VISIBILITY[reach]
        return found


class ReliabilityIndexStore:
    def __init__(
        self,
        database: str | os.PathLike[str] | None = None,
        event_log_path: str | os.PathLike[str] | None = None,
    ) -> None:
        self.database = Database(database)
        self.tenants = Tenants(self.database)
        try:
            self._log = EventLog(Path(event_log_path).expanduser(), self.database) if event_log_path else None
        except BaseException:
            self.database.close()
            raise

    @contextmanager
    def changing(self) -> Iterator[Change]:
        with self._log.following() if self._log else nullcontext(), self.database.writing() as connection:
            change = Change(connection)
            yield change
            projection.append(connection, change.events)

    def get_run(self, run_id: str, *, tenant_id: str | EllipsisType = ...) -> dict[str, Any]:
        """The processed run with its failures and causal graph, and under `raw` the payload as it came."""
        tenant_id = self.tenants.asking(tenant_id)
        with self.database.reading() as connection:
            return stored_run(connection, run_id, tenant_id)

    def list_runs(
        self,
        *,
        tenant_id: str | EllipsisType = ...,
        agent_id: str | None = None,
        local_run_id: str | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> RunPage:
        """The tenant's own runs, in order of arrival."""
        check_page(limit, offset)
        query = runs.select().filter_by(
            tenant_id=checked_name(self.tenants.asking(tenant_id), "The tenant's name")
        )
        if agent_id is not None:
            query = query.filter_by(agent_id=checked_name(agent_id, "agent_id"))
        if local_run_id is not None:
            query = query.filter_by(local_run_id=checked_name(local_run_id, "local_run_id"))
        with self.database.reading() as connection:
            rows = connection.execute(
                query.order_by(runs.c.sequence_id).offset(offset).limit(limit + 1)
            ).all()
        listed = [
            RunListing(**row._asdict(), trust_score=row.trust / HUNDREDTHS, visibility=VISIBILITY[row.reach])
            for row in rows[:limit]
        ]
        return RunPage(runs=listed, next_offset=offset + limit if len(rows) > limit else None)


def stored_run(connection: sa.Connection, run_id: str, tenant_id: str) -> dict[str, Any]:
    row = connection.execute(
        sa.select(events.c.payload, runs.c.reach)
        .join_from(runs, events, runs.c.sequence_id == events.c.sequence_id)
        .where(runs.c.run_id == checked_name(run_id, "run_id"), runs.c.tenant_id == tenant_id)
    ).first()
    if row is None:
        raise NotFound("Your tenant has no run with that id. Use the run_id that ingestion gave.")
    return {**json.loads(row.payload), "visibility": VISIBILITY[row.reach]}


def stored_specs(connection: sa.Connection, tenant_id: str, benchmark_id: str) -> dict[str, BenchmarkSpec]:
    """By version. Each tenant has its own, so that none can learn of another's or block it."""
    query = sa.select(benchmarks.c.spec).filter_by(tenant_id=tenant_id, benchmark_id=benchmark_id)
    specs = [BenchmarkSpec.model_validate_json(text) for text in connection.scalars(query)]
    return {spec.version: spec for spec in sorted(specs, key=lambda spec: spec.version)}
