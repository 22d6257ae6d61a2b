from pathlib import Path

import click

from critiqor.cli import options
from critiqor.cli.terminal import say


@click.group("alerts")
def command() -> None:
    """Check the alert destinations."""


@command.command("test")
@options.runs_dir
@options.config
def send_trial(runs_dir: Path, config_path: Path | None) -> None:
    """Send a test message to each destination. Exits with 1 if one does not take it."""
    from critiqor.alerts.message import trial_alert
    from critiqor.cli.sending import send_now
    from critiqor.settings_file import load_settings

    raise SystemExit(int(not send_now(trial_alert(), load_settings(config_path).alerts, report=say)))
