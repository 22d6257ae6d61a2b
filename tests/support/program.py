"""Runs the `critiqor` program as a user would."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager

PROGRAM = [sys.executable, "-m", "critiqor"]


def critiqor(*args, cwd, **options):
    return subprocess.run([*PROGRAM, *map(str, args)], cwd=cwd, capture_output=True, text=True, **options)


@contextmanager
def serving(*args, cwd, browser=False):
    """Starts a command that serves a page. Gives the process, the page's origin and the lines before it."""
    command = [*PROGRAM, *map(str, args), *([] if browser else ["--no-browser"])]
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, text=True) as process:
        try:
            lines = []
            for line in process.stdout:
                lines.append(line.rstrip("\n"))
                if address := re.match(r"Critiqor dashboard: (http://[^/]+)", line):
                    break
            assert address, lines
            yield process, address[1], lines
        finally:
            process.kill()


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result
