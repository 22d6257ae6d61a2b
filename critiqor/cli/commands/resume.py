from pathlib import Path

import click

from critiqor.cli import options
from critiqor.cli.terminal import say


@click.command("resume")
@click.argument("run_ids", metavar="[RUN]...", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Resume every run that is stopped.")
@options.runs_dir
def command(run_ids: tuple[str, ...], every: bool, runs_dir: Path) -> None:
    """Let an agent that you or a budget stopped take turns again.

    With one run stopped, it needs no name.
    """
    from critiqor.cli.steering import chosen_runs
    from critiqor.live.controls import resume_run

    for run in chosen_runs(run_ids, every, runs_dir, "stopped"):
        resume_run(run)
        say(f"{run.id} may work again. A turn that was ended waits for your next message.")
