from pathlib import Path

import click

from critiqor.cli import options
from critiqor.cli.terminal import say


@click.command("verify")
@click.argument("run_id", metavar="RUN")
@options.runs_dir
@options.config
def command(run_id: str, runs_dir: Path, config_path: Path | None) -> None:
    """Check a run's sealed evidence and its diagnosis.

    Exits with 1 if the evidence was changed, or the diagnosis does not follow from it.
    """
    from critiqor.runs.store import RunStore
    from critiqor.runs.verification import verify
    from critiqor.settings_file import load_settings

    checks = verify(RunStore(runs_dir).get(run_id), load_settings(config_path))
    for check in checks:
        say(f"{'✓' if check.passed else '✗'} {check.text}")
    raise SystemExit(0 if all(check.passed for check in checks) else 1)
