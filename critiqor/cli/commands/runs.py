from pathlib import Path
from typing import Any

import click

from critiqor.cli import options, period
from critiqor.cli.terminal import say

OUTCOMES = ("verified", "answered", "unverified", "unfinished", "failed", "interrupted", "running", "unknown")


@click.command("runs")
@click.argument("words", metavar="[WORD...]", nargs=-1)
@click.option("--agent", metavar="NAME", help="Only this agent's runs.")
@click.option("--project", metavar="NAME", help="Only runs in a working directory of this name.")
@click.option("--outcome", type=click.Choice(OUTCOMES, case_sensitive=False), help="Only runs that ended so.")
@click.option("--fault", metavar="DETECTOR", help="Only runs with a finding of this detector.")
@click.option(
    "--needs-look", is_flag=True, help="Only runs that failed, stopped midway or have a serious fault."
)
@period.option("--since", "Only runs at work since then: 12h, 7d, today or a date.")
@period.option("--until", "Only runs begun before then.")
@period.runs_dir
@options.config
@options.as_json
def command(
    words: tuple[str, ...], runs_dir: Path, config_path: Path | None, as_json: bool, **conditions: Any
) -> None:
    """List the runs, with the outcome of each and the faults that show across them.

    With WORDs, only the runs that have them all in their task, faults, agent, project or file name.
    """
    import json

    from critiqor.cli.run_list import list_runs
    from critiqor.fleet.search import RunFilter, current_summaries
    from critiqor.runs.store import RunStore

    period.check(conditions["since"], conditions["until"])
    wanted = RunFilter.model_construct(q=" ".join(words), **conditions)
    stored = current_summaries(RunStore(runs_dir), period.settings(config_path))
    if as_json:
        click.echo(
            json.dumps([run.model_dump(mode="json") for run in stored if wanted.matches(run)], indent=2)
        )
    elif stored:
        list_runs(stored, wanted)
    else:
        say(
            f"No runs in {runs_dir} yet. `critiqor diagnose` reads the sessions that your agents have stored."
        )
        say("Or record your agents with `critiqor setup`, or try `critiqor demo`.")
