import pytest

from critiqor.diagnosis import Source
from critiqor.fleet.spend import Spending
from critiqor.runs.store import RunStore
from critiqor.testing import Trace, diagnose

SONNET = "claude-sonnet-4-20250514"


@pytest.mark.parametrize("model", [SONNET, "house-blend"])
@pytest.mark.parametrize("stated", [0.505, 0.001])
def test_a_stated_total_settles_the_calls_before_it(model, stated, tmp_path):
    run = Trace().usage(1000, 1, model=model).usage(0, 900, model=model, summed=True, cost_so_far=stated)
    cost = diagnose(run).cost_analysis
    assert (cost.total_cost, cost.tokens.total, cost.by_model[0].calls) == (pytest.approx(stated), 1901, 1)

    store = RunStore(tmp_path)
    store.create(Source()).append(run.events)
    (row,) = Spending(store.root).by("model").rows.values()
    assert (row.dollars, row.calls, row.unpriced_calls) == (pytest.approx(stated), 1, 0)


def test_every_sum_with_an_unpriced_call_is_a_lower_bound():
    run = Trace()
    for model in [SONNET, "house-blend"] * 6:
        run.usage(1000, 10, model=model).tool("status", returns="pending")
    diagnosis = diagnose(run)
    cost, loop = diagnosis.cost_analysis, diagnosis.findings[0]
    assert cost.extra_cost_is_lower_bound
    assert loop.impact.lower_bound
    assert diagnosis.failures[0].lower_bound
    assert "(at least $" in loop.impact.description
    assert [share.lower_bound for share in (*cost.by_session, *cost.by_trigger, cost.by_tool[0])] == [
        True
    ] * 3
    assert [share.lower_bound for share in cost.by_model] == [False, False]


def test_the_sums_of_turns_are_not_huge_prompts():
    def turns(**fields):
        run = Trace()
        for number in range(6):
            run.user(f"Step {number}").usage(10, cache_write=300_000, cache_read=0, model=SONNET, **fields)
        return diagnose(run).findings

    assert turns()
    assert not turns(summed=True)


def test_a_sessions_total_is_not_told_as_one_model_call():
    run = Trace().user("List it.").tool("ls", returns="a").reply("One file.").usage(9000, summed=True)
    assert diagnose(run).executive_summary == "No fault was found in 1 tool call."
