"""The tables. `events` is the record; benchmarks, runs, failures and tallies are drawn from it."""

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    SmallInteger,
    Table,
    Text,
)

from critiqor.index.visibility import Visibility

REVISION = "0001"
"""The latest migration."""
VERSION_TABLE = "critiqor_index_version"

HUNDREDTHS = 100
"""Scores are stored as whole hundredths, whose sums come out the same in any order."""

REACH: dict[Visibility, int] = {
    "private": 0,
    "anonymous": 1,
    "shared": 2,
    "public": 3,
    "public_benchmark_opt_in": 4,
}
VISIBILITY = {reach: visibility for visibility, reach in REACH.items()}

_Sequence = BigInteger().with_variant(Integer(), "sqlite")  # SQLite's row id, which needs no second index

metadata = MetaData()

tenants = Table(
    "tenants",
    metadata,
    Column("tenant_id", Text, primary_key=True),
    Column("created_at", Double, nullable=False),
)

keys = Table(
    "api_keys",
    metadata,
    Column("key_id", Text, primary_key=True),
    Column("tenant_id", Text, ForeignKey("tenants.tenant_id"), nullable=False),
    Column("digest", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
    Index("api_keys_by_digest", "digest", unique=True),
)

events = Table(
    "events",
    metadata,
    Column("sequence_id", _Sequence, primary_key=True, autoincrement=False),
    Column("tenant_id", Text, nullable=False),
    # Tenants are shown this one: gaps in the other would tell them of their neighbours' private runs.
    Column("tenant_sequence_id", BigInteger, nullable=False),
    Column("schema_version", SmallInteger, nullable=False),
    Column("timestamp", Double, nullable=False),
    Column("event_type", Text, nullable=False),
    Column("payload", Text, nullable=False),
    Index("events_by_tenant", "tenant_id", "tenant_sequence_id", unique=True),
)

benchmarks = Table(
    "benchmarks",
    metadata,
    Column("tenant_id", Text, primary_key=True),
    Column("benchmark_id", Text, primary_key=True),
    Column("version", Text, primary_key=True),
    Column("spec", Text, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("sequence_id", _Sequence, primary_key=True, autoincrement=False),  # of its RunIngested event
    Column("run_id", Text, nullable=False),
    Column("tenant_id", Text, nullable=False),
    Column("agent_id", Text, nullable=False),
    Column("agent_name", Text),
    Column("category", Text, nullable=False),
    Column("benchmark_id", Text, nullable=False),
    Column("benchmark_version", Text, nullable=False),
    Column("local_run_id", Text),
    Column("reach", SmallInteger, nullable=False),
    Column("microseconds", BigInteger),
    Column("position", BigInteger, nullable=False),  # its place in the agent's history; -1 for none
    Column("trust", Integer, nullable=False),
    Column("confidence", Integer),
    Column("difficulty", Integer, nullable=False),
    Column("weighted", Integer),
    Column("failed", SmallInteger, nullable=False),
    Column("evidence_level", Text, nullable=False),
    Index("runs_by_id", "run_id", unique=True),
    Index("runs_by_local_id", "tenant_id", "local_run_id"),
    # Holds all that trends and distributions read, with each agent's runs in order.
    Index(
        "runs_in_order",
        *("category", "tenant_id", "agent_id", "position", "run_id"),
        *("reach", "trust", "failed", "benchmark_id", "benchmark_version"),
    ),
)

LATEST_FIRST = (runs.c.position.desc(), runs.c.run_id.desc())

# Running sums of `runs`, so that a ranking's cost grows with the agents and not with their runs.
tallies = Table(
    "tallies",
    metadata,
    Column("category", Text, primary_key=True),
    Column("tenant_id", Text, primary_key=True),
    Column("agent_id", Text, primary_key=True),
    Column("benchmark_id", Text, primary_key=True),
    Column("benchmark_version", Text, primary_key=True),
    Column("evidence_level", Text, primary_key=True),
    Column("reach", SmallInteger, primary_key=True, autoincrement=False),
    Column("size", BigInteger, nullable=False),
    Column("trust", BigInteger, nullable=False),
    Column("trust_squares", BigInteger, nullable=False),
    Column("confidence", BigInteger, nullable=False),
    Column("difficulty", BigInteger, nullable=False),
    Column("failed", BigInteger, nullable=False),
    Column("stated", BigInteger, nullable=False),  # runs that gave their confidence
    Column("latest", BigInteger, nullable=False),  # the highest position
    sqlite_with_rowid=False,
)

failures = Table(
    "failures",
    metadata,
    Column("sequence_id", BigInteger, primary_key=True, autoincrement=False),  # as in `runs`
    Column("type", Text, primary_key=True),
    Column("occurrences", Integer, nullable=False),
    sqlite_with_rowid=False,
)
