"""The options of the commands that can stop an agent."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from critiqor.cli.terminal import say

if TYPE_CHECKING:
    from critiqor.settings import Settings

guard = click.option(
    "--guard/--no-guard",
    default=None,
    help="Stop loops and overspending, send a false finish back, and hold a call that would destroy work.  "
    "[default: the settings' guard.mode]",
)
dry_run = click.option("--dry-run", is_flag=True, help="Record what the guard would do, without doing it.")


def settings_for(
    config_path: Path | None, budget: tuple[str, ...], guard: bool | None, dry_run: bool
) -> "Settings":
    from critiqor.settings import with_budgets
    from critiqor.settings_file import load_settings

    settings = with_budgets(load_settings(config_path), budget)
    mode = "dry-run" if dry_run else {True: "on", False: "off", None: settings.guard.mode}[guard]
    return settings.model_copy(update={"guard": settings.guard.model_copy(update={"mode": mode})})


def say_protection(settings: "Settings", *, can_guard: bool = True) -> None:
    """What is in force, before the agent starts."""
    guard = settings.guard
    if can_guard:
        switched_off = [act for act, wanted in guard if wanted is False and guard.mode != "off"]
        say(f"Guard: {guard.mode}{', without ' if switched_off else ''}{', '.join(switched_off)}.")
    if settings.budgets:
        held = can_guard and guard.mode == "on" and guard.budgets
        say(f"Budget: {' and '.join(map(str, settings.budgets))}{'' if held else ', reported but not held'}.")
