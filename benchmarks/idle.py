"""The share of a core that following takes while nothing happens: python -m benchmarks.idle"""

import os
import tempfile
import time
from pathlib import Path

import anyio

from critiqor.importing.agents import followed_agents
from critiqor.live.following.follower import Follower
from critiqor.live.following.session import Runs
from critiqor.live.supervisor import supervise
from critiqor.runs.store import RunStore
from critiqor.settings import Settings

SESSIONS = 3000
SECONDS = 60


async def idle_share(home: Path) -> float:
    """Every followed agent at once, as in the service."""
    async with (
        supervise(RunStore(home / "runs"), Settings()) as supervisor,
        anyio.create_task_group() as tasks,
    ):
        for agent in followed_agents():
            await tasks.start(Follower(agent, Runs.of(supervisor), idle_seconds=900).follow, lambda: False)
        await anyio.sleep(1)
        before = time.process_time()
        await anyio.sleep(SECONDS)
        tasks.cancel_scope.cancel()
    return (time.process_time() - before) / SECONDS


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        os.environ.clear()
        os.environ["HOME"] = scratch
        for number in range(SESSIONS):
            path = home / f".claude/projects/project-{number % 100}/{number}.jsonl"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("{}\n")
        print(f"{anyio.run(idle_share, home):.2%} of a core, beside {SESSIONS:,} stored sessions")


if __name__ == "__main__":
    main()
