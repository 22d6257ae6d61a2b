"""How much faster `critiqor diagnose` is with two workers than with one."""

import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from benchmarks.figures import report
from benchmarks.workload import Workload

FILES = 100
EVENTS = 2000


def seconds_to_diagnose(folder: Path, runs: Path, jobs: int) -> float:
    command = [sys.executable, "-m", "critiqor", "diagnose", str(folder), "--json", f"--jobs={jobs}"]
    start = time.perf_counter()
    done = subprocess.run([*command, f"--runs-dir={runs}"], check=True, capture_output=True)
    seconds = time.perf_counter() - start
    assert done.stdout.count(b"\n") == FILES
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        (logs := Path(name, "logs")).mkdir()
        lines = Workload().lines()
        for number in range(FILES):
            (logs / f"{number}.jsonl").write_bytes(b"".join(islice(lines, EVENTS)))
        importing, again = {}, {}
        for jobs in (1, 2):
            runs = Path(name, f"runs-{jobs}")
            importing[jobs] = seconds_to_diagnose(logs, runs, jobs)
            for diagnosis in runs.glob("*/diagnosis.json"):
                diagnosis.unlink()
            again[jobs] = seconds_to_diagnose(runs, runs, jobs)
    report(f"import {FILES} logs of {EVENTS:,} events, one worker", FILES * EVENTS / importing[1], "events/s")
    report("import, two workers against one", importing[1] / importing[2], "times", at_least=1.6)
    report("diagnose again, two workers against one", again[1] / again[2], "times", at_least=1.6)


if __name__ == "__main__":
    main()
