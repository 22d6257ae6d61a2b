"""Printing. Agent text passes through here, so control characters are shown and never obeyed."""

import signal
from collections.abc import Iterable, Sequence

import click

from critiqor.cli.columns import aligned, screen_width, width_of
from critiqor.wording import printable


def say(text: str = "") -> None:
    click.echo(printable(text))


def warn(text: str) -> None:
    click.echo(printable(text), err=True)


def stop_signals() -> list[signal.Signals]:
    """Ctrl-C, SIGTERM, and the closing of the terminal unless `nohup` has said to ignore it."""
    hang_up = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]
    return [signal.SIGINT, signal.SIGTERM, *hang_up]


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    rows, width = list(rows), screen_width()
    lines = aligned([headings, *rows])
    click.echo("\n".join(_folded(headings, rows) if width and max(map(width_of, lines)) > width else lines))


def _folded(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False)
    for heading in headings:
        grid.add_column(Text(printable(heading)), overflow="fold")
    for row in rows:
        grid.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console()
    with console.capture() as drawn:
        console.print(grid)
    return [line.rstrip() for line in drawn.get().rstrip("\n").split("\n")]
