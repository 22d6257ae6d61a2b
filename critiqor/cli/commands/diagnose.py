import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from critiqor.cli import options


@click.command("diagnose")
@click.argument("paths", metavar="[PATH...]", nargs=-1)
@click.option(
    "--json",
    "as_json",
    is_flag=True,
    callback=options.keep_output_clean,
    help="Print one diagnosis to a line, as JSON.",
)
@click.option(
    "--recent",
    type=click.IntRange(min=1),
    default=20,
    show_default=True,
    help="How many sessions to take of each agent.",
)
@click.option("--jobs", "-j", type=click.IntRange(1, 256), default=1, help="Work in this many processes.")
@click.option("--scheduler", metavar="ADDRESS", help="Work on a Dask cluster that shares these folders.")
@options.runs_dir
@options.config
def command(
    paths: tuple[str, ...],
    as_json: bool,
    recent: int,
    jobs: int,
    scheduler: str | None,
    runs_dir: Path,
    config_path: Path | None,
) -> None:
    """Diagnose logs that you already have, and store each as a run.

    A PATH is a file or a folder in any known format, `-` for the standard input, or the runs folder to
    diagnose its runs again. An agent's name, such as `claude-code` or `codex`, finds its recent sessions
    and lists the worst first. With no PATH, it does so for every agent on this machine.
    """
    if scheduler and jobs > 1:
        raise click.UsageError("Give --jobs or --scheduler, not both: a cluster uses all its workers.")
    with _loading():
        from critiqor.cli.batch_report import print_reports
        from critiqor.importing.agents import agent_named
        from critiqor.importing.batch import Batch
        from critiqor.importing.executors import cluster, processes
        from critiqor.importing.inputs import every_agents_sessions, list_inputs
        from critiqor.importing.price_cache import remembering_prices
        from critiqor.importing.scratch import scratch_folder
        from critiqor.plugins import installed_detectors
        from critiqor.runs.store import RunStore
        from critiqor.settings_file import load_settings

        installed_detectors()
    store, settings = RunStore(runs_dir), load_settings(config_path)
    with (
        scratch_folder(store) as scratch,
        cluster(scheduler) if scheduler else processes(jobs) as workers,
        remembering_prices(),
    ):
        inputs = list_inputs(paths, store, scratch, recent) if paths else every_agents_sessions(recent)
        worst_first = not paths or any(map(agent_named, paths))
        reports = Batch(store, settings, workers, scratch).diagnose(inputs)
        all_read = print_reports(reports, len(inputs), as_json=as_json, worst_first=worst_first)
    if not all_read:
        raise SystemExit(2)


@contextmanager
def _loading() -> Iterator[None]:
    """Code is no garbage, and looking through it takes a twentieth of a small import."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
