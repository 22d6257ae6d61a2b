from pathlib import Path

import click

from critiqor.cli import options
from critiqor.cli.terminal import say


@click.command("stop")
@click.argument("run_ids", metavar="[RUN]...", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Stop every run that is live.")
@options.runs_dir
def command(run_ids: tuple[str, ...], every: bool, runs_dir: Path) -> None:
    """End an agent's turn at its next call, and refuse new turns until `critiqor resume`.

    With one run live, it needs no name.
    """
    from critiqor.cli.steering import chosen_runs
    from critiqor.live.controls import stop_run

    for run in chosen_runs(run_ids, every, runs_dir, "running"):
        stop_run(run, "Stopped by the user, with `critiqor stop`.")
        say(f"{run.id} is stopped. `critiqor resume {run.id}` lets it work again.")
