import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from critiqor.cli import options
from critiqor.cli.terminal import say

if TYPE_CHECKING:
    from critiqor.server.report.export import Format


@click.command("report")
@click.argument("run_id", metavar="[RUN]", required=False)
@click.option(
    "--format",
    "form",
    type=click.Choice(["html", "markdown", "json"], case_sensitive=False),
    help="HTML is the dashboard in one file.  [default: by the name of --output, else html]",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write to this file.  [default: standard output, or RUN.html for HTML at a terminal]",
)
@click.option(
    "--no-content", is_flag=True, help="Leave out prompts, arguments and outputs, and quotes of them."
)
@options.runs_dir
@options.config
def command(
    run_id: str | None,
    form: "Format | None",
    output: Path | None,
    no_content: bool,
    runs_dir: Path,
    config_path: Path | None,
) -> None:
    """Export a run as one file: the latest, unless one is named."""
    from critiqor.runs.store import RunStore
    from critiqor.server.report.export import export, format_for, save
    from critiqor.settings_file import load_settings

    store = RunStore(runs_dir)
    folder = store.get(run_id) if run_id else store.latest()
    form = form or format_for(output)
    text = export(folder, load_settings(config_path), form, content=not no_content)
    if output is None and form == "html" and sys.stdout.isatty():
        output = Path(f"{folder.id}.html")
    if output is None:
        click.echo(text.encode("utf-8", "replace"), nl=False)
        return
    save(text, output, store)
    say(f"Report saved: {output}")
    if not no_content:
        say("It holds prompts and tool outputs. --no-content leaves them out.")
