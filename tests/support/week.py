"""A week of runs by several agents, which the tests of lists and digests share."""

import time
from dataclasses import replace

from critiqor.diagnosis import Source
from critiqor.events import Message
from critiqor.runs.finalize import finalize
from critiqor.settings import Settings
from critiqor.testing import Trace
from tests.support.stories import healthy, looping

HOUR = 3600


def stored(store, run, hours_ago, framework="claude-code", cwd="/home/ada/shop", *, final=True):
    """Its last event was that long ago."""
    shift = time.time() - hours_ago * HOUR - run.events[-1].time
    events = [replace(event, time=event.time + shift) for event in run]
    events = [replace(event, cwd=cwd) if isinstance(event, Message) else event for event in events]
    folder = store.create(Source(format=framework, framework=framework), events=events)
    if final:
        finalize(folder, Settings())
    return folder


def unchecked_edit(cost=0.5):
    run = Trace().user("Rename the helper").usage(cost=cost)
    edit = {"file_path": "app.py", "old_string": "a", "new_string": "b"}
    return run.tool("Edit", edit, returns="Updated").reply("I renamed it.")


def a_week(store):
    """Loops that were common three days ago, and one that is left today."""
    for hours in (80, 79, 78):
        stored(store, looping(), hours)
    stored(store, healthy(), 30)
    stored(store, looping(), 5, "codex", "C:\\work\\api")
    stored(store, unchecked_edit(), 4)
    stored(store, healthy(), 3)
    stored(store, healthy(), 2)
