from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from critiqor.cli import options
from critiqor.cli.terminal import say, table
from critiqor.wording import dollars, excerpt

if TYPE_CHECKING:
    from critiqor.runs.summary import RunSummary


@click.command("runs")
@options.runs_dir
@options.as_json
def command(runs_dir: Path, as_json: bool) -> None:
    """List the runs, with a summary of each and the faults that show across them."""
    import json

    from critiqor.fleet.patterns import patterns_in
    from critiqor.runs.store import RunStore
    from critiqor.runs.summary import summarize

    summaries = [summarize(folder) for folder in RunStore(runs_dir).all()]
    if as_json:
        click.echo(json.dumps([summary.model_dump(mode="json") for summary in summaries], indent=2))
    elif summaries:
        table(("Run", "Status", "Started", "Trust", "Cost", "Summary"), map(_row, summaries))
        for pattern in patterns_in(summaries):
            say(f"\nAcross {pattern.runs[0]} to {pattern.runs[-1]}: {pattern.summary}\n  Fix: {pattern.fix}")
    else:
        say(f"No runs in {runs_dir} yet. Start one with `critiqor monitor openclaw`, or try `critiqor demo`.")


def _row(run: "RunSummary") -> tuple[object, ...]:
    started = ""
    if run.started_at and run.started_at < 2**35:
        started = datetime.fromtimestamp(run.started_at).strftime("%Y-%m-%d %H:%M")
    if run.trust_score is None:
        return run.run_id, run.status, started, "", "", run.problem or f"Next: critiqor finalize {run.run_id}"
    summary = excerpt(run.primary_diagnosis or "No fault found.", 100)
    cost = dollars(run.known_cost, at_least=True) if run.cost is None else dollars(run.cost)
    return run.run_id, run.status, started, run.trust_score, cost, summary
