"""Masking in both directions, and its speed: `python -m benchmarks.masking [FOLDER...]`.

Without a folder, the ordinary source is that of the installed packages and the standard library.
"""

import json
import sys
import sysconfig
import time
from pathlib import Path

from benchmarks.figures import report
from critiqor.masking import mask
from tests.masking.planted import planted

SEEDS = 20
SOURCE = {".py", ".js", ".mjs", ".ts", ".go", ".rs", ".java", ".rb", ".c", ".h", ".sh", ".md"}
LARGEST_FILE = 200_000


def missed_secrets() -> None:
    secrets = [one for seed in range(100, 100 + SEEDS) for one in planted(seed)]
    missed = sum(one.leaks(mask(one.text)[0]) for one in secrets)
    report(f"of {len(secrets):,} planted secrets, any piece left", missed, "secrets", at_most=0)


def ordinary_source(folders: list[Path]) -> None:
    paths = {path for folder in folders for path in folder.rglob("*") if path.suffix in SOURCE}
    files = masked = 0
    parsing = masking = 0.0
    for path in sorted(paths):
        if not path.is_file() or path.stat().st_size > LARGEST_FILE:
            continue
        line = json.dumps(path.read_text(encoding="utf-8", errors="replace"))
        started = time.process_time()
        text = json.loads(line)
        parsed = time.process_time()
        masked += mask(text)[1] > 0
        parsing, masking = parsing + parsed - started, masking + time.process_time() - parsed
        files += 1
    report(f"of {files:,} source files, those with a mask", 100 * masked / files, "%", at_most=1)
    report("masking them, against json.loads", masking / parsing, "times")


if __name__ == "__main__":
    missed_secrets()
    ordinary_source([Path(name) for name in sys.argv[1:] or map(sysconfig.get_path, ("purelib", "stdlib"))])
