"""The options of the commands that can stop an agent."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from critiqor.settings import Settings

guard = click.option(
    "--guard/--no-guard",
    default=None,
    help="Refuse looping calls, and end runs that loop on or overspend.  [default: the settings' guard.mode]",
)
dry_run = click.option("--dry-run", is_flag=True, help="Record what the guard would do, without doing it.")


def settings_for(
    config_path: Path | None, budget: str | None, guard: bool | None, dry_run: bool
) -> "Settings":
    from critiqor.settings import Guard, with_budget
    from critiqor.settings_file import load_settings

    settings = with_budget(load_settings(config_path), budget)
    if dry_run:
        return settings.model_copy(update={"guard": Guard(mode="dry-run")})
    if guard is not None:
        return settings.model_copy(update={"guard": Guard(mode="on" if guard else "off")})
    return settings
