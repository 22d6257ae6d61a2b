import pytest

from critiqor.detector import ErrorEvent, RetryEvent
from critiqor.testing import Trace, diagnose, findings
from tests.detectors.verdicts import verdicts

SONNET = "claude-sonnet-4-20250514"


def night(run, beats, prompt=150_000, reply="NO_REPLY", model=SONNET):
    for _ in range(beats):
        run.wait(1800).user("Poll.", trigger="heartbeat").usage(prompt, 5, model=model).reply(reply)
    return run


def test_large_idle_heartbeats_are_found_and_priced():
    (finding,) = findings(night(Trace(), 12))
    assert (finding.detector, finding.severity) == ("idle_heartbeats", "high")
    assert finding.impact.dollars == pytest.approx(12 * 0.450075)
    assert "($5.40)" in finding.summary


def test_the_dollars_of_heartbeats_are_a_lower_bound_if_one_has_no_price():
    (finding,) = findings(night(night(Trace(), 1, model="house-blend"), 12))
    assert "(at least $5.40)" in finding.summary


def test_idle_nights_are_one_incident_that_leaves_out_the_days_work():
    run = night(Trace(), 4).user("Good morning").usage(150_000, model=SONNET).reply("Good morning.")
    (incident,) = diagnose(night(run, 4)).failures
    assert incident.wasted_tokens == 8 * 150_005


def test_small_heartbeats_and_ones_that_do_work_are_left_alone():
    assert verdicts(night(Trace(), 40, prompt=3000)) == {}
    assert verdicts(night(Trace(), 12, reply="Your flight moved to gate 4.")) == {}


def test_a_cache_rewritten_on_every_call_is_found_and_charged_the_premium():
    run = Trace().user("Go on.")
    for _ in range(6):
        run.usage(10, cache_write=100_000, cache_read=0, model=SONNET)
    (finding,) = findings(run)
    assert finding.detector == "cache_churn"
    assert finding.impact.dollars == pytest.approx(5 * (0.375 - 0.03))


@pytest.mark.parametrize(
    "call",
    [
        lambda run, n: run.wait(400).usage(10, cache_write=60_000, cache_read=0),
        lambda run, n: run.usage(10, cache_write=60_000, cache_read=0, model=f"model-{n}"),
        lambda run, n: run.usage(60_000),
        lambda run, n: run.usage(10, cache_write=9000, cache_read=9000 * n),
    ],
    ids=["after a pause", "after a switch", "no cache figures", "a growing prompt"],
)
def test_cache_writes_with_a_reason_are_left_alone(call):
    run = Trace().user("Go on.")
    for number in range(10):
        call(run, number)
    assert verdicts(run) == {}


def retrying(times, **fields):
    run = Trace().user("Go on.").usage(160_000)
    for _ in range(times):
        run.add(RetryEvent(reason="request timed out", **fields))
    return run


def test_a_large_prompt_retried_again_and_again_is_found_and_low_once_it_goes_through():
    assert verdicts(retrying(12)) == {"retry_storm": "high"}
    assert verdicts(retrying(12).reply("Here it is.")) == {"retry_storm": "low"}


def test_a_storm_and_the_errors_behind_it_are_one_incident():
    run = Trace().user("Go on.").usage(160_000)
    for _ in range(6):
        run.add(ErrorEvent(origin="provider", message="429 rate limit")).add(RetryEvent(reason="429"))
    (incident,) = diagnose(run).failures
    assert len(incident.findings) == 2


def test_a_few_retries_and_the_critics_redrafts_are_left_alone():
    assert verdicts(retrying(3).reply("Here it is.")) == verdicts(retrying(12, trigger="critic")) == {}


def chatting(turns, pause, **usage):
    run = Trace()
    for turn in range(turns):
        run.wait(pause).user(f"Question {turn}").usage(**usage).reply(f"Answer {turn}")
    return run


