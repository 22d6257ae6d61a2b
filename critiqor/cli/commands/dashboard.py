from pathlib import Path

import click

from critiqor.cli import options
from critiqor.cli.terminal import say


@click.command("dashboard")
@click.argument("run_id", metavar="[RUN]", required=False)
@options.runs_dir
@options.config
@options.port
@options.no_browser
def command(
    run_id: str | None, runs_dir: Path, config_path: Path | None, port: int, no_browser: bool
) -> None:
    """Open a run in the browser: the latest, unless one is named.

    If the service has these runs, it opens the service's page and exits, unless given --port or --no-browser.
    """
    from critiqor.cli.pages import serve_until_interrupted
    from critiqor.runs.store import RunStore
    from critiqor.service.presence import running_service

    store = RunStore(runs_dir)
    folder = store.get(run_id) if run_id else store.latest()
    if folder.sealed or folder.status() == "finalized":
        folder.diagnosis()  # a missing or invalid one stops the launch, with advice
    service = None if port or no_browser else running_service()
    if service and service.runs_dir == runs_dir.resolve():
        say(f"Critiqor dashboard: {service.dashboard.url(folder.id)}")
        service.dashboard.open(store, folder.id)
    else:
        serve_until_interrupted(store, folder.id, config_path, port=port, no_browser=no_browser)
