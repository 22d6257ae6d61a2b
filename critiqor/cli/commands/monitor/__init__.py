"""`critiqor monitor`, with one module for each live source."""

import click

from critiqor.cli.groups import PackageGroup


@click.group("monitor", cls=PackageGroup, package=__name__)
def command() -> None:
    """Watch an agent while it runs."""
