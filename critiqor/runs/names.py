"""Which folders are runs. It imports nothing of ours, for the commands that must start at once."""

import os
import re
from pathlib import Path

RUN_ID = re.compile(r"run_[0-9]{3,12}")


def run_ids(root: Path) -> list[str]:
    """Oldest first."""
    if not root.is_dir():
        return []
    with os.scandir(root) as entries:
        names = [e.name for e in entries if RUN_ID.fullmatch(e.name) and e.is_dir(follow_symlinks=False)]
    return sorted(names, key=lambda name: (len(name), name))
