from pathlib import Path

import click

from critiqor.cli import options
from critiqor.cli.terminal import table


@click.command("detectors")
@options.runs_dir
@options.config
@options.as_json
def command(runs_dir: Path, config_path: Path | None, as_json: bool) -> None:
    """List the detectors that loaded, and those that failed."""
    import json

    from critiqor.plugins import described, installed_detectors
    from critiqor.settings_file import load_settings

    configured = load_settings(config_path).detectors
    rows = [
        {
            "name": plugin.name,
            "package": plugin.package,
            "status": "failed" if plugin.error else "loaded" if enabled else "disabled",
            "description": described(plugin.target) if plugin.target else plugin.error,
        }
        for plugin in installed_detectors()
        for enabled in [configured.get(plugin.name, {}).get("enabled", True)]
    ]
    if as_json:
        click.echo(json.dumps(rows, indent=2))
    else:
        table(("Detector", "Package", "Status", "Finds"), (list(row.values()) for row in rows))
