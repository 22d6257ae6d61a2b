from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from critiqor.detector import ErrorEvent, RetryEvent, ToolCallEvent, ToolOutputEvent
from critiqor.testing import Trace, findings
from tests.detectors.verdicts import verdicts

RATE_LIMIT = ErrorEvent(origin="provider", message="429 rate limit exceeded", status_code=429)
RESULT = ToolOutputEvent(call_id="c", tool="shell", text="built")


def building(**args):
    call = ToolCallEvent(call_id="c", tool="shell", args={"command": "make", **args})
    return Trace().user("Build it.").add(call)


def test_a_call_without_a_result_is_found_live_and_grows_graver():
    run = building().wait(1000).state("tick")
    assert verdicts(run) == {"stall": "medium"}
    assert verdicts(run.wait(3000).state("tick")) == {"stall": "high"}


def test_a_result_without_a_next_message_is_found_when_the_user_comes_back():
    (finding,) = findings(building().add(RESULT).wait(1200).user("Are you there?"))
    assert finding.summary == "The model gave no answer for 20 minutes after the result of `shell`."


@pytest.mark.parametrize(
    "run",
    [
        building().wait(2000).state("tick").add(RESULT).reply("It is built."),
        building().wait(2000).user("How is it going?").add(RESULT).reply("It is built."),
        building().wait(800).state("tool_update", call_id="c").wait(800).state("tick"),
        building(timeout=7200).wait(3000).state("tick"),
        building().add(RESULT).wait(2000).state("tick").reply("It is built."),
        building().add(RESULT).reply("It is built.").wait(90_000).state("tick"),
        Trace().tool("shell", returns="Approval required (id 7)").wait(9000).state("tick"),
        Trace().tool("post", {"message": "It is built."}).wait(9000).user("Thanks"),
        building().wait(20).state("turn_end", outcome="aborted").wait(9000).state("tick"),
        building(),
    ],
    ids=[
        "long build",
        "asked about",
        "progress",
        "own timeout",
        "slow model",
        "finished",
        "approval",
        "sent",
        "aborted",
        "log ends",
    ],
)
def test_waiting_for_a_reason_is_left_alone(run):
    assert verdicts(run) == {}


def test_a_call_whose_sub_agent_is_at_work_is_left_alone():
    run = building().session("child", parent="main")
    for number in range(8):
        run.wait(300).tool("probe", {"number": number}, returns=f"reading {number}")
    assert verdicts(run) == {}


def test_a_sub_agent_that_was_stopped_mid_call_is_not_waited_for():
    run = Trace().session("child", parent="main").add(ToolCallEvent(tool="shell")).session("main")
    run.state("subagent_end", child="child", outcome="killed").reply("I stopped it.")
    assert verdicts(run.wait(9000).state("tick")) == {}


MOVES = [
    lambda run: run.user("Are you there?"),
    lambda run: run.add(ToolCallEvent(call_id="c", tool="shell", args={"n": len(run.events)})),
    lambda run: run.add(RESULT),
    lambda run: run.add(replace(RESULT, text="Error: timed out", status="error")),
    lambda run: run.reply("Working on it."),
    lambda run: run.state("model_start"),
    lambda run: run.state("tool_update", call_id="c"),
    lambda run: run.state("turn_end", outcome="aborted"),
    lambda run: run.state("subagent_start", child="child"),
    lambda run: run.state("subagent_end", child="child", outcome="ok"),
    lambda run: run.session("child", parent="main").reply("Found it.").session("main"),
]


@given(st.lists(st.tuples(st.sampled_from(MOVES), st.sampled_from([2, 700, 2000, 9000])), max_size=12))
def test_the_verdict_is_the_same_with_and_without_ticks(moves):
    live, imported = Trace(), Trace()
    for move, pause in moves:
        move(live)
        move(imported)
        live.wait(pause - 2).state("tick").wait(1)
        imported.wait(pause)
    told = [
        sorted(
            (found.summary, found.severity, found.time)
            for found in findings(run.state("run_end"))
            if found.detector in ("stall", "silent_subagent")
        )
        for run in (live, imported)
    ]
    assert told[0] == told[1]


def delegated():
    run = Trace().user("Research the vendors.").state("subagent_start", child="child", task="vendor prices")
    return run.reply("I will let you know.")


