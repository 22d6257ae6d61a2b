"""Options that several commands share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click

from critiqor import places
from critiqor.cli import streams

Command = TypeVar("Command", bound=Callable[..., Any])


def keep_output_clean(context: click.Context, option: click.Parameter, as_json: bool) -> bool:
    if as_json:
        streams.keep_output_for_data()
    return as_json


runs_dir_option = partial(
    click.option,
    "--runs-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=places.runs_folder,
    envvar="CRITIQOR_RUNS_DIR",
    help="Where runs are stored.  [default: ./runs, or your own folder after `critiqor setup`]",
)
runs_dir = runs_dir_option()
config = click.option(
    "--config",
    "config_path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    envvar="CRITIQOR_CONFIG",
    help="Settings file.  [default: ./critiqor.toml, or your own after `critiqor setup`]",
)
port_alone = click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="Port for the page.  [default: a free one]"
)
_private = click.option(
    "--private",
    is_flag=True,
    envvar="CRITIQOR_PRIVATE",
    expose_value=False,
    callback=lambda context, option, wanted: context.meta.update({"critiqor.private": wanted}),
    help="Keep other accounts out of the page, with a token in its address.",
)
no_browser = click.option("--no-browser", is_flag=True, help="Print the page's address without opening it.")
live = click.option("--live", is_flag=True, help="Show findings in the browser as they appear.")
as_json = click.option("--json", "as_json", is_flag=True, callback=keep_output_clean, help="Print JSON.")
idle_minutes = click.option(
    "--idle-minutes",
    type=click.FloatRange(0, 10080, min_open=True),
    default=15,
    show_default=True,
    help="Finalize a session's run after this long without work.",
)
budget = click.option(
    "--budget",
    metavar="AMOUNT",
    multiple=True,
    help="Warn near this spend and report passing it: 5, 20/day or '500k tokens'. Repeat it for several.",
)


def port(command: Command) -> Command:
    """With --private, so that no command can serve a page and lack it."""
    return port_alone(_private(command))


def wants_private() -> bool:
    return bool(click.get_current_context().meta.get("critiqor.private"))


def is_default(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is click.core.ParameterSource.DEFAULT
