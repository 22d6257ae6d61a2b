from critiqor.alerts.message import pattern_alert
from critiqor.diagnosis import Source
from critiqor.fleet.patterns import find_patterns
from critiqor.runs.finalize import finalize
from critiqor.settings import Settings
from critiqor.testing import Trace
from tests.support.stories import finalized, healthy, looping


def heartbeat(prompt_tokens=60_000, tool_calls=0):
    run = Trace().user("Check HEARTBEAT.md", trigger="heartbeat")
    for number in range(tool_calls):
        run.usage(prompt_tokens, cost=0.2).tool("mail", {"page": number}, returns=f"letter {number}")
    return run.usage(prompt_tokens, cost=0.2).reply("HEARTBEAT_OK")


def as_job(run):
    for event in run:
        event.job = "nightly-report"
    return run


def kinds(store, runs):
    for run in runs:
        finalized(store, run)
    return [pattern.kind for pattern in find_patterns(store)]


def test_heavy_idle_heartbeats_add_up_until_somebody_talks_to_the_agent(store):
    assert kinds(store, [heartbeat() for _ in range(6)]) == ["idle_heartbeats"]
    assert "$1.20" in find_patterns(store)[0].summary
    assert kinds(store, [healthy()]) == []


def test_a_patterns_dollars_are_a_lower_bound_if_a_call_has_no_price(store):
    unpriced = Trace().user("Check", trigger="heartbeat").usage(60_000).reply("HEARTBEAT_OK")
    kinds(store, [unpriced, *(heartbeat() for _ in range(6))])
    (pattern,) = find_patterns(store)
    assert pattern.dollars is None
    assert "They cost at least $1.20." in pattern.summary
    assert "Cost so far: at least $1.20" in pattern_alert(pattern).body


def test_light_heartbeats_are_left_alone(store):
    assert kinds(store, [heartbeat(2000) for _ in range(8)]) == []


def test_heartbeats_that_do_work_are_left_alone(store):
    assert kinds(store, [heartbeat(tool_calls=3) for _ in range(8)]) == []


def test_a_job_that_fails_the_same_way_is_a_pattern_until_it_succeeds(store):
    assert kinds(store, [as_job(looping(8)), as_job(looping(9))]) == []
    assert kinds(store, [healthy(), as_job(looping(10))]) == ["failing_job"]
    assert kinds(store, [as_job(healthy())]) == []


def test_a_loop_that_comes_back_after_a_restart(store):
    assert kinds(store, [looping(8)]) == []
    assert kinds(store, [looping(12)]) == ["recurring_loop"]


def test_two_different_loops_are_no_pattern(store):
    other = Trace().user("Deploy").tool("exec", {"command": "make"}, returns="no rule", exit_code=2, times=9)
    assert kinds(store, [looping(), other]) == []


def test_a_loop_that_was_recorded_live_and_imported_did_not_come_back(store):
    stored = Source(path="s1.jsonl", format="openclaw", framework="openclaw")
    finalize(store.create(stored, key="import:a", events=looping()), Settings())
    assert kinds(store, [looping()]) == []
