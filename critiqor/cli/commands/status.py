from pathlib import Path

import click

from critiqor.cli import options, residence


@click.command("status")
@residence.runs_dir
@residence.config
@options.as_json
def command(runs_dir: Path, settings_file: Path, as_json: bool) -> None:
    """Say whether each agent is protected right now, with budgets and today's spend. Exit 1 if one is not."""
    from critiqor.service.standing import standing

    found = standing(runs_dir, settings_file, residence.plugins())
    if as_json:
        click.echo(found.model_dump_json(indent=2))
    else:
        residence.say_standing(found)
    raise SystemExit(0 if found.protected else 1)
