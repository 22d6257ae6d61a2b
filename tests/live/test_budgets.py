import time

import pytest

from critiqor.diagnosis import Source
from critiqor.errors import CritiqorError
from critiqor.live.budgets import BudgetKeeper
from critiqor.live.supervisor import supervise
from critiqor.live.watchers import add_watchers
from critiqor.runs.evidence import read_events
from critiqor.runs.finalize import finalize
from critiqor.settings import Budget, Settings, with_budgets
from critiqor.testing import Trace
from tests.support.listening import until
from tests.support.stories import OPENCLAW


def calls(*costs, agent="main", days_ago=0, model="priced"):
    run = Trace().session("main", agent=agent)
    for cost in costs:
        run.usage(cost=cost, model=model, time=time.time() - 86_400 * days_ago)
    return run


async def watch(store, budget, story, folder=None):
    """One life of a monitor. Gives the run's folder, its budget states and the reasons it was stopped for."""
    folder = folder or store.create(OPENCLAW)
    stops = []
    async with supervise(store, with_budgets(Settings(), budget.split(" and "))) as supervisor:
        add_watchers(supervisor, BudgetKeeper(supervisor, lambda run, reason, day: stops.append(reason)))
        run = supervisor.record(folder)
        await run.caught_up.wait()
        for event in story:
            folder.append([event])
            lines = folder.events_path.read_bytes().count(b"\n")
            await until(lambda lines=lines: run.seq >= lines)
    return folder, [e.state for e in read_events(folder) if e.type == "state_transition"], stops


async def test_a_warning_comes_before_the_limit_and_the_stop_comes_once(store):
    folder, states, stops = await watch(store, "5", calls(3, 1, 0.5, 1, 1))
    assert states == ["budget_warning", "budget_exceeded"]
    assert stops == ["This run has spent $5.50 and used up the budget of $5.00."]
    assert [f.severity for f in finalize(folder, Settings()).findings if f.detector == "budget"] == ["high"]


async def test_calls_that_are_read_together_still_get_their_warning(store):
    _, states, stops = await watch(store, "5", [], store.create(OPENCLAW, events=calls(3, 1, 0.5, 1, 1)))
    assert states == ["budget_warning", "budget_exceeded"]
    assert len(stops) == 1


async def test_a_run_within_its_budget_is_left_alone(store):
    assert (await watch(store, "5", calls(1, 1, 1)))[1:] == ([], [])


@pytest.mark.parametrize("budgets", ["1 and 3/day", "3/day and 1"])
async def test_each_of_several_budgets_holds(store, budgets):
    assert (await watch(store, budgets, calls(2)))[2] == [
        "This run has spent $2.00 and used up the budget of $1.00."
    ]
    await watch(store, budgets, calls(0.5))
    assert (await watch(store, budgets, calls(0.5)))[2] == [
        "Today the agents have spent $3.00 and used up the budget of $3.00."
    ]


async def test_tokens_can_be_budgeted(store):
    assert (await watch(store, "2k tokens", calls(None, None)))[1] == ["budget_exceeded"]


async def test_an_unpriced_model_under_a_dollar_budget_is_reported_once(store):
    folder, states, _ = await watch(store, "5", calls(None, None, model="home-made"))
    assert states == ["budget_unpriced"]
    assert "`home-made` has no known price" in finalize(folder, Settings()).findings[0].summary


async def test_a_days_total_survives_a_restart_and_counts_a_replayed_run_once(store):
    first, _, _ = await watch(store, "10/day", calls(3, 3))
    assert (await watch(store, "10/day", calls(1), first))[1:] == ([], [])
    _, _, stops = await watch(store, "10/day", calls(4))
    assert stops == ["Today the agents have spent $11.00 and used up the budget of $10.00."]


async def test_a_restart_does_not_stop_or_warn_again(store):
    folder, states, _ = await watch(store, "5", calls(4, 2))
    assert (await watch(store, "5", calls(1), folder))[1:] == (states, [])


async def test_agents_with_no_name_are_told_apart_by_their_runtime(store):
    async def states_of(framework):
        folder = store.create(Source(framework=framework))
        return (await watch(store, "10/agent", calls(7, agent=None), folder))[1]

    assert await states_of("claude-code") == await states_of("codex") == []
    assert await states_of("claude-code") == ["budget_exceeded"]


async def test_yesterday_and_other_agents_do_not_count_against_an_agent(store):
    await watch(store, "10/agent", calls(7, days_ago=2))
    await watch(store, "10/agent", calls(7, agent="other"))
    assert (await watch(store, "10/agent", calls(7)))[1] == []
    assert (await watch(store, "10/agent", calls(7)))[1] == ["budget_exceeded"]


@pytest.mark.parametrize(
    ("text", "budget"),
    [
        ("$2.50", Budget(dollars=2.5)),
        ("20/Day", Budget(dollars=20, per="day")),
        ("1.5M tokens/agent", Budget(tokens=1_500_000, per="agent")),
    ],
)
def test_budgets_as_people_type_them(text, budget):
    assert with_budgets(Settings(), [text]).budgets == [budget]


@pytest.mark.parametrize("text", ["0", "-1", "five", "5k", "1,5", "nan", "5/week"])
def test_an_unclear_budget_is_refused(text):
    with pytest.raises(CritiqorError, match="Give dollars or tokens"):
        with_budgets(Settings(), [text])
