"""Where Hermes keeps its files."""

import os
from pathlib import Path


def home() -> Path:
    return Path(os.environ.get("HERMES_HOME") or "~/.hermes").expanduser()
