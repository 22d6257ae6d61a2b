import os
from pathlib import Path

import click

from critiqor.cli import options
from critiqor.cli.terminal import say

_MARKS = {"ok": "✓", "warning": "!", "failed": "✗"}


@click.command("doctor")
@options.runs_dir
@options.as_json
def command(runs_dir: Path, as_json: bool) -> None:
    """Check that OpenClaw can be recorded, and say what to do if not. Exit 1 if it cannot."""
    import json
    from dataclasses import asdict

    from critiqor_adapters.openclaw.checkup import check_openclaw

    checks = []
    for check in check_openclaw(os.environ):
        checks.append(check)
        if not as_json:
            say(f"{_MARKS[check.status]} {check.text}")
    if as_json:
        click.echo(json.dumps([asdict(check) for check in checks], indent=2))
    raise SystemExit(1 if any(check.status == "failed" for check in checks) else 0)
