"""The index's append-only events. Everything else in it can be rebuilt from them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from critiqor.index.database import Database
from critiqor.index.errors import check_page
from critiqor.index.schema import events

EVENT_FORMAT_VERSION = 1

EventType = Literal[
    "RunIngested", "FailureDetected", "CausalGraphGenerated", "BenchmarkComputed", "LeaderboardUpdated"
]
CLOSING: EventType = "LeaderboardUpdated"
"""Every change ends with this event."""


@dataclass(frozen=True, slots=True)
class IndexEvent:
    sequence_id: int
    schema_version: int
    timestamp: float
    event_type: EventType
    tenant_id: str
    payload: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__}


class EventStream:
    """Iterating gives every tenant's events, oldest first."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, after: int = 0, limit: int = 1000, *, tenant_id: str | None = None) -> list[IndexEvent]:
        """With `tenant_id`, that tenant's events alone, numbered from 1 without gaps."""
        check_page(limit, after)
        number = events.c.sequence_id if tenant_id is None else events.c.tenant_sequence_id
        query = sa.select(
            number, *events.c["schema_version", "timestamp", "event_type", "tenant_id", "payload"]
        )
        if tenant_id is not None:
            query = query.where(events.c.tenant_id == tenant_id)
        with self._database.reading() as connection:
            rows = connection.execute(query.where(number > after).order_by(number).limit(limit)).all()
        return [
            IndexEvent(sequence_id, version, timestamp, event_type, tenant, json.loads(payload))
            for sequence_id, version, timestamp, event_type, tenant, payload in rows
        ]

    def all_after(self, after: int) -> Iterator[IndexEvent]:
        while page := self.read(after):
            yield from page
            after = page[-1].sequence_id

    def __iter__(self) -> Iterator[IndexEvent]:
        return self.all_after(0)

    def __len__(self) -> int:
        with self._database.reading() as connection:
            return last_sequence_id(connection)


def last_sequence_id(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(events.c.sequence_id))) or 0
