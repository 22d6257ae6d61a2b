import shutil
import sys
import textwrap
from pathlib import Path

import click

from critiqor.cli import options
from critiqor.wording import printable

WIDEST = 110
COLOURS = {"critical": "red", "high": "red", "medium": "yellow"}


@click.command("show")
@click.argument("run_id", metavar="[RUN]", required=False)
@options.runs_dir
@options.config
@options.as_json
def command(run_id: str | None, runs_dir: Path, config_path: Path | None, as_json: bool) -> None:
    """Print a run's diagnosis: the latest, unless one is named."""
    from critiqor.runs.store import RunStore
    from critiqor.server.report import outline
    from critiqor.server.report.subject import diagnosis_json, diagnosis_so_far
    from critiqor.settings_file import load_settings

    store = RunStore(runs_dir)
    diagnosis = diagnosis_so_far(store.get(run_id) if run_id else store.latest(), load_settings(config_path))
    if as_json:
        click.echo(diagnosis_json(diagnosis), nl=False)
        return
    click.secho(f"{diagnosis.run_id}: {outline.verdict(diagnosis)}", bold=True)
    for text in outline.opening(diagnosis):
        _paragraph("", text)
    click.echo()
    for name, text in outline.facts(diagnosis):
        _paragraph(f"{name:<13}", text)
    for number, finding in enumerate(diagnosis.findings, 1):
        colour = None if finding.silenced else COLOURS.get(finding.severity)
        click.secho(f"\n{number}. {printable(outline.heading(finding))}", bold=True, fg=colour)
        _paragraph("   ", finding.summary)
        for position, link in enumerate(finding.causal_chain):
            _paragraph(f"   {'' if position else 'Why':<10}", f"{link.text} ({link.event})")
        for name, text in outline.particulars(finding):
            _paragraph(f"   {name:<10}", text)


def _paragraph(margin: str, text: str) -> None:
    """Wrapped for a terminal, and on one line for a pipe."""
    line = " ".join(printable(text).split())
    if not sys.stdout.isatty():
        click.echo(margin + line)
        return
    width = max(40, min(WIDEST, shutil.get_terminal_size().columns))
    indent = " " * len(margin)
    click.echo(
        textwrap.fill(line, width, initial_indent=margin, subsequent_indent=indent, break_on_hyphens=False)
    )