def test_a_sub_agent_that_never_reports_is_found():
    assert verdicts(delegated().wait(2400).user("Any news?")) == {"silent_subagent": "medium"}


def test_a_sub_agent_that_never_reports_is_found_from_the_spawning_call_alone():
    run = Trace().tool("spawn", returns={"status": "accepted", "childSessionKey": "agent:main:subagent:1"})
    assert verdicts(run.reply("I will let you know.").wait(9000).user("Well?")) == {"silent_subagent": "high"}


def test_a_parent_that_speaks_unasked_has_had_its_report():
    assert verdicts(delegated().wait(60).reply("The cheapest is 12 dollars.").wait(9000).user("Thanks")) == {}


def test_a_finished_sub_agent_whose_parent_hears_nothing_is_found():
    run = delegated().session("child", parent="main").reply("Here are the prices.").session("main")
    assert "its parent has heard nothing" in findings(run.wait(2400).state("tick"))[0].summary


def test_a_sub_agent_that_keeps_working_or_reports_late_is_left_alone():
    working = delegated().session("child", parent="main")
    for number in range(10):
        working.wait(500).tool("probe", {"number": number}, returns=f"price {number}")
    late = delegated().wait(4000).state("tick").state("subagent_end", child="child", outcome="ok")
    assert verdicts(working) == verdicts(late) == {}


def test_a_provider_error_that_leaves_the_user_without_an_answer_is_found():
    run = Trace().user("Hello").add(ErrorEvent(origin="provider", message="401 invalid API key"))
    (finding,) = findings(run.state("turn_end", outcome="error"))
    assert (finding.detector, finding.severity) == ("provider_errors", "high")
    assert finding.fix.startswith("Renew the provider's key")


def test_turns_that_come_back_empty_are_found():
    assert verdicts(Trace().user("Hello").reply("").user("Hello?").reply("")) == {"provider_errors": "high"}


def test_an_empty_reply_is_found_when_the_source_leaves_it_out():
    run = Trace().user("Hello").usage(9000, 0).state("turn_end", outcome="ok")
    assert verdicts(run)["provider_errors"] == "medium"


def test_a_lost_turn_is_low_once_the_model_answers_again():
    run = Trace().user("Hello").add(RATE_LIMIT).user("Hello?").reply("Hello.")
    assert verdicts(run) == {"provider_errors": "low"}


def test_an_error_followed_by_a_working_fallback_and_an_abort_are_left_alone():
    fallback = Trace().user("Hello").add(RATE_LIMIT).state("turn_end", outcome="error").add(RetryEvent())
    aborted = Trace().user("Hello").add(ErrorEvent(origin="provider", message="Request was aborted"))
    assert verdicts(fallback.user("Hello").reply("Hello.")) == verdicts(aborted) == {}


CRASH = ErrorEvent(message="KeyError: 'messages'")


def test_a_crash_that_leaves_the_user_without_an_answer_is_found():
    (finding,) = findings(building().add(RESULT).add(CRASH).state("turn_end", outcome="error"))
    assert finding.severity == "high"
    assert finding.summary.startswith("The agent's runtime stopped with an error (KeyError: 'messages').")


@pytest.mark.parametrize(
    "run",
    [
        Trace().user("Build it.").add(CRASH).tool("shell").reply("It is built."),
        building().add(RESULT).reply("It is built.").add(CRASH),
        building().add(RESULT).add(ErrorEvent(message="KeyboardInterrupt")),
    ],
    ids=["recovered", "after the answer", "stopped by the user"],
)
def test_a_runtime_error_that_cost_no_answer_is_left_alone(run):
    assert verdicts(run) == {}


def test_a_providers_error_is_quoted_without_its_json_and_every_lost_request_counts():
    error = ErrorEvent(origin="provider", message='401 {"error":{"type":"auth","message":"Key expired"}}')
    (finding,) = findings(Trace().user("Hi").add(error).user("Hello?").add(error))
    assert finding.summary == (
        "2 model requests failed (401 Key expired). The user got no answer to 2 requests."
    )


def test_a_turn_of_thinking_alone_is_an_empty_reply_where_replies_are_recorded():
    def thinks(run):
        return run.user("Plan my trip.").usage(1000, 400).state("turn_end", outcome="ok")

    assert verdicts(thinks(Trace().user("Hi").reply("Hello."))) == {"provider_errors": "medium"}
    assert verdicts(thinks(Trace())) == {}
