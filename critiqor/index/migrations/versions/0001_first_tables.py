"""The first tables, and the triggers that keep runs and events as they were written."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_SEQUENCE = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _create_accounts()
    _create_events()
    _create_tallies()
    fixed = [column.name for column in _create_runs().columns if column.name != "reach"]
    _forbid(
        {
            "events_stay": "UPDATE ON events",
            "events_remain": "DELETE ON events",
            "runs_stay": f"UPDATE OF {', '.join(fixed)} ON runs",
            "runs_remain": "DELETE ON runs",
        }
    )


def _create_accounts() -> None:
    op.create_table(
        "tenants",
        sa.Column("tenant_id", sa.Text, primary_key=True),
        sa.Column("created_at", sa.Double, nullable=False),
    )
    op.create_table(
        "api_keys",
        sa.Column("key_id", sa.Text, primary_key=True),
        sa.Column("tenant_id", sa.Text, sa.ForeignKey("tenants.tenant_id"), nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("revoked_at", sa.Double),
    )
    op.create_index("api_keys_by_digest", "api_keys", ["digest"], unique=True)


def _create_events() -> None:
    op.create_table(
        "events",
        sa.Column("sequence_id", _SEQUENCE, primary_key=True, autoincrement=False),
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("tenant_sequence_id", sa.BigInteger, nullable=False),
        sa.Column("schema_version", sa.SmallInteger, nullable=False),
        sa.Column("timestamp", sa.Double, nullable=False),
        sa.Column("event_type", sa.Text, nullable=False),
        sa.Column("payload", sa.Text, nullable=False),
    )
    op.create_index("events_by_tenant", "events", ["tenant_id", "tenant_sequence_id"], unique=True)


def _create_tallies() -> None:
    names = ("category", "tenant_id", "agent_id", "benchmark_id", "benchmark_version", "evidence_level")
    sums = ("size", "trust", "trust_squares", "confidence", "difficulty", "failed", "stated", "latest")
    op.create_table(
        "tallies",
        *(sa.Column(name, sa.Text, primary_key=True) for name in names),
        sa.Column("reach", sa.SmallInteger, primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in sums),
        sqlite_with_rowid=False,
    )


def _create_runs() -> sa.Table:
    op.create_table(
        "benchmarks",
        sa.Column("tenant_id", sa.Text, primary_key=True),
        sa.Column("benchmark_id", sa.Text, primary_key=True),
        sa.Column("version", sa.Text, primary_key=True),
        sa.Column("spec", sa.Text, nullable=False),
    )
    op.create_table(
        "failures",
        sa.Column("sequence_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("type", sa.Text, primary_key=True),
        sa.Column("occurrences", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    runs = op.create_table(
        "runs",
        sa.Column("sequence_id", _SEQUENCE, primary_key=True, autoincrement=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("agent_id", sa.Text, nullable=False),
        sa.Column("agent_name", sa.Text),
        sa.Column("category", sa.Text, nullable=False),
        sa.Column("benchmark_id", sa.Text, nullable=False),
        sa.Column("benchmark_version", sa.Text, nullable=False),
        sa.Column("local_run_id", sa.Text),
        sa.Column("reach", sa.SmallInteger, nullable=False),
        sa.Column("microseconds", sa.BigInteger),
        sa.Column("position", sa.BigInteger, nullable=False),
        sa.Column("trust", sa.Integer, nullable=False),
        sa.Column("confidence", sa.Integer),
        sa.Column("difficulty", sa.Integer, nullable=False),
        sa.Column("weighted", sa.Integer),
        sa.Column("failed", sa.SmallInteger, nullable=False),
        sa.Column("evidence_level", sa.Text, nullable=False),
    )
    op.create_index("runs_by_id", "runs", ["run_id"], unique=True)
    op.create_index("runs_by_local_id", "runs", ["tenant_id", "local_run_id"])
    order = ["category", "tenant_id", "agent_id", "position", "run_id"]
    figures = ["reach", "trust", "failed", "benchmark_id", "benchmark_version"]
    op.create_index("runs_in_order", "runs", [*order, *figures])
    return runs


def _forbid(changes: dict[str, str]) -> None:
    message = "'runs and events are immutable'"
    if op.get_context().dialect.name == "sqlite":
        action = f"BEGIN SELECT RAISE(ABORT, {message}); END"
    else:
        body = f"BEGIN RAISE EXCEPTION {message}; END"
        op.execute(f"CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$ {body} $$")
        action = "EXECUTE FUNCTION refuse_change()"
    for name, change in changes.items():
        op.execute(f"CREATE TRIGGER {name} BEFORE {change} FOR EACH ROW {action}")
