from pathlib import Path

import click

from critiqor.cli import guarding, options, residence
from critiqor.cli.terminal import say, stop_signals


@click.command("service")
@options.idle_minutes
@residence.runs_dir
@residence.config
@options.port_alone
def command(idle_minutes: float, runs_dir: Path, settings_file: Path, port: int) -> None:
    """Record and guard every agent, on one private page.

    `critiqor setup` has systemd or launchd run it. Where there is neither, run it yourself.
    """
    import anyio

    from critiqor.runs.store import RunStore
    from critiqor.server.address import Dashboard
    from critiqor.service.resident import Service
    from critiqor.settings import Settings

    def say_ready(settings: Settings, dashboard: Dashboard) -> None:
        guarding.say_protection(settings)
        say(f"Critiqor dashboard: {dashboard.url()}")

    service = Service(RunStore(runs_dir), settings_file, idle_minutes * 60, residence.plugins(), say_ready)
    anyio.run(service.run, port, stop_signals())
