"""The settings that a call from Python uses."""

import os
from pathlib import Path

from critiqor.settings import Settings
from critiqor.settings_file import load_settings

PathLike = str | os.PathLike[str]


def settings_in(config: PathLike | None = None) -> Settings:
    """As on the command line: the file given, or else $CRITIQOR_CONFIG, or else the usual one."""
    path = config or os.environ.get("CRITIQOR_CONFIG")
    return load_settings(Path(path).expanduser() if path else None)
