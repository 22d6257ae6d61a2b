from pathlib import Path

import click

from critiqor.cli import options
from critiqor.cli.terminal import say, warn
from critiqor.errors import CritiqorError


@click.group("alerts")
def command() -> None:
    """Check the alert destinations."""


@command.command("test")
@options.runs_dir
@options.config
def send_trial(runs_dir: Path, config_path: Path | None) -> None:
    """Send a test message to each destination. Exits with 1 if one does not take it."""
    from critiqor.alerts.destinations import Undelivered, destinations
    from critiqor.alerts.message import trial_alert
    from critiqor.settings_file import load_settings

    targets = destinations(load_settings(config_path).alerts)
    if not targets:
        raise CritiqorError(
            "No destination is set. Add `webhooks` or `apprise` under [alerts] in critiqor.toml."
        )
    failed = False
    for target in targets:
        try:
            target.send(trial_alert())
            say(f"✓ {target.name}")
        except Undelivered as error:
            warn(f"✗ {target.name}: {error}. Check its address in critiqor.toml.")
            failed = True
    raise SystemExit(int(failed))
