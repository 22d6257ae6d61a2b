"""The real programs that tests drive: where each is, and whether it is new enough."""

import os
import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Part(NamedTuple):
    programs: tuple[str, ...]
    oldest: str = "0"
    slow: bool = False  # its tests are left out unless pytest is given --slow-agents


PARTS = {
    "chromium": Part(("chromium", "chromium-browser", "google-chrome"), "120"),
    "claude": Part(("claude",), "2.1.358"),
    "codex": Part(("codex",), "0.177.3"),
    "gemini": Part(("gemini",), "0.72.0", slow=True),
    "hermes": Part(("hermes",), "0.19.0", slow=True),
    "node": Part(("node",), "24.16"),  # the oldest on which OpenClaw, and so the plugin, runs
    "openclaw": Part(("openclaw",), "2026.9.6"),
    "opencode": Part(("opencode",), "1.19", slow=True),
    "postgresql": Part(("pg_ctl",), "13"),
    "systemd": Part(("systemd-analyze",)),
}


def find(part):
    """On PATH, or where Debian puts it."""
    debian_postgresql = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    path = os.pathsep.join([os.environ.get("PATH", ""), *debian_postgresql])
    found = (shutil.which(program, path=path) for program in PARTS[part].programs)
    return next((Path(program) for program in found if program), None)


@cache
def lack(part):
    """Why the tests of this part cannot run here, or None."""
    program, oldest = find(part), PARTS[part].oldest
    if program is None:
        return f"needs {part}"
    if (version := _version(program)) is None:
        return f"needs {part}, and {program} does not start"
    if _numbers(version) < _numbers(oldest):
        return f"needs {part} {oldest} or later, and {program} is {version}"
    return None


def _version(program):
    """Asked in an empty home, as the tests will run it."""
    with tempfile.TemporaryDirectory() as home:
        try:
            said = subprocess.run(
                [program, "--version"],
                env={"PATH": os.environ.get("PATH", ""), "HOME": home},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                check=True,
            ).stdout
        except (OSError, subprocess.CalledProcessError):
            return None
    return found[0] if (found := re.search(r"\d+(\.\d+)*", said)) else None


def _numbers(version):
    return [int(number) for number in version.split(".")]
