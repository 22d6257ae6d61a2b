"""What the guard orders. tests/openclaw shows the orders being carried out."""

import json
import time
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from critiqor.errors import CritiqorError
from critiqor.live import watchers
from critiqor.live.controls import control_path, control_state, record_with_controls, resume_run, stop_run
from critiqor.live.supervisor import supervise
from critiqor.runs.evidence import read_events
from critiqor.settings import Settings
from critiqor.testing import Trace
from tests.support.listening import until
from tests.support.stories import OPENCLAW, looping


@asynccontextmanager
async def guarding(store, trace, mode="on", **settings):
    folder = store.create(OPENCLAW, events=trace)
    async with (
        supervise(store, Settings.model_validate({"guard": {"mode": mode}, **settings})) as supervisor,
        watchers.guarding(supervisor),
    ):
        await record_with_controls(supervisor, folder).caught_up.wait()
        yield folder


async def orders_after(store, trace, **settings):
    async with guarding(store, trace, **settings) as folder:
        return orders_of(folder)


def orders_of(folder):
    return json.loads(control_path(folder).read_text())["orders"]


def in_the_past(events):
    start = time.time() - 200
    return [replace(event, time=start + number) for number, event in enumerate(events)]


@pytest.mark.parametrize(("times", "acts"), [(4, []), (5, ["refuse"]), (30, ["refuse"])])
async def test_a_loop_is_refused_first_however_late_it_is_read(store, times, acts):
    assert [order["act"] for order in await orders_after(store, in_the_past(looping(times)))] == acts


async def test_three_repeats_that_got_past_a_refusal_end_the_turn(store):
    events = list(looping(8))
    before, after = events[:-9], events[-9:]
    async with guarding(store, in_the_past(before)) as folder:
        assert [order["act"] for order in orders_of(folder)] == ["refuse"]
        folder.append([replace(event, time=time.time() + 1) for event in after])
        await until(lambda: [order["act"] for order in orders_of(folder)] == ["end"])


async def test_two_refusals_end_the_turn(store):
    [order] = await orders_after(store, run := looping(5))
    run.state("guard_blocked", finding=order["finding"]).state("guard_blocked", finding=order["finding"])
    assert [order["act"] for order in await orders_after(store, run)] == ["end"]


async def test_a_changing_id_is_left_open_in_the_pattern(store):
    run = Trace().user("Fetch it")
    for number in range(6):
        command = f"fetch --id 7f3a9c2e-1b4d-4e8a-9c1f-00000000000{number} --fresh"
        run.tool("exec", {"command": command}, returns="403 Forbidden", exit_code=1)
    [order] = await orders_after(store, run)
    assert order["calls"] == [{"tool": "exec", "starts": '{"command":"fetch --id ', "ends": ' --fresh"}'}]


async def test_after_trying_something_else_the_agent_may_call_again(store):
    assert await orders_after(store, looping(5).tool("write", {"path": "plan.txt", "content": "x"})) == []


@pytest.mark.parametrize("settings", [{"mode": "off"}, {"silence": [{"tool": "exec"}]}])
async def test_nothing_is_ordered_when_off_or_silenced(store, settings):
    assert await orders_after(store, looping(30), **settings) == []


@pytest.mark.parametrize(("mode", "state"), [("on", "stopped"), ("dry-run", "running"), ("off", "running")])
async def test_a_spent_budget_stops_a_run_only_under_the_guard(store, mode, state):
    async with guarding(store, Trace().user("Go").usage(5000), mode, budgets=[{"tokens": 1000}]) as folder:
        await until(lambda: "budget_exceeded" in folder.events_path.read_text())
        assert control_state(folder) == state
        assert ("guard_stopped" in folder.events_path.read_text()) == (mode != "off")


async def test_a_stop_for_a_days_budget_ends_with_the_day(store):
    async with guarding(store, Trace().user("Go")) as folder:
        stop_run(folder, "Today's budget is spent.", day="2001-01-01")
        await until(lambda: control_state(folder) == "running")


async def test_stop_and_resume_are_evidence_and_need_a_recorder(store):
    async with guarding(store, Trace().user("Go")) as folder:
        for act in (lambda: stop_run(folder, "Enough."), lambda: resume_run(folder)):
            act()
            act()
    assert [event.state for event in list(read_events(folder))[1:]] == ["guard_stopped", "guard_resumed"]
    assert control_state(folder) == "unavailable"
    with pytest.raises(CritiqorError, match="cannot be stopped"):
        stop_run(folder, "Too late.")
