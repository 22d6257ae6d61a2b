"""Appending events and updating the tables that follow from them. Ingestion and replay both end here."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from critiqor.index import schema
from critiqor.index.events import IndexEvent
from critiqor.index.payload import UNSTATED
from critiqor.index.samples import SUMS
from critiqor.index.schema import HUNDREDTHS, REACH
from critiqor.index.tenants import ensure_tenant

NO_POSITION = -1
FEWEST_TO_ANALYZE = 4096
_COUNTED_ID = re.compile(r"[A-Za-z_ -]*([0-9]{1,9})")
_to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode

Row = dict[str, Any]


def append(connection: sa.Connection, events: Sequence[IndexEvent]) -> None:
    numbers: dict[str, int] = {}
    rows = []
    for event in events:
        if (tenant_id := event.tenant_id) not in numbers:
            ensure_tenant(connection, tenant_id, event.timestamp)
            last = sa.select(sa.func.max(schema.events.c.tenant_sequence_id)).filter_by(tenant_id=tenant_id)
            numbers[tenant_id] = connection.scalar(last) or 0
        numbers[tenant_id] += 1
        rows.append(
            {**event.to_dict(), "tenant_sequence_id": numbers[tenant_id], "payload": _to_json(event.payload)}
        )
    _insert(connection, schema.events, rows)
    _add_runs(connection, [event for event in events if event.event_type == "RunIngested"])
    for event in events:
        if event.event_type == "LeaderboardUpdated" and event.payload["reason"] == "visibility":
            _set_visibility(connection, event)
    if events and connection.dialect.name == "postgresql":
        _refresh_statistics(connection, events[0].sequence_id - 1, events[-1].sequence_id)


def _refresh_statistics(connection: sa.Connection, before: int, after: int) -> None:
    """Each time the index doubles. Until autovacuum gets round to it, the planner would choose blind."""
    if after >= FEWEST_TO_ANALYZE and after.bit_length() > before.bit_length():
        connection.exec_driver_sql("ANALYZE (SKIP_LOCKED) runs, failures, tallies")


def _set_visibility(connection: sa.Connection, event: IndexEvent) -> None:
    run = {"tenant_id": event.tenant_id, "run_id": event.payload["run_id"]}
    connection.execute(schema.runs.update().filter_by(**run).values(reach=REACH[event.payload["visibility"]]))
    whose = sa.select(*schema.runs.c["category", "tenant_id", "agent_id"]).filter_by(**run)
    agent = connection.execute(whose).all()[0]._asdict()
    connection.execute(schema.tallies.delete().filter_by(**agent))
    _tally(connection, *(schema.runs.c[name] == value for name, value in agent.items()))


def _add_runs(connection: sa.Connection, ingested: Sequence[IndexEvent]) -> None:
    specs = {}
    failures = []
    for event in ingested:
        spec = event.payload["benchmark_spec"]
        specs[event.tenant_id, spec["benchmark_id"], spec["version"]] = spec
        for name, count in Counter(cause["type"] for cause in event.payload["failure_causes"]).items():
            failures.append({"sequence_id": event.sequence_id, "type": name, "occurrences": count})
    for (tenant_id, benchmark_id, version), spec in specs.items():
        key = {"tenant_id": tenant_id, "benchmark_id": benchmark_id, "version": version}
        if not connection.execute(schema.benchmarks.select().filter_by(**key)).first():
            _insert(connection, schema.benchmarks, [{**key, "spec": _to_json(spec)}])
    _insert(connection, schema.runs, [_run_row(event) for event in ingested])
    _insert(connection, schema.failures, failures)
    if ingested:
        first, last = ingested[0].sequence_id, ingested[-1].sequence_id
        _tally(connection, schema.runs.c.sequence_id.between(first, last))


def _tally(connection: sa.Connection, *which: sa.ColumnElement[bool]) -> None:
    """Adds those runs to the running sums."""
    runs, tallies = schema.runs, schema.tallies
    key = [runs.c[column.name] for column in tallies.primary_key]
    confidence = sa.func.coalesce(runs.c.confidence, _scaled(UNSTATED))
    totals = (sa.func.sum(column) for column in (confidence, runs.c.difficulty, runs.c.failed))
    stated, latest = sa.func.count(runs.c.confidence), sa.func.max(runs.c.position)
    added = sa.select(*key, *SUMS, *totals, stated, latest).where(*which).group_by(*key)
    dialect: Any = sqlite if connection.dialect.name == "sqlite" else postgresql
    insert = dialect.insert(tallies).from_select(tallies.columns, added)
    old, new = tallies.c, insert.excluded
    merged = {column.name: column + new[column.name] for column in old if not column.primary_key}
    merged["latest"] = sa.case((new.latest > old.latest, new.latest), else_=old.latest)
    connection.execute(insert.on_conflict_do_update(index_elements=tallies.primary_key, set_=merged))


def _run_row(event: IndexEvent) -> Row:
    run = event.payload
    microseconds = _scaled(run["timestamp"], 10**6)
    return {
        **{name: run[name] for name in ("run_id", "agent_id", "agent_name", "category", "local_run_id")},
        "sequence_id": event.sequence_id,
        "tenant_id": event.tenant_id,
        "benchmark_id": run["benchmark_spec"]["benchmark_id"],
        "benchmark_version": run["benchmark_spec"]["version"],
        "reach": REACH[run["visibility"]],
        "microseconds": microseconds,
        "position": _counted(run["local_run_id"]) if microseconds is None else microseconds,
        "trust": _scaled(run["trust_score"]),
        "confidence": _scaled(run["evaluation_confidence"]),
        "difficulty": _scaled(run["difficulty"]),
        "weighted": _scaled(run["weighted_score"]),
        "failed": int(bool(run["failure_causes"])),
        "evidence_level": run["evidence_level"] or "unstated",
    }


def _counted(local_run_id: str | None) -> int:
    """Orders undated runs by ids like run_007. Order of arrival must never decide."""
    match = _COUNTED_ID.fullmatch(local_run_id or "")
    return int(match[1]) if match else NO_POSITION


def _scaled(value: float | None, scale: int = HUNDREDTHS) -> int | None:
    return None if value is None else round(value * scale)


def _insert(connection: sa.Connection, table: sa.Table, rows: list[Row]) -> None:
    if rows:
        connection.execute(table.insert(), rows)
