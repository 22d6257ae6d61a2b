"""Options that several commands share."""

from pathlib import Path

import click

runs_dir = click.option(
    "--runs-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default="runs",
    envvar="CRITIQOR_RUNS_DIR",
    show_default=True,
    help="Where runs are stored.",
)
config = click.option(
    "--config",
    "config_path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    envvar="CRITIQOR_CONFIG",
    help="Settings file.  [default: ./critiqor.toml, if there is one]",
)
port = click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="Port for the page.  [default: a free one]"
)
no_browser = click.option("--no-browser", is_flag=True, help="Print the page's address without opening it.")
live = click.option("--live", is_flag=True, help="Show findings in the browser as they appear.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
budget = click.option(
    "--budget",
    metavar="AMOUNT",
    multiple=True,
    help="Warn near this spend and report passing it: 5, 20/day or '500k tokens'. Repeat it for several.",
)
