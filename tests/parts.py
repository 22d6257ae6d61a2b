"""Finds the real programs that tests drive: on PATH, or where Debian puts them."""

import os
import shutil
from pathlib import Path

PROGRAMS = {
    "openclaw": ["openclaw"],
    "node": ["node"],
    "chromium": ["chromium", "chromium-browser", "google-chrome"],
    "postgresql": ["pg_ctl"],
}


def find(part):
    debian_postgresql = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    path = os.pathsep.join([os.environ.get("PATH", ""), *debian_postgresql])
    found = (shutil.which(program, path=path) for program in PROGRAMS[part])
    return next((Path(program) for program in found if program), None)
