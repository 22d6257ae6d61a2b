import base64
import random

import pytest

from critiqor.detector import ErrorEvent
from critiqor.testing import Trace, diagnose, findings
from tests.detectors.verdicts import verdicts

NOISE = random.Random(1).randbytes(24_000)
TOO_LONG = ErrorEvent(origin="provider", message="prompt is too long: 214000 tokens > 200000 maximum")


def prose(size, subject="row"):
    return "".join(f"{subject} {number} of the table\n" for number in range(size // 15))[:size]


def test_a_huge_result_is_found_and_charged_for_every_call_that_carries_it():
    run = Trace().user("Turn on dark mode.").usage(10_000).tool("schema", returns=prose(360_000))
    (finding,) = findings(run.usage(100_000).usage(100_100).usage(100_200))
    assert (finding.detector, finding.severity, finding.impact.tokens) == ("huge_result", "medium", 270_000)


def test_a_huge_result_is_found_without_token_counts_and_leads_the_overflow_that_it_causes():
    run = Trace().user("Turn on dark mode.").tool("schema", returns=prose(400_000))
    assert verdicts(run) == {"huge_result": "medium"}
    (incident,) = diagnose(run.add(TOO_LONG)).failures
    assert (incident.id.split("-")[0], incident.severity) == ("huge_result", "high")


def test_a_large_document_that_the_user_asked_about_is_left_alone():
    run = Trace().user("Summarise contract.txt").usage(9000)
    run.tool("open", {"path": "/files/contract.txt"}, returns=prose(240_000))
    assert verdicts(run.usage(70_000).usage(70_100).usage(70_200).reply("It is a lease.")) == {}


def test_a_result_that_the_runtime_cut_before_the_model_saw_it_is_left_alone():
    assert verdicts(Trace().usage(9000).tool("schema", returns=prose(400_000)).usage(13_000)) == {}


def reading(pages, *, counted=True):
    run = Trace().user("Compare the vendors.")
    for page in range(pages):
        run.tool("fetch", {"url": f"https://example.org/{page}"}, returns=prose(60_000, f"v{page}"))
        if counted:
            run.usage(5000 + 15_000 * (page + 1), context_window=200_000)
    return run


@pytest.mark.parametrize("counted", [True, False])
def test_bulky_results_that_fill_the_window_within_a_turn_are_found(counted):
    run = reading(13, counted=counted)
    assert verdicts(run) == {"context_overflow": "medium"}
    assert verdicts(run.add(TOO_LONG)) == {"context_overflow": "high"}
    assert verdicts(run.compaction().reply("The second is cheapest.")) == {"context_overflow": "low"}


def test_steady_growth_below_the_window_and_a_routine_overflow_are_left_alone():
    assert verdicts(reading(5)) == {}
    assert verdicts(Trace().user("And then?").add(TOO_LONG).compaction().reply("Then it rained.")) == {}


@pytest.mark.parametrize(
    "text",
    [NOISE.decode(errors="replace"), NOISE.decode("latin-1"), base64.encodebytes(NOISE).decode()],
    ids=["replacement marks", "control characters", "base64"],
)
def test_binary_data_in_a_result_or_a_message_is_found(text):
    assert verdicts(Trace().tool("open", returns=text)) == {"binary_text": "medium"}
    assert verdicts(Trace().user(text).reply("What is this?")) == {"binary_text": "medium"}


@pytest.mark.parametrize(
    "text",
    [
        "今天天气很好，我们去公园散步。" * 2000,
        "\x1b[32m✓\x1b[0m ok\r\n" * 2000,
        NOISE.hex(),
        "Source/Views/MainWindow\n" * 1000,
        base64.b64encode(NOISE[:900]).decode(),
    ],
    ids=["Chinese", "colours", "hex", "paths", "a key"],
)
def test_text_that_only_looks_odd_is_left_alone(text):
    assert verdicts(Trace().tool("open", returns=text)) == {}


ASK = "Please book the usual table for Friday evening."


def test_a_message_recorded_several_times_is_found():
    assert verdicts(Trace().user(ASK).user(ASK).user(ASK).reply("Which time?")) == {
        "duplicate_message": "low"
    }


def test_a_user_who_repeats_themselves_and_a_scheduled_prompt_are_left_alone():
    run = Trace().user("continue").user("continue").user("continue")
    for week in range(4):
        run.wait(600_000).user(ASK).reply(f"For how many, in week {week}?")
    for _ in range(4):
        run.user("Summarise the overnight alerts.", trigger="cron")
    assert verdicts(run) == {}


def rereading(between):
    run = Trace().user("Fix the parser.")
    for number in range(4):
        between(run.tool("open", {"path": "parser.py"}, returns=prose(30_000)), number)
    return run


def test_an_unchanged_file_read_again_and_again_is_found():
    run = rereading(lambda run, n: run.tool("probe", {"case": n}, returns=f"case {n}"))
    assert verdicts(run)["repeated_read"] == "medium"


@pytest.mark.parametrize(
    "between",
    [
        lambda run, n: run.tool("change", {"path": "parser.py", "new_string": f"x = {n}"}),
        lambda run, n: run.wait(3600).reply("So far so good.").compaction(),
    ],
    ids=["edit", "compaction"],
)
def test_a_read_after_an_edit_or_a_compaction_is_left_alone(between):
    assert "repeated_read" not in verdicts(rereading(between))


def polled(run, times):
    for _ in range(times):
        run.wait(1800).user("Read HEARTBEAT.md if it exists.", trigger=None).reply("HEARTBEAT_OK")
    return run


def test_dozens_of_heartbeats_in_the_users_conversation_are_found():
    assert verdicts(polled(Trace().user("Hello").reply("Hello."), 36)) == {"heartbeat_clutter": "medium"}


def test_a_few_heartbeats_or_ones_in_their_own_session_are_left_alone():
    assert verdicts(polled(polled(Trace().user("Hello").reply("Hello."), 5).session("beats"), 50)) == {}


def test_compactions_that_free_little_are_found_from_the_calls_around_them():
    run = Trace().user("Go on.").usage(90_000)
    for _ in range(3):
        run.wait(900).compaction().usage(88_000)
    assert verdicts(run) == {"compaction_thrash": "medium"}


def test_compactions_of_a_tiny_context_minutes_apart_are_found():
    run = Trace().user("Go on.").usage(4000, context_window=200_000)
    for _ in range(6):
        run.wait(120).compaction(tokens_before=4000, tokens_after=2500).reply("Still here.")
    assert verdicts(run) == {"compaction_thrash": "high"}


def test_occasional_compactions_with_a_real_drop_are_left_alone():
    run = Trace().user("Go on.")
    for _ in range(10):
        run.wait(3000).usage(95_000, cache_read=60_000).compaction().usage(25_000)
    assert verdicts(run) == {}


def test_compactions_that_a_loop_brings_on_join_its_incident():
    run = Trace().user("Wait for the build.")
    for _ in range(4):
        run.tool("status", returns=prose(8000), times=12).compaction(
            tokens_before=90_000, tokens_after=80_000
        )
    diagnosis = diagnose(run)
    assert "compaction_thrash" in {finding.detector for finding in diagnosis.findings}
    assert [incident.mode for incident in diagnosis.failures] == ["infinite_tool_loop"]


def test_base64_is_found_in_a_result_that_was_shortened_in_the_middle():
    half = "iVBORw0KGgoAAAANSUhEUg" * 400
    run = Trace().tool("plot", returns=f"{half}\n[… 60,000 characters left out …]\n{half}")
    assert "binary_text" in verdicts(run)


def test_a_huge_result_that_no_model_call_carries_is_left_alone():
    run = (
        Trace().user("Hand it in.").usage(9000).tool("exec", {"command": "git diff"}, returns=prose(400_000))
    )
    assert verdicts(run.reply("Here is the diff.")) == {}


def test_a_huge_result_with_room_to_spare_is_low_until_it_has_cost_much():
    run = Trace().user("Turn on dark mode.").usage(9000).tool("schema", returns=prose(180_000)).usage(54_000)
    assert verdicts(run) == {"huge_result": "low"}
    for call in range(12):
        run.usage(54_100 + call)
    assert verdicts(run) == {"huge_result": "medium"}
