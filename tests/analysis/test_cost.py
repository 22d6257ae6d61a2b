import pytest
from hypothesis import given
from hypothesis import strategies as st

from critiqor.analysis.cost import Ledger
from critiqor.analysis.prices import PriceList
from critiqor.analysis.sessions import Session
from critiqor.analysis.waste import Wasted
from critiqor.detector import ContextEvent, TokenUsage, Waste
from critiqor.settings import Price
from critiqor.testing import Trace

# A token costs $1 uncached, $10 as output, $0.25 read from the cache and $2 written to it.
PRICES = PriceList({"m": Price(input=1e6, output=1e7, cache_read=2.5e5, cache_write=2e6)})


def recording(run):
    """The ledger after each event."""
    ledger, sessions = Ledger(PRICES), {}
    for event in run:
        session = sessions.setdefault(event.session, Session(event, "generic"))
        ledger.record(event, session.follow(event), session.run)
        yield ledger


def ledger_of(run):
    return list(recording(run))[-1]


def rows(shares):
    return {share.name: (share.calls, share.tokens, share.dollars) for share in shares}


def test_spend_is_split_by_model_trigger_session_and_tool():
    run = Trace().user("Look it up").usage(100, 10, model="m")
    run.tool("search", returns="x" * 400).tool("fetch").usage(200, 10, model="m")
    run.session("night").user("Check", trigger="cron").usage(50, 0, model="house-blend")
    cost = ledger_of(run).analysis([])
    assert rows(cost.by_model) == {"m": (2, 320, 500), "house-blend": (1, 50, None)}
    assert rows(cost.by_trigger) == {"user": (2, 320, 500), "cron": (1, 50, None)}
    assert rows(cost.by_session) == {"main": (2, 320, 500), "night": (1, 50, None)}
    assert rows(cost.by_tool) == {"(no tool)": (0, 160, 200), "search": (1, 105, 150), "fetch": (1, 105, 150)}
    assert (cost.total_cost, cost.known_cost, cost.unpriced_models) == (None, 500, ["house-blend"])
    assert (cost.context[0].name, cost.context[0].tokens) == ("results of search", 100)


def test_missing_figures_are_unknown_and_not_zero():
    cost = ledger_of(Trace().usage(100, 10, model="house-blend")).analysis([])
    assert cost.tokens.cache_read is cost.cache_hit_rate is cost.known_cost is cost.extra_cost is None
    assert ledger_of(Trace().usage(0, 0, model="m")).analysis([]).tokens is None


def test_the_cache_hit_rate_counts_only_calls_that_report_caching():
    run = Trace().usage(10, 5, cache_read=80, cache_write=10).usage(900, 5)
    assert ledger_of(run).analysis([]).cache_hit_rate == 0.8


def test_the_system_prompt_fills_the_context_once():
    prompt = ContextEvent(action="prompt", system_size=4000)
    assert rows(ledger_of(Trace().add(prompt).add(prompt)).analysis([]).context) == {
        "system prompt": (1, 1000, None)
    }


def test_duplicates_are_counted_without_token_counts():
    run = Trace().tool("status", returns="waiting", times=3).tool("status", returns="done")
    cost = ledger_of(run).analysis([])
    assert (cost.duplicate_calls, cost.redundancy_score) == (2, 0.5)


def test_a_result_that_differs_only_by_its_timestamp_is_a_duplicate():
    run = Trace()
    for second in range(3):
        run.tool("status", returns=f"2026-03-01T10:00:0{second}Z waiting")
    assert ledger_of(run).analysis([]).duplicate_calls == 2


@pytest.mark.parametrize("calls", [1, 399, 400, 401, 799, 2500])
def test_a_long_run_has_a_short_timeline_and_few_shares_that_reach_the_total(calls):
    run = Trace()
    for number in range(calls):
        run.session(f"s{number}").usage(10, 0, model="m")
    cost = ledger_of(run).analysis([])
    tokens = [point.tokens for point in cost.timeline]
    assert min(calls, 200) <= len(tokens) <= 400
    assert tokens == sorted(set(tokens))
    assert (tokens[0], tokens[-1]) == (10, 10 * calls)
    assert len(cost.by_session) <= 31
    assert sum(share.tokens for share in cost.by_session) == 10 * calls


def test_waste_without_an_end_stops_at_the_next_compaction_of_its_own_session():
    run = Trace().user("go").usage(10, 0, model="m").session("other").compaction().usage(99, 0, model="m")
    run.session("main").usage(10, 0, model="m").compaction().usage(10, 0, model="m")
    assert ledger_of(run).attribute([None, Waste(start=run.events[0])]) == [Wasted(), Wasted(20, 20)]


def test_tokens_that_ride_along_are_priced_as_cache_reads_first():
    run = Trace().usage(50, 5, cache_read=100, model="m")
    assert ledger_of(run).attribute([Waste(start=run.events[0], tokens_each=120)]) == [Wasted(120, 45)]


def test_a_rewritten_cache_wastes_the_premium_and_a_later_claim_gets_the_rest():
    run = Trace().usage(10, 1, cache_write=100, model="m")
    claims = [Waste(start=run.events[0], cache_writes_only=True), Waste(start=run.events[0])]
    ledger = ledger_of(run)
    wasted = ledger.attribute(claims)
    assert wasted == [Wasted(100, 175), Wasted(11, 45)]
    assert (ledger.analysis(wasted).extra_cost, ledger.analysis(wasted).cost_efficiency) == (220, 0)


def test_waste_is_a_share_of_the_reported_cost():
    run = Trace().usage(100, 10, model="m", cost=2)
    assert ledger_of(run).attribute([Waste(start=run.events[0], tokens_each=50)]) == [Wasted(50, 0.5)]


counts = st.integers(0, 500)
calls = st.builds(
    TokenUsage,
    session=st.sampled_from("ab"),
    model=st.sampled_from(["m", None]),
    input=counts,
    output=counts,
    cache_read=st.none() | counts,
    cache_write=st.none() | counts,
    cost=st.sampled_from([None, 0, 3.5]),
)
compactions = st.builds(ContextEvent, action=st.just("compaction"), session=st.sampled_from("ab"))


@st.composite
def claimed_runs(draw):
    run = Trace()
    for event in draw(st.lists(calls | compactions, min_size=1, max_size=25)):
        run.add(event)
    events = st.sampled_from(run.events)
    claim = st.builds(
        Waste,
        start=events,
        end=st.none() | events,
        tokens_each=st.none() | counts,
        cache_writes_only=st.booleans(),
    )
    return run, draw(st.lists(claim, max_size=8))


@given(claimed_runs())
def test_no_token_or_dollar_is_counted_twice_or_lost(claimed):
    run, claims = claimed
    everything = [Waste(start=event, end=run.events[-1]) for event in run]
    ledger = ledger_of(run)
    wasted = ledger.attribute(claims + everything)
    cost = ledger.analysis(wasted)
    assert all(part.tokens >= 0 and (part.dollars or 0) >= 0 for part in wasted)
    assert cost.wasted_tokens == sum(event.total_tokens for event in run if type(event) is TokenUsage)
    assert (cost.extra_cost or 0) == pytest.approx(cost.known_cost or 0)


@given(claimed_runs())
def test_asking_along_the_way_does_not_change_the_answer(claimed):
    run, claims = claimed
    for number, ledger in enumerate(recording(run)):
        ledger.attribute(claims[number % 2 :])
    assert ledger.attribute(claims) == ledger_of(run).attribute(claims)
