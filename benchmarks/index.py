"""Ingestion and leaderboard speed through a real server, on SQLite and on a throwaway PostgreSQL."""

import json
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.figures import report
from tests.index.payloads import SPEC, START
from tests.index.servers import running_index, running_postgres

SIZES = (10_000, 100_000)
BATCH = 1000
RUNS_PER_AGENT = 100
REPEATS = 15
FAILURES = ("infinite_tool_loop", "cost_explosion", "ignoring_tool_outputs", "context_pollution")


def payloads(runs: int) -> Iterator[dict[str, Any]]:
    """The hard case: one tenant and one category, so that a leaderboard covers every run."""
    dice = random.Random(1)
    for number in range(runs):
        agent = dice.randrange(runs // RUNS_PER_AGENT)
        causes = [
            {"type": name, "severity": "high", "impact": -20} for name in FAILURES if dice.random() < 0.1
        ]
        yield {
            "agent_id": f"agent-{agent}",
            "agent_name": f"Agent {agent}",
            "category": "coding",
            "benchmark_id": SPEC["benchmark_id"],
            "benchmark_spec": SPEC,
            "local_run_id": f"run_{number}",
            "timestamp": START + 60 * number,
            "trust_score": dice.randint(40, 100),
            "evaluation_confidence": dice.randint(50, 100),
            "evidence_level": "fully_instrumented",
            "scores": {name: dice.randint(40, 100) for name in SPEC["weights"]},
            "failure_causes": causes,
            "visibility": dice.choice(("private", "shared", "public")),
        }


def cpu_seconds() -> float:
    """Of the server and the database, which are this process's descendants."""
    total = 0.0
    for child in psutil.Process().children(recursive=True):
        try:
            total += sum(child.cpu_times()[:4])
        except psutil.NoSuchProcess:
            continue
    return total


def timed(steps: list[Callable[[], httpx.Response]]) -> tuple[list[float], float, list[Any]]:
    """The seconds that each step took, the CPU seconds of them all, and their answers."""
    seconds, responses, cpu = [], [], cpu_seconds()
    for step in steps:
        start = time.perf_counter()
        responses.append(step().raise_for_status())
        seconds.append(time.perf_counter() - start)
    return seconds, cpu_seconds() - cpu, [response.json() for response in responses]


def measure(name: str, database: str, runs: int) -> None:
    sent = list(payloads(runs))
    bodies = [json.dumps({"runs": sent[start : start + BATCH]}) for start in range(0, runs, BATCH)]
    with running_index(database) as server:
        headers = {"Authorization": f"Bearer {server.key('team')}"}
        with httpx.Client(base_url=server.url, headers=headers, timeout=300, trust_env=False) as http:
            seconds, cpu, answers = timed(
                [lambda body=body: http.post("/v1/batches", content=body) for body in bodies]
            )
            assert (
                sum(result["status"] == "accepted" for answer in answers for result in answer["results"])
                == runs
            )
            label = f"{name}, {runs:,} runs:"
            report(f"{label} ingestion", runs / sum(seconds), "runs/s", at_least=1000)
            report(f"{label} ingestion, by CPU time", runs / cpu, "runs/s")

            seconds, cpu, answers = timed([lambda: http.get("/v1/leaderboard?category=coding")] * REPEATS)
            assert answers[-1]["total"] == runs // RUNS_PER_AGENT
            report(f"{label} leaderboard, median", 1000 * statistics.median(seconds), "ms", at_most=200)
            report(f"{label} leaderboard, slowest", 1000 * max(seconds), "ms")
            report(f"{label} leaderboard, CPU time", 1000 * cpu / REPEATS, "ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            measure("SQLite", str(Path(folder) / f"{size}.db"), size)
    with running_postgres() as postgres:
        for size in SIZES:
            measure("PostgreSQL", postgres.new_database(), size)


if __name__ == "__main__":
    main()
