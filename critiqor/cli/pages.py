"""What the commands that serve a page share."""

import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import anyio

from critiqor.cli.options import wants_private
from critiqor.cli.terminal import say
from critiqor.live.supervisor import Supervisor, supervise
from critiqor.runs.store import RunStore
from critiqor.server.dashboard import serve_dashboard
from critiqor.settings_file import load_settings


@asynccontextmanager
async def showing_page(
    supervisor: Supervisor, run_id: str | None, *, port: int, no_browser: bool
) -> AsyncIterator[str]:
    """Serves the dashboard, prints its address and opens it."""
    async with serve_dashboard(supervisor, port, private=wants_private()) as dashboard:
        url = dashboard.url(run_id)
        if run_id:
            say(f"Dashboard run: {run_id}")
        say(f"Critiqor dashboard: {url}")
        if not no_browser:
            dashboard.open(supervisor.store, run_id)
        yield url


async def until_interrupted() -> None:
    """Returns on Ctrl-C or SIGTERM."""
    with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        await anext(signals)


def serve_until_interrupted(
    store: RunStore, run_id: str | None, config_path: Path | None, *, port: int, no_browser: bool
) -> None:
    async def serve() -> None:
        with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            async with (
                supervise(store, load_settings(config_path), config_path) as supervisor,
                showing_page(supervisor, run_id, port=port, no_browser=no_browser),
            ):
                say("Press Ctrl-C to stop.")
                await anext(signals)

    say("Starting local dashboard...")
    anyio.run(serve)
