from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from critiqor.cli import options
from critiqor.cli.terminal import say, table, warn
from critiqor.index.http.limits import REQUESTS_PER_MINUTE

if TYPE_CHECKING:
    from critiqor.index.service import AgentReliabilityIndex


def with_index(function: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that name the database, and passes the opened index first."""

    @click.option(
        "--database",
        metavar="FILE|URL",
        envvar="CRITIQOR_INDEX_DATABASE",
        show_envvar=True,
        help="A SQLite file or a PostgreSQL URL.  [default: index.db in the runs folder]",
    )
    @options.runs_dir
    @wraps(function)
    def opened(database: str | None, runs_dir: Path, **arguments: Any) -> None:
        from critiqor.index.service import AgentReliabilityIndex

        with AgentReliabilityIndex(database=database or runs_dir / "index.db") as index:
            function(index, **arguments)

    return opened


@click.group("index")
def command() -> None:
    """Run a reliability index for a team's agents."""


@command.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8470, show_default=True, help="0 picks a free one."
)
@click.option(
    "--rate-limit",
    type=click.IntRange(0),
    default=REQUESTS_PER_MINUTE,
    show_default=True,
    help="Requests a minute for each tenant, or address without a key. 0 is no limit.",
)
@with_index
def serve(index: "AgentReliabilityIndex", host: str, port: int, rate_limit: int) -> None:
    """Serve the index's HTTP API."""
    import signal

    import anyio

    from critiqor.index.http.app import create_app
    from critiqor.server import serving

    async def until_stopped() -> None:
        with (
            serving.listen(port, host) as listener,
            anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals,
        ):
            async with serving.serve(create_app(index, requests_per_minute=rate_limit), listener):
                name = f"[{host}]" if ":" in host else host
                say(f"Critiqor index: http://{name}:{listener.getsockname()[1]}")
                say(f"Database: {index.store.database.name}")
                if not index.store.tenants.keys():
                    say("No keys yet: see `critiqor index tenant add` and `critiqor index key create`.")
                say("Press Ctrl-C to stop.")
                await anext(signals)

    anyio.run(until_stopped)


@command.group()
def tenant() -> None:
    """Manage tenants. A tenant is a team, with its own agents, runs and keys."""


@tenant.command("add")
@click.argument("name")
@with_index
def add_tenant(index: "AgentReliabilityIndex", name: str) -> None:
    """Add a tenant."""
    say(
        f"Added tenant {index.store.tenants.add(name).tenant_id}. `critiqor index key create` gives it a key."
    )


@tenant.command("list")
@options.as_json
@with_index
def list_tenants(index: "AgentReliabilityIndex", as_json: bool) -> None:
    """List the tenants."""
    tenants = index.store.tenants.all()
    if as_json:
        _print_json(tenants)
    elif tenants:
        table(
            ("Tenant", "Created", "Runs"), ((t.tenant_id, _day(t.created_at), t.run_count) for t in tenants)
        )
    else:
        say("No tenants yet. `critiqor index tenant add NAME` adds one.")


@command.group()
def key() -> None:
    """Manage the keys with which tenants send and read runs."""


@key.command("create")
@click.argument("tenant_id", metavar="TENANT")
@click.option("--label", default="", help="What the key is for.")
@with_index
def create_key(index: "AgentReliabilityIndex", tenant_id: str, label: str) -> None:
    """Make a key and print it, this once."""
    say(index.store.tenants.create_key(tenant_id, label))
    warn("Keep this key: the index stores only its hash, and cannot show it again.")


@key.command("list")
@options.as_json
@with_index
def list_keys(index: "AgentReliabilityIndex", as_json: bool) -> None:
    """List the keys by id."""
    keys = index.store.tenants.keys()
    if as_json:
        _print_json(keys)
    elif keys:
        rows = ((k.key_id, k.tenant_id, k.label, _day(k.created_at), _day(k.revoked_at)) for k in keys)
        table(("Id", "Tenant", "Label", "Created", "Revoked"), rows)
    else:
        say("No keys yet. `critiqor index key create TENANT` makes one.")


@key.command("revoke")
@click.argument("key_id", metavar="ID")
@with_index
def revoke_key(index: "AgentReliabilityIndex", key_id: str) -> None:
    """Revoke a key. Running servers refuse it at once."""
    index.store.tenants.revoke_key(key_id)
    say(f"Revoked key {key_id}.")


def _print_json(records: Iterable[object]) -> None:
    import json

    click.echo(json.dumps([vars(record) for record in records], indent=2))


def _day(time: float | None) -> str:
    from datetime import date

    return "" if time is None else str(date.fromtimestamp(time))
