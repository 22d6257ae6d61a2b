"""What the SDK costs an agent: a wrapped tool call, the import, and an evaluation."""

import subprocess
import sys
import tempfile
import time
from statistics import median

from benchmarks.figures import report
from critiqor import Critiqor, monitor

CALLS = 20_000
ROUNDS = 5


def search(query, limit=3):
    return {"query": query, "hits": ["first result", "second result", "third result"][:limit]}


def seconds_for_calls(tool):
    started = time.perf_counter()
    for number in range(CALLS):
        tool(f"query {number}", limit=3)
    return time.perf_counter() - started


def overhead(**options):
    """Microseconds for each call. A stored run's writer thread works meanwhile, and is counted."""
    with monitor("Search.", **options) as recorder:
        wrapped = seconds_for_calls(recorder.wrap_tool("search", search))
    return (wrapped - seconds_for_calls(search)) / CALLS * 1e6


def milliseconds_to(statement):
    program = f"import time; t = time.perf_counter(); {statement}; print(time.perf_counter() - t)"
    return 1000 * median(
        float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(ROUNDS)
    )


def evaluation_milliseconds():
    with monitor("Search.") as recorder:
        tool = recorder.wrap_tool("search", search)
        for number in range(20):
            tool(f"query {number}")
    evidence = recorder.finish("The first result is best.").to_dict()
    started = time.perf_counter()
    Critiqor().evaluate(**evidence)
    return (time.perf_counter() - started) * 1000


def main():
    report(
        "wrapped tool call, over the bare one", median(overhead() for _ in range(ROUNDS)), "µs", at_most=50
    )
    with tempfile.TemporaryDirectory() as folder:
        report("the same, while the run is stored", overhead(runs_dir=folder), "µs")
    report("import critiqor", milliseconds_to("import critiqor"), "ms", at_most=150)
    report(
        "from critiqor import Critiqor, monitor",
        milliseconds_to("from critiqor import Critiqor, monitor"),
        "ms",
    )
    report(
        "evaluating a run of 20 tool calls", median(evaluation_milliseconds() for _ in range(ROUNDS)), "ms"
    )


if __name__ == "__main__":
    main()
