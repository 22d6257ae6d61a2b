"""From an evidence file to a stored diagnosis, with every built-in detector on: speed, growth and memory."""

import json
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from benchmarks.figures import report
from benchmarks.workload import recorded_run
from critiqor.runs.finalize import finalize
from critiqor.runs.folder import RunFolder
from critiqor.runs.store import RunStore
from critiqor.settings import Settings

SMALL, LARGE = 100_000, 1_000_000
ROUNDS = 5


def finalize_measured(folder: RunFolder) -> tuple[float, float]:
    """CPU seconds, and the process's peak memory in MB."""
    finalize(recorded_run(RunStore(folder.path.parent), 10), Settings())  # loads detectors and prices
    started = time.process_time()
    diagnosis = finalize(folder, Settings())
    seconds = time.process_time() - started
    if failed := [detector.name for detector in diagnosis.detectors if detector.error]:
        raise SystemExit(f"Detectors were switched off: {failed}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return seconds, peak / 10**6


def in_fresh_process(folder: RunFolder) -> tuple[float, float]:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(finalize_measured, folder).result()


def bare_parse_seconds(path: Path) -> float:
    started = time.process_time()
    with path.open("rb") as file:
        for line in file:
            json.loads(line)
    return time.process_time() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as root:
        store = RunStore(Path(root))
        runs = [recorded_run(store, SMALL) for _ in range(ROUNDS)]
        print(f"Events average {runs[0].events_path.stat().st_size // SMALL} bytes.")
        # In turns, so that a change in the machine's speed meets both alike.
        rounds = [(bare_parse_seconds(run.events_path), in_fresh_process(run)[0]) for run in runs]
        bare, seconds = (median(times) for times in zip(*rounds, strict=True))
        report("pipeline, file to diagnosis", SMALL / seconds, "events per CPU-second", at_least=20_000)
        report("pipeline against json.loads", seconds / bare, "times", at_most=8)
        large_seconds, peak = in_fresh_process(recorded_run(store, LARGE))
        report(
            "time per event, 1,000,000 against 100,000",
            large_seconds / LARGE / (seconds / SMALL),
            "times",
            at_most=1.3,
        )
        report("peak memory at 1,000,000 events", peak, "MB", at_most=200)


if __name__ == "__main__":
    main()
