import sys
from pathlib import Path

import click

from critiqor.cli import guarding, options


@click.command("openclaw")
@click.argument("args", metavar="[-- ARGS]", nargs=-1)
@options.live
@guarding.guard
@guarding.dry_run
@options.budget
@options.runs_dir
@options.config
@options.port
@options.no_browser
def command(
    args: tuple[str, ...],
    live: bool,
    guard: bool | None,
    dry_run: bool,
    budget: tuple[str, ...],
    runs_dir: Path,
    config_path: Path | None,
    port: int,
    no_browser: bool,
) -> None:
    """Run `openclaw chat`, or `openclaw ARGS`, and record it.

    The plugin is loaded for this launch only, and your OpenClaw config is left as it is.
    """
    from critiqor.cli.openclaw_monitor import OpenClawMonitor

    settings = guarding.settings_for(config_path, budget, guard, dry_run)
    monitor = OpenClawMonitor(runs_dir, settings, config_path, port if live else None, no_browser)
    sys.exit(monitor.run(args or ("chat",)))
