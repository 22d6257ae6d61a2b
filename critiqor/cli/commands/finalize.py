from pathlib import Path

import click

from critiqor.cli import options
from critiqor.cli.terminal import say


@click.command("finalize")
@click.argument("run_id", metavar="[RUN]", required=False)
@click.option("--no-dashboard", is_flag=True, help="Write the diagnosis and exit.")
@options.runs_dir
@options.config
@options.port
@options.no_browser
def command(
    run_id: str | None,
    no_dashboard: bool,
    runs_dir: Path,
    config_path: Path | None,
    port: int,
    no_browser: bool,
) -> None:
    """Close the open run, diagnose it and show it.

    On a finalized run, it builds the diagnosis again from the sealed evidence.
    """
    from critiqor.cli.outcome import say_outcome
    from critiqor.runs.finalize import finalize
    from critiqor.runs.store import RunStore
    from critiqor.settings_file import load_settings

    store, settings = RunStore(runs_dir), load_settings(config_path)
    folder = store.get(run_id) if run_id else store.next_to_finalize()
    say("Stopping observer...")  # an observer stops when it sees the seal
    say("Finalizing evidence...")
    diagnosis = finalize(folder, settings, on_sealed=lambda: say("Generating diagnosis..."))
    say(f"Diagnosis saved: {folder.diagnosis_path}")
    say_outcome(diagnosis)
    if still_open := [other.id for other in store.unfinalized()]:
        say(f"Still open: {', '.join(still_open[-5:])}. `critiqor finalize RUN` closes one.")
    if not no_dashboard:
        from critiqor.cli.pages import serve_until_interrupted

        serve_until_interrupted(store, folder.id, config_path, port=port, no_browser=no_browser)
