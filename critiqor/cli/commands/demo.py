import sys
from pathlib import Path

import click

from critiqor.cli import options
from critiqor.cli.terminal import say


@click.command("demo")
@click.option(
    "--seconds",
    type=click.FloatRange(0, 600),
    help="How long the recording takes to play.  [default: 15, or 3 when nobody is at the terminal]",
)
@options.runs_dir
@options.port
@options.no_browser
def command(seconds: float | None, runs_dir: Path, port: int, no_browser: bool) -> None:
    """Watch a recorded agent go wrong, and see it diagnosed. It needs no agent on the machine.

    With --no-browser and no terminal on standard input, it ends once the run is finalized.
    """
    import anyio

    from critiqor.cli.outcome import say_outcome
    from critiqor.cli.pages import showing_page, until_interrupted
    from critiqor.live.supervisor import Supervisor, supervise
    from critiqor.runs.finalize import finalize
    from critiqor.runs.store import RunStore
    from critiqor.settings import Settings
    from critiqor_adapters.openclaw.demo import DEMO_SOURCE, LABEL, play

    attended = not no_browser or sys.stdin.isatty()
    length = (15 if attended else 3) if seconds is None else seconds

    async def show(supervisor: Supervisor) -> None:
        run = supervisor.record(supervisor.store.create(DEMO_SOURCE))
        async with showing_page(supervisor, run.folder.id, port=port, no_browser=no_browser):
            say(f"Playing {LABEL}...")
            await play(run.folder, length)
            diagnosis = await anyio.to_thread.run_sync(finalize, run.folder, supervisor.settings)
            say(f"Diagnosis saved: {run.folder.diagnosis_path}")
            say_outcome(diagnosis)
            if attended:
                say("Press Ctrl-C to stop.")
                await until_interrupted()

    async def demo() -> None:
        async with supervise(RunStore(runs_dir), Settings()) as supervisor:
            await show(supervisor)

    anyio.run(demo)
