import math
from pathlib import Path

import click

from critiqor.cli import options
from critiqor.cli.terminal import say
from critiqor.wording import counted

_POSITIVE = click.FloatRange(0, 10**9, min_open=True)


@click.command("prune")
@click.option("--days", type=_POSITIVE, help="Remove runs that were finalized more than this many days ago.")
@click.option("--megabytes", type=_POSITIVE, help="Remove the oldest runs until the rest fit in this size.")
@click.option("--dry-run", is_flag=True, help="Only list what would be removed.")
@options.runs_dir
@options.config
def command(
    days: float | None, megabytes: float | None, dry_run: bool, runs_dir: Path, config_path: Path | None
) -> None:
    """Remove old runs. One that is not finalized is never removed."""
    from critiqor.fleet.pruning import expired_runs, prune
    from critiqor.runs.store import RunStore
    from critiqor.settings import Retention
    from critiqor.settings_file import load_settings

    if math.isnan((days or 0) + (megabytes or 0)):
        raise click.UsageError("--days and --megabytes take a number above zero.")
    given = days or megabytes
    retention = Retention(days=days, megabytes=megabytes) if given else load_settings(config_path).retention
    if not (retention.days or retention.megabytes):
        raise click.UsageError("Say what to keep: --days, --megabytes, or [retention] in critiqor.toml.")
    runs = (expired_runs if dry_run else prune)(RunStore(runs_dir), retention)
    verb = "Would remove" if dry_run else "Removed"
    for run in runs:
        say(f"{verb} {run.folder.id}")
    say(f"{verb} {counted(len(runs), 'run')}, {sum(run.size for run in runs) / 10**6:,.1f} MB.")
