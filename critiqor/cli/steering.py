"""Which runs `stop` and `resume` mean."""

from pathlib import Path
from typing import Literal

import click

from critiqor import places
from critiqor.cli import options
from critiqor.errors import CritiqorError
from critiqor.live.controls import control_state
from critiqor.runs.folder import RunFolder
from critiqor.runs.store import RunStore


def chosen_runs(
    run_ids: tuple[str, ...], every: bool, runs_dir: Path, state: Literal["running", "stopped"]
) -> list[RunFolder]:
    """Those named; else the one run in this state, or with `every` all of them."""
    if run_ids and every:
        raise click.UsageError("Name runs or give --all, not both.")
    stores = [RunStore(runs_dir)]
    if options.is_default("runs_dir") and places.is_set_up():
        # An old ./runs must not hide the service's agents from someone who is in a hurry.
        stores = list(dict.fromkeys([*stores, RunStore(places.user_runs())]))
    live = [run for store in stores for run in store.unfinalized() if control_state(run) != "unavailable"]
    if run_ids:
        return [
            next((run for run in live if run.id == name), None) or stores[0].get(name) for name in run_ids
        ]
    runs = [run for run in live if control_state(run) == state]
    if not runs:
        raise CritiqorError(
            f"No agent that Critiqor can stop is {state} in {stores[-1].root}. `critiqor runs` lists them."
        )
    if len(runs) > 1 and not every:
        listed = "".join(f"\n  {run.id}  {_described(run)}" for run in runs)
        raise CritiqorError(f"{len(runs)} runs are {state}. Name one, or give --all:{listed}")
    return runs


def _described(run: RunFolder) -> str:
    source = run.info().source
    return f"{source.framework or source.format}  {source.path or ''}"
