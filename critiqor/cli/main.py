"""The `critiqor` program."""

import atexit
import errno
import gc
import sys

import click

from critiqor.cli import streams
from critiqor.cli.groups import PackageGroup
from critiqor.cli.terminal import warn
from critiqor.errors import CritiqorError

_NO_ROOM = "Free some disk space (`critiqor prune` removes old runs), then run the command again."
_ADVICE = {
    errno.ENOSPC: _NO_ROOM,
    errno.EDQUOT: _NO_ROOM,
    errno.EFBIG: _NO_ROOM,
    errno.EACCES: "Check its permissions, or choose another folder with --runs-dir.",
    errno.EROFS: "Choose a writable folder with --runs-dir.",
}


@click.group(
    "critiqor",
    cls=PackageGroup,
    package="critiqor.cli.commands",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="critiqor")
def cli() -> None:
    """Find out why your AI agent went wrong, while it is going wrong."""


def main() -> None:
    """Runs a command. What the user can put right ends in a message and exit code 2, not a traceback."""
    streams.take_over()
    gc.set_threshold(50_000)  # by default, a quarter of the time to list many runs goes on looking for cycles
    atexit.register(gc.freeze)  # and the last look, at exit, takes a tenth of a short command
    try:
        cli(prog_name="critiqor")
    except CritiqorError as error:
        warn(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        warn(f"Error: {place}{error.strerror or error}. {_ADVICE.get(error.errno or 0, '')}".rstrip())
        sys.exit(2)