@pytest.mark.parametrize("model", [SONNET, "house-blend"])
def test_a_prompt_that_stays_large_for_days_is_found_with_or_without_a_price(model):
    assert verdicts(chatting(400, 600, input_tokens=170_000, model=model)) == {"endless_session": "high"}


def test_one_priced_call_neither_hides_an_endless_session_nor_passes_for_its_bill():
    run = chatting(400, 600, input_tokens=170_000, model="house-blend")
    (finding,) = findings(run.user("And now?").usage(170_000, model=SONNET).reply("That is all."))
    assert (finding.detector, finding.severity) == ("endless_session", "high")
    assert "for at least $0.51 in all" in finding.summary


def test_a_long_well_cached_coding_session_has_no_finding():
    run, prompt = Trace("claude-code"), 20_000
    for task in range(40):
        run.wait(200).user(f"Now fix the rounding in module {task} and run its tests.")
        for attempt in range(6):
            path, source = f"src/module{task}.py", f"def total{attempt}(rows):\n    return sum(rows)\n" * 150
            steps = [
                ("Read", {"file_path": path}, source),
                (
                    "Edit",
                    {"file_path": path, "old_string": f"a{attempt}", "new_string": f"b{attempt}"},
                    "Edited.",
                ),
                ("Bash", {"command": f"pytest tests/test_module{task}.py"}, f"{10 + attempt} passed in 0.4s"),
            ]
            for tool, args, result in steps:
                run.wait(8).usage(5, 300, cache_read=prompt, cache_write=1200, model="claude-opus-4-1")
                run.tool(tool, args, returns=result)
                prompt += 1200
        run.reply(f"The rounding in module {task} is fixed, and its tests pass.")
        if prompt > 160_000:
            run.compaction(f"Fixing the rounding in each module; {task} are done.", tokens_before=prompt)
            run.usage(5, 300, cache_read=0, cache_write=(prompt := 25_000), model="claude-opus-4-1")
    diagnosis = diagnose(run)
    assert diagnosis.cost_analysis.total_cost > 100
    assert diagnosis.findings == []


def test_the_cost_and_the_clutter_of_the_same_heartbeats_are_one_incident():
    diagnosis = diagnose(night(Trace().user("Good night").reply("Good night."), 20))
    assert {finding.detector for finding in diagnosis.findings} == {"idle_heartbeats", "heartbeat_clutter"}
    assert len(diagnosis.failures) == 1


@pytest.mark.parametrize(("inbox", "found"), [("No mail", True), ("Filed {} messages", False)])
def test_a_heartbeat_whose_checks_never_show_anything_new_is_idle(inbox, found):
    run = Trace()
    for beat in range(8):
        run.wait(1800).user("Poll.", trigger="heartbeat").usage(150_000, 5, model=SONNET)
        run.tool("sh", {"command": "mail --sort"}, returns=inbox.format(beat)).reply("HEARTBEAT_OK")
    assert ("idle_heartbeats" in verdicts(run)) == found


def growing(cached, pause=5):
    run = Trace().user("Refactor it.")
    for call in range(40):
        prompt = 60_000 + 500 * call
        run.wait(pause).usage(prompt - cached(prompt), cache_read=cached(prompt))
    return run


def test_a_cache_that_stops_growing_is_found():
    (finding,) = findings(growing(lambda prompt: 30_000))
    assert (finding.detector, finding.severity) == ("stuck_cache", "medium")
    assert "39 model calls each read the same 30,000 tokens" in finding.summary
    assert "1,540,500 tokens" in finding.summary


@pytest.mark.parametrize(
    "run",
    [
        growing(lambda prompt: prompt - 500),
        growing(lambda prompt: prompt // 8192 * 8192),
        growing(lambda prompt: 0),
        growing(lambda prompt: 30_000, pause=900),
    ],
)
def test_a_cache_that_keeps_up_or_has_expired_or_is_absent_is_not_stuck(run):
    assert verdicts(run) == {}
