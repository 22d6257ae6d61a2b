"""Runs that tests of the pipeline share."""

import random

from critiqor.diagnosis import Source
from critiqor.runs.finalize import finalize
from critiqor.settings import Settings
from critiqor.testing import Trace

OPENCLAW = Source(format="openclaw", framework="openclaw")


def healthy():
    run = Trace().user("What is in notes.txt?").usage(cost=0.01)
    return run.tool("read", {"path": "notes.txt"}, returns="milk").usage(cost=0.01).reply("It says: milk.")


def looping(times=12, run=None):
    run = run or Trace().user("Show me the private plan")
    for _ in range(times):
        run.usage(cost=0.01)
        run.tool("exec", {"command": "cat plan.txt"}, returns="cat: plan.txt: No such file", exit_code=1)
    return run


def eventful(seed):
    """A seeded mix of healthy and faulty stretches over two sessions."""
    chance = random.Random(seed)
    run = Trace().user("Tidy up — ünïcode \u2028 and 😀")
    stretches = [
        lambda: looping(chance.randint(1, 9), run),
        lambda: run.usage().tool(
            "read", {"path": f"{chance.random()}.txt"}, returns="x" * chance.randint(0, 900)
        ),
        lambda: run.reply("Done. All tests pass.").user("And the rest?"),
        lambda: run.compaction("", tokens_before=90_000, tokens_after=80_000),
        lambda: run.session("child", parent="main"),
        lambda: run.session("main"),
        lambda: run.wait(4000).state("tick"),
    ]
    for _ in range(chance.randint(0, 12)):
        chance.choice(stretches)()
    return run


def finalized(store, run, settings=None):
    folder = store.create(OPENCLAW, events=run)
    finalize(folder, settings or Settings())
    return folder
