"""The options of the commands that look at many runs over a period."""

import shlex
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click

from critiqor import places
from critiqor.cli.options import Command, is_default, runs_dir_option
from critiqor.cli.terminal import warn
from critiqor.fleet.moments import moment

if TYPE_CHECKING:
    from critiqor.settings import Price, Settings


def option(flag: str, meaning: str) -> Callable[[Command], Command]:
    return click.option(flag, type=moment, metavar="WHEN", help=meaning)


def _name_hidden_runs(context: click.Context, option: click.Parameter, folder: Path) -> Path:
    """A `./runs` that `diagnose` made before setup would otherwise pass for all that the agents did."""
    if is_default("runs_dir") and (hidden := places.hidden_runs()):
        warn(f"These are the runs in ./runs. For the service's, add: --runs-dir {shlex.quote(str(hidden))}")
    return folder


runs_dir = runs_dir_option(callback=_name_hidden_runs)


def check(since: float | None, until: float | None) -> None:
    if since is not None and until is not None and since >= until:
        raise click.UsageError("--since must come before --until. A date stands for the start of that day.")


def prices(config_path: Path | None) -> Mapping[str, "Price"]:
    """With no settings file, this spares the imports that reading one takes."""
    if config_path is None and not places.settings_file().is_file():
        return {}
    return settings(config_path)().prices


def settings(config_path: Path | None) -> Callable[[], "Settings"]:
    """They are read when they are first asked for."""

    @cache
    def read() -> "Settings":
        from critiqor.settings_file import load_settings

        return load_settings(config_path)

    return read
