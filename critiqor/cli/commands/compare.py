import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from critiqor.cli import options
from critiqor.cli.terminal import say, table, warn
from critiqor.wording import counted

if TYPE_CHECKING:
    from critiqor.history.sources import Selection
    from critiqor.sdk.record import EvaluationRecord


@click.command("compare")
@click.argument("before")
@click.argument("after")
@click.option("--all", "everything", is_flag=True, help="Pair all runs by case, not only the latest two.")
@click.option("--agent-id", help="The agent to take from a file that holds several.")
@options.runs_dir
@options.as_json
def command(
    before: str, after: str, everything: bool, agent_id: str | None, runs_dir: Path, as_json: bool
) -> None:
    """Show what changed between two runs, or between two versions over many cases.

    Each side is a run, a runs folder or a file of evaluations.
    """
    from critiqor.history.sources import select_agent
    from critiqor.runs.store import RunStore

    store, last = RunStore(runs_dir), None if everything else 1
    old, new = (select_agent(name, store, agent_id, last) for name in (before, after))
    if everything:
        _versions(before, after, old, new, as_json)
        return
    _runs(before, after, old.subjects[0].record, new.subjects[0].record, as_json)
    if older := old.passed_over + new.passed_over:
        warn(f"Only the latest of each side was compared, and not {counted(older, 'older evaluation')}.")
        warn("--all compares them case by case.")


def _versions(before: str, after: str, old: "Selection", new: "Selection", as_json: bool) -> None:
    from critiqor.history.versions import compare_versions

    comparison = compare_versions(old.subjects, new.subjects)
    if as_json:
        click.echo(json.dumps(comparison.to_dict(), indent=2))
    else:
        table(("", before, after, "Change", "95% interval"), comparison.rows())
        say()
        say(comparison.headline())
        for line in comparison.lines():
            say(f"  {' '.join(line.split())}")
    records = [subject.record for subject in (*old.subjects, *new.subjects)]
    for record in records:
        if record.unreadable_lines:
            warn(f"{counted(record.unreadable_lines, 'line')} of {record.run_id} could not be read.")
    gaps = [gap for record in records for gap in record.gaps]
    for problem in (problems := dict.fromkeys([*old.problems, *new.problems, *gaps])):
        warn(f"The comparison is not whole: {problem}")
    if problems:
        sys.exit(2)


def _runs(before: str, after: str, old: "EvaluationRecord", new: "EvaluationRecord", as_json: bool) -> None:
    from critiqor.history.comparison import compare_runs
    from critiqor.history.records import measured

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
