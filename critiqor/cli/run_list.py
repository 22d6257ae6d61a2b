"""The table that `critiqor runs` prints, and the counts under it."""

from collections.abc import Sequence

from critiqor.cli.columns import aligned, screen_width
from critiqor.cli.terminal import say
from critiqor.fleet.moments import minute_of
from critiqor.fleet.patterns import patterns_in
from critiqor.fleet.search import Count, RunFilter
from critiqor.runs.summary import RunSummary
from critiqor.wording import counted, dollars

MOST_COUNTS = 8
HEADINGS = ("Run", "Outcome", "Started", "Agent", "Project", "Trust", "Cost", "Faults", "Task")
GIVING_WAY = ((130, "Trust"), (115, "Project"), (95, "Started"))
"""The columns that a screen narrower than this goes without."""
YIELDING = ("Agent", "Project", "Faults", "Task")


def list_runs(stored: Sequence[RunSummary], wanted: RunFilter) -> None:
    found = list(filter(wanted.matches, stored))
    if found:
        say("\n".join(_table(found)))
        say()
    share = f"{len(found):,} of " if len(found) < len(stored) else ""
    say(f"{share}{counted(len(stored), 'run')}{'' if found else '. The folder has these:'}")
    counts = RunFilter().counts(found or stored)
    say(
        "\n".join(
            aligned((facet.capitalize(), _listed(values)) for facet, values in counts.items() if values)
        )
    )
    shown = {run.run_id for run in found}
    for pattern in patterns_in(stored):
        if not shown.isdisjoint(pattern.runs):
            say(f"\nAcross {pattern.runs[0]} to {pattern.runs[-1]}: {pattern.summary}\n  Fix: {pattern.fix}")
    for run in found:
        if run.problem:
            say(f"\n{run.run_id} cannot be read: {run.problem}")
    if left_open := [run.run_id for run in found if run.status == "open" and not run.problem]:
        number = counted(len(left_open), "run is", "runs are")
        say(f"\n{number} open and no longer recorded. Next: critiqor finalize {left_open[-1]}")


def _table(runs: Sequence[RunSummary]) -> list[str]:
    width = screen_width()
    rows = [HEADINGS, *map(_row, runs)]
    if dropped := [HEADINGS.index(name) for least, name in GIVING_WAY if width and width < least]:
        rows = [tuple("" if place in dropped else cell for place, cell in enumerate(row)) for row in rows]
    return aligned(rows, width, [HEADINGS.index(name) for name in YIELDING])


def _row(run: RunSummary) -> tuple[str, ...]:
    outcome = "damaged" if run.problem else run.outcome or "unknown"
    return (
        run.run_id,
        outcome if run.status == "finalized" else f"{outcome} ({run.status})",
        minute_of(run.started_at) if run.started_at else "",
        run.agent_name,
        run.project or "",
        "" if run.trust_score is None else str(run.trust_score),
        dollars(run.known_cost, at_least=run.cost is None),
        ", ".join([fault.name for fault in run.faults]),
        run.title,
    )


def _listed(counts: Sequence[Count]) -> str:
    more = f", and {len(counts) - MOST_COUNTS:,} more" if len(counts) > MOST_COUNTS else ""
    return ", ".join(f"{count.name} {count.runs:,}" for count in counts[:MOST_COUNTS]) + more
