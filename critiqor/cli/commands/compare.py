from pathlib import Path

import click

from critiqor.cli import options
from critiqor.cli.terminal import say, table


@click.command("compare")
@click.argument("before")
@click.argument("after")
@click.option("--agent-id", help="The agent to take from a file that holds several.")
@options.runs_dir
@options.as_json
def command(before: str, after: str, agent_id: str | None, runs_dir: Path, as_json: bool) -> None:
    """Show what changed between two runs, or between the latest evaluations of two files."""
    import json

    from critiqor.history.comparison import compare_runs
    from critiqor.history.records import measured
    from critiqor.history.sources import select_one
    from critiqor.runs.store import RunStore

    old, new = (select_one(name, RunStore(runs_dir), agent_id) for name in (before, after))
    comparison = compare_runs(old, new)
    if as_json:
        click.echo(json.dumps({"before": old.run_id, "after": new.run_id, **comparison.to_dict()}, indent=2))
        return
    rows: list[tuple[object, ...]] = [
        ("trust score", old.trust_score, new.trust_score, f"{comparison.trust_change:+}")
    ]
    for name, change in comparison.changes.items():
        scores = ("unknown" if (score := measured(record, name)) is None else score for record in (old, new))
        rows.append((name.replace("_", " "), *scores, "" if name in comparison.unmeasured else f"{change:+}"))
    table(("", before, after, "Change"), rows)
    say()
    say(comparison.summary)
    for cause in new.failure_causes or ():
        if cause.type in comparison.new_causes:
            say(f"  {cause.description}")
