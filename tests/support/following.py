from contextlib import asynccontextmanager

import anyio

from critiqor.importing.agents import agent_named
from critiqor.live.following.follower import Follower
from critiqor.live.following.session import Runs
from critiqor.live.supervisor import supervise
from critiqor.settings import Settings


@asynccontextmanager
async def following(store, agent="claude-code", *, killed=False, **options):
    stopped = anyio.Event()
    async with supervise(store, Settings()) as supervisor, anyio.create_task_group() as tasks:
        follower = Follower(agent_named(agent), Runs.of(supervisor), **options)
        await tasks.start(follower.follow, stopped.is_set)
        yield follower
        tasks.cancel_scope.cancel() if killed else stopped.set()
