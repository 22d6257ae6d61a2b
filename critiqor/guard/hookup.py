"""The command that an agent runs as its hook, and the socket that the command calls."""

import shlex
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SCRIPT = Path(__file__).with_name("critiqor_hook.py")
BACKSTOP_SECONDS = 30
"""For the agent's own limit on a hook. The hook gives up by itself, much sooner."""


def hook_command(agent: str, address: Path | None = None) -> str:
    """Without an address it takes the launch's own from the environment, so its text never changes.

    Python exits 2 if the script is gone, as during an upgrade, and agents take 2 as a refusal.
    """
    hook = [sys.executable, "-I", "-S", str(SCRIPT), agent, *([str(address.absolute())] if address else [])]
    return shlex.join(["/bin/sh", "-c", '"$@" 2>/dev/null || :', "hook", *hook])


def is_ours(command: object) -> bool:
    """Also true of the command of another installation of Critiqor."""
    return isinstance(command, str) and f"/{SCRIPT.name}" in command


def is_answering(address: Path) -> bool:
    try:
        with short_path(address) as path, socket.socket(socket.AF_UNIX) as line:
            line.settimeout(5)
            line.connect(str(path))
            line.shutdown(socket.SHUT_WR)
            return bool(line.recv(1))
    except OSError:
        return False


@contextmanager
def short_path(address: Path) -> Iterator[Path]:
    """Another name for a socket, whose address can hold only about 100 bytes."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        link = Path(folder, "at")
        link.symlink_to(address.parent.absolute())
        yield link / address.name
