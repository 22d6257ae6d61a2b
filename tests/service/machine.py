"""A user's machine for `critiqor setup`, with a stand-in for systemctl so that no real service is touched."""

import shlex
import subprocess
from contextlib import contextmanager
from pathlib import Path


def stand_in(folder, name, script=""):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


def without_a_manager(env):
    programs = Path(env["HOME"]).with_name("programs")
    for name in ("systemctl", "launchctl"):
        stand_in(programs, name, "echo Failed to connect to bus >&2; exit 1")
    env["PATH"] = f"{programs}:{env['PATH']}"


def unit_in(home):
    return home / ".config/systemd/user/critiqor.service"


@contextmanager
def unit_running(home):
    """Starts the unit's own command line as systemd would: in the home, with little of an environment."""
    lines = [line.partition("=") for line in unit_in(home).read_text().splitlines()]
    (command,) = (shlex.split(value) for key, _, value in lines if key == "ExecStart")
    given = dict(shlex.split(value)[0].split("=", 1) for key, _, value in lines if key == "Environment")
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin", **given}
    with subprocess.Popen(command, cwd=home, env=env, stdout=subprocess.PIPE, text=True) as service:
        try:
            service.url = next(line.split()[-1] for line in service.stdout if "dashboard: " in line)
            yield service
        finally:
            service.kill()


def files_in(folder):
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}
