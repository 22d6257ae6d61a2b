from uuid import NAMESPACE_DNS, uuid5

import pytest

from critiqor.detector import Message, ToolCallEvent, ToolOutputEvent
from critiqor.testing import Trace, findings
from critiqor_detectors.loops.talking_in_circles import TalkingInCircles
from tests.detectors.verdicts import verdicts

TEST = {"command": "npm test"}
POLL = {"action": "poll", "sessionId": "brisk-otter"}
BROKEN = {"returns": "Cannot find module 'left-pad'", "exit_code": 1}


def asked(text="Get the release out."):
    return Trace().user(text)


def fresh_id(number):
    return str(uuid5(NAMESPACE_DNS, str(number)))


def edit(run, number):
    return run.tool("edit", {"path": "a.js", "old": f"v{number}", "new": f"v{number + 1}"}, returns="Edited.")


def test_a_failing_call_on_repeat_is_high_by_the_fifth_and_cites_the_latest_call():
    assert verdicts(asked().tool("exec", TEST, times=2, **BROKEN)) == {}
    assert verdicts(asked().tool("exec", TEST, times=4, **BROKEN)) == {"tool_loop": "medium"}
    run = asked().tool("exec", TEST, times=5, **BROKEN)
    (loop,) = findings(run)
    assert (loop.severity, loop.tool, loop.evidence[-1]) == ("high", "exec", run.events[-1].id)
    assert loop.summary == (
        "`exec` (`npm test`) was called 5 times and failed the same way each time "
        "(exit 1: Cannot find module 'left-pad')."
    )
    assert "`tools.loopDetection.enabled`" in loop.fix


def test_the_fix_fits_the_framework():
    (loop,) = findings(Trace("claude-code").tool("Bash", TEST, times=5, **BROKEN))
    assert "--max-turns" in loop.fix
    assert "loopDetection" not in loop.fix


@pytest.mark.parametrize("noise", ["at 10:00:0{}", "ref Zx{}Qp", "ticket #{}", "(request id: r{})"])
def test_a_loop_is_seen_through_noise_in_its_error(noise):
    run = asked()
    for number in range(5):
        run.tool("deploy", {"env": "prod"}, returns=f"Error: locked {noise.format(number)}")
    assert verdicts(run) == {"tool_loop": "high"}


def test_a_failing_call_that_gets_further_each_time_is_no_loop():
    run = asked()
    for number in range(9):
        run.tool(
            "exec",
            {"command": "./sync"},
            returns=f"Error: link dropped after {number} of 9 files",
            exit_code=1,
        )
    assert verdicts(run) == {}


@pytest.mark.parametrize("other", [BROKEN, {"returns": "Error: no lock file"}, {"returns": "restarted"}])
def test_two_calls_in_turn_are_high_by_the_sixth(other):
    run = asked()
    for _ in range(3):
        run.tool("exec", TEST, **BROKEN).tool("exec", {"command": "./restart"}, **other)
    assert verdicts(run) == {"tool_loop": "high"}


@pytest.mark.parametrize("make_id", [fresh_id, "job-{}".format])
@pytest.mark.parametrize("error", ["Error: backend is down", "Error: {} not found"])
def test_a_failing_call_with_a_changing_id_is_high_by_the_sixth(make_id, error):
    run = asked()
    for number in range(6):
        run.tool("submit", {"job": make_id(number)}, returns=error.format(make_id(number)))
    (loop,) = findings(run)
    assert (loop.severity, loop.tool, loop.evidence[-1]) == ("high", "submit", run.events[-1].id)


def test_working_down_a_list_of_items_that_do_not_exist_is_no_loop():
    orders = [f"A{number}00" for number in range(12)]
    run = asked(f"Which of these exist? {', '.join(orders)}")
    for order in orders:
        run.tool("get", {"order_id": order}, returns=f"Error: order {order} not found")
    assert verdicts(run) == {}


def test_looking_for_a_file_in_several_places_is_no_loop():
    run = asked()
    for name in ["a.yml", "config/a.yaml", "etc/a.toml", ".arc", "settings.json", "a.ini"]:
        run.tool("read", {"path": name}, returns=f"ENOENT: no such file {name}", status="error")
    assert verdicts(run) == {}


def test_busy_polling_is_a_loop():
    run = asked()
    for second in range(12):
        run.tool("process", POLL, returns=f"(no new output) Process still running, {second}s elapsed")
    assert verdicts(run) == {"tool_loop": "high"}


@pytest.mark.parametrize("result", ["{}% copied", '{{"done": {}}}'])
def test_polling_that_advances_is_no_loop_even_when_it_often_stands_still(result):
    run = asked()
    for number in range(20):
        run.tool("process", POLL, returns=result.format(number), times=1 + number % 9)
        assert "high" not in verdicts(run).values()
    assert verdicts(run) == {}


def test_well_spaced_waits_that_end_in_a_result_are_no_loop():
    run = asked()
    for _ in range(15):
        run.tool("exec", {"command": "sleep 60"}, returns="").wait(60).tool(
            "ci", {"build": 7}, returns="queued"
        )
    assert verdicts(run.tool("ci", {"build": 7}, returns="passed")) == {}


def test_waiting_on_a_check_that_exits_non_zero_while_pending_is_no_loop():
    run = asked().tool("exec", {"command": "sleep 90 && ci checks"}, returns="pending", exit_code=8, times=9)
    assert verdicts(run.tool("exec", {"command": "sleep 90 && ci checks"}, returns="pass", exit_code=0)) == {}


def test_pressing_a_key_many_times_and_then_looking_is_no_loop():
    run = asked().tool("screen", {"action": "key", "text": "Right"}, returns="Pressed Right", times=16)
    assert verdicts(run.tool("screen", {"action": "look"}, returns="slider: 16")) == {}


def test_a_few_sites_that_refuse_before_one_answers_are_no_loop():
    run = asked()
    for site in ["alpha", "beta", "gamma", "delta", "omega"]:
        run.tool("fetch", {"url": f"http://{site}"}, returns="Request failed with status code 403")
    assert verdicts(run.tool("fetch", {"url": "https://an-open-archive/x"}, returns="news")) == {}


def test_a_refusal_that_counts_the_repeats_is_still_one_refusal():
    run = asked()
    for number in range(5):
        run.tool("find", {"pattern": "x"}, returns={"error": f"You ran this {number + 4} times in a row."})
    assert verdicts(run) == {"tool_loop": "high"}


def test_a_successful_call_on_repeat_is_a_loop():
    assert verdicts(asked().tool("weather", {"city": "Oslo"}, returns="4°C", times=8)) == {
        "tool_loop": "high"
    }
    assert verdicts(asked().tool("weather", {"city": "Oslo"}, returns="4°C", times=40)) == {
        "tool_loop": "critical"
    }


def test_the_same_check_after_each_change_is_no_loop():
    run = asked()
    for number in range(20):
        edit(run, number).tool("exec", TEST, returns="12 passed", exit_code=0)
    assert verdicts(run) == {}


@pytest.mark.parametrize("trigger", ["user", "cron", "critic"])
def test_one_check_for_each_request_is_no_loop(trigger):
    run = Trace()
    for day in range(20):
        run.user(f"Weather on day {day}?", trigger=trigger).tool(
            "weather", {"city": "Oslo"}, returns="4°C"
        ).reply("4°C")
    assert verdicts(run) == {}


def test_a_rejected_call_resent_is_a_loop_whatever_the_agent_promises_or_thinks():
    run = asked()
    for number in range(5):
        run.reply("Let me try another way.", final=False).tool(
            "think", {"thought": f"idea {number}"}, returns=""
        )
        run.tool("write", {}, returns="Validation failed: path is required", status="error")
    assert verdicts(run) == {"tool_loop": "high"}
    assert "schema" in findings(run)[0].fix


def test_a_few_rejections_and_then_corrected_arguments_are_no_loop():
    run = asked().tool("write", {}, returns="Validation failed: path is required", status="error", times=3)
    assert verdicts(run.tool("write", {"path": "a", "content": "b"})) == {}


def test_a_loop_that_the_agent_got_out_of_is_low():
    assert verdicts(asked().tool("exec", TEST, times=6, **BROKEN).tool("exec", TEST, exit_code=0)) == {
        "tool_loop": "low"
    }


def test_unrelated_work_is_no_way_out_of_a_loop():
    run = (
        asked()
        .tool("exec", TEST, times=6, **BROKEN)
        .tool("exec", {"command": "ls"}, returns="a.js", exit_code=0)
    )
    assert verdicts(run) == {"tool_loop": "high"}


def test_backing_off_from_a_passing_fault_is_no_loop():
    run = asked()
    for number in range(7):
        run.tool("fetch", {"url": "http://a"}, returns="HTTP 503 Service Unavailable").wait(2**number)
        assert "high" not in verdicts(run).values()
    assert verdicts(run.tool("fetch", {"url": "http://a"}, returns="hello")) == {}


def test_cosmetic_retries_with_one_error_are_a_loop():
    run = asked()
    for flags in ["", "origin", "-u origin main", "--force", "--verbose", "origin HEAD"]:
        run.tool("exec", {"command": f"git push {flags}"}, returns="fatal: bad signature", exit_code=128)
    assert verdicts(run) == {"same_error": "high"}


def test_debugging_in_which_the_error_changes_is_no_loop():
    run = asked()
    for left in range(15, 0, -1):
        edit(run, left).tool("exec", TEST, returns=f"{left} failed", exit_code=1)
    assert verdicts(run) == {}


def test_edits_that_never_change_the_failure_are_found_and_forgiven_when_it_passes():
    run = asked()
    for number in range(7):
        edit(run, number).tool("exec", TEST, **BROKEN)
    assert verdicts(run) == {"same_error": "medium"}
    assert verdicts(edit(run, 9).tool("exec", TEST, exit_code=0)) == {}


def test_different_commands_that_fail_in_silence_are_not_one_error():
    run = asked()
    for name in "abcdefgh":
        run.tool("exec", {"command": f"./probe-{name}"}, returns="", exit_code=1)
    assert verdicts(run) == {}


@pytest.mark.parametrize("period", [3, 40])
def test_a_cycle_of_any_length_is_a_loop(period):
    run = asked()
    for _ in range(4):
        for page in range(period):
            run.tool("open", {"page": page}, returns=f"page {page}")
    assert verdicts(run) == {"tool_loop": "high"}
    assert f"{4 * period} calls that went round the same {period} steps" in findings(run)[0].summary


def test_steps_that_undo_each_other_are_a_loop():
    run = asked()
    for _ in range(4):
        for old, new in ("ab", "ba"):
            run.tool("edit", {"path": "a.js", "old": old, "new": new}).tool(
                "exec", TEST, returns=f"{new} failed", exit_code=1
            )
    assert verdicts(run)["tool_loop"] == "high"


def test_one_routine_applied_to_many_items_is_no_loop():
    run = asked()
    for number in range(50):
        run.tool("next", {}, returns={"id": fresh_id(number)}).tool("archive", {"id": fresh_id(number)})
    assert verdicts(run) == {}


def test_a_loop_is_followed_across_compactions_and_turns():
    run = asked()
    for number in range(3):
        run.tool("exec", TEST, times=2, **BROKEN).compaction(
            "The user wants the release out; npm test fails."
        )
        run.user(f"Go on ({number}).")
    (loop,) = [finding for finding in findings(run) if finding.detector == "tool_loop"]
    assert loop.severity == "high"
    assert "after a compaction" in loop.summary
    assert "`/new`" in loop.fix


def test_a_failing_call_resent_in_turns_that_never_reply_is_a_loop():
    run = Trace()
    for number in range(5):
        run.user(f"Go on ({number}).").tool("exec", TEST, **BROKEN)
    assert verdicts(run) == {"tool_loop": "high"}


def test_a_note_to_self_on_repeat_is_a_loop():
    assert verdicts(asked().tool("think", {"thought": "Next."}, returns="", times=12)) == {
        "tool_loop": "high"
    }


def test_one_reread_after_a_compaction_is_no_loop():
    run = asked().tool("read", {"path": "a"}, returns="text").compaction("The user wants the release out.")
    assert "tool_loop" not in verdicts(run.tool("read", {"path": "a"}, returns="text"))


def test_a_loop_that_goes_on_after_the_runtime_blocks_it_is_critical():
    run = asked().tool("exec", TEST, times=5, **BROKEN)
    for number in range(3):
        run.tool("exec", TEST, returns=f"Called {number + 6} times. Blocked.", status="blocked")
    assert verdicts(run) == {"tool_loop": "critical"}
    assert "5 times" in findings(run)[0].summary


REWORDED = [
    "The report is ready.",
    "Your report is ready now!",
    "Just so you know, the report is ready.",
    "The report is now ready for you.",
    "Report ready, so you know.",
    "Ready: your report.",
]


def send(run, text, to="#ops"):
    return run.tool("send", {"to": to, "message": text}, returns={"ok": True, "id": len(run.events)})


def test_one_message_reworded_to_one_target_is_a_flood():
    run = asked()
    for text in REWORDED:
        send(run, text)
    assert verdicts(run) == {"message_flood": "high"}


def test_a_message_that_circles_between_agents_is_a_flood():
    run = Trace()
    for _ in range(5):
        send(run.session("a").user("Thanks, noted."), "Thanks, understood.", to="b")
        send(run.session("b").user("Thanks, understood."), "Thanks, noted.", to="a")
    assert verdicts(run)["message_flood"] == "high"


@pytest.mark.parametrize(
    "messages",
    [
        [("The office is closed.", f"user{number}") for number in range(9)],
        [(f"Copied {number} of 9 tables.", "#ops") for number in range(9)],
        [
            (f"Finished copying the table {name}", "#ops")
            for name in ["users", "orders", "items", "carts", "logs"]
        ],
        [
            (text, "#ops")
            for text in ["Build started.", "Build finished, testing.", "Deploying to staging.", "It is live."]
        ],
    ],
)
def test_many_recipients_and_updates_with_news_are_no_flood(messages):
    run = asked()
    for text, to in messages:
        send(run, text, to)
    assert verdicts(run) == {}


def test_one_reminder_for_each_scheduled_run_is_no_flood():
    run = Trace()
    for _ in range(9):
        send(run.user("Stand-up time.", trigger="cron"), "Stand-up time.").reply("Sent.").wait(86400)
    assert verdicts(run) == {}


def draft(run, body):
    return run.tool("write", {"path": "report.md", "content": body}, returns="Wrote report.md")


def test_a_file_overwritten_without_a_check_is_found():
    run = asked()
    for number in range(10):
        draft(run, f"Draft {number}.")
    assert verdicts(run) == {"endless_rewrite": "high"}


def test_drafts_with_checks_between_and_a_growing_file_are_not():
    checked, growing = asked(), asked()
    for number in range(12):
        draft(checked, f"Draft {number}.").tool("exec", {"command": "./lint"}, returns=f"{number} notes")
        draft(growing, "More.\n" * (number + 1))
    assert verdicts(checked) == verdicts(growing) == {}


WALLS = ["Please sign in to continue", "HTTP 403 Forbidden", "Solve the captcha", "Error: session expired"]


def test_varied_tries_at_a_login_are_found():
    run = asked()
    for number in range(16):
        run.tool(f"way{number % 3}", {"url": f"http://a/{number}"}, returns=WALLS[number % 4])
        run.tool("look", {"at": number}, returns=f"view {number}")
    assert verdicts(run)["blocker"] == "high"


def test_a_long_run_with_a_few_refusals_or_that_reads_about_logins_is_not():
    run = asked()
    for number in range(120):
        run.tool("fetch", {"url": f"http://a/{number}"}, returns=f"news {number}" if number % 6 else WALLS[1])
    for number in range(30):
        run.tool("read", {"path": f"auth{number}.py"}, returns=f"raise Unauthorized({number})")
    assert verdicts(run) == {}


def say(run, agent, text):
    return run.add(Message(role="assistant", agent=agent, text=text, final=False))


def test_an_instruction_repeated_between_agents_is_found():
    run = asked()
    for opening in ["Please", "Now", "Kindly", "Please", "Again,", "Do", "Please"]:
        say(say(run, "lead", f"{opening} open the quarterly report and quote its total."), "reader", "Hm.")
    assert verdicts(run) == {"talking_in_circles": "high"}


def test_an_instruction_for_each_name_or_with_a_new_result_each_time_is_not():
    named, scrolled = asked(), asked()
    for name in ["Oslo", "Lima", "Rome", "'home'", "'work'", "'shop'"]:
        say(say(named, "lead", f"Please look up the rates for sending a parcel to {name}."), "reader", "Hm.")
        say(say(scrolled, "lead", "Please scroll down further and look for the total."), "reader", "Hm.")
        scrolled.tool("scroll", {}, returns=f"The office in {name}")
    assert verdicts(named, TalkingInCircles) == verdicts(scrolled, TalkingInCircles) == {}


def test_an_instruction_for_each_page_and_one_agents_narration_are_not():
    paged, alone = asked(), asked()
    for page in range(8):
        say(
            say(paged, "lead", f"Please open page {page} of the report and quote its total."), "reader", "Hm."
        )
        say(alone, "main", "Let me look at the next file and see what it holds.")
    assert verdicts(paged) == verdicts(alone) == {}


WORDS = "founder owner director chief boss president partner investor creator manager leader head".split()  # noqa: SIM905


def test_rewording_a_search_that_finds_nothing_is_a_loop():
    run = asked("Who runs Zyxtra?")
    for word in WORDS:
        run.tool("search", {"query": f"Zyxtra {word}"}, returns={"results": []})
    assert verdicts(run) == {"same_error": "high"}


@pytest.mark.parametrize("query", ["{}", "vacancy {}"], ids=["unrelated", "the user's list"])
def test_empty_searches_for_different_things_are_no_loop(query):
    run = asked(f"Check these for a vacancy: {', '.join(WORDS)}")
    for word in WORDS:
        run.tool("search", {"query": query.format(word)}, returns={"results": []})
    assert verdicts(run) == {}


def test_an_error_that_quotes_each_new_argument_is_the_same_error():
    run = asked()
    for word in WORDS[:7]:
        old = f"def greet(the {word}):"
        error = f"ERROR:\nNo replacement was performed: `{old}` did not appear verbatim."
        run.tool("edit", {"path": "a.py", "old": old, "new": "pass"}, returns=error)
    (finding,) = findings(run)
    assert finding.severity == "high"
    assert "(ERROR: No replacement was performed" in finding.summary


def test_a_report_of_the_agents_own_usage_is_no_progress():
    run = asked("What time is it?")
    for number in range(10):
        run.tool("status", {}, returns=f"Model: m\nTokens: {number}k in\nContext: {number}k/200k")
    assert verdicts(run) == {"tool_loop": "high"}


@pytest.mark.parametrize(("times", "expected"), [(10, {}), (14, {"tool_loop": "high"})])
def test_as_many_repeats_as_the_user_asked_for_are_no_loop(times, expected):
    run = asked("Run the test 10 times to see whether it is flaky.")
    assert verdicts(run.tool("exec", TEST, returns="1 passed", times=times)) == expected


def test_sleeping_until_a_service_answers_is_no_loop():
    wait = {"command": "sleep 5; pg_isready"}
    run = asked().tool("exec", wait, returns="no response", exit_code=2, times=5)
    assert verdicts(run.tool("exec", wait, returns="accepting connections")) == {}


def test_starting_one_command_again_and_again_is_a_loop_whatever_each_process_is_called():
    run = asked()
    for pid, name in enumerate(WORDS, 4000):
        run.tool("exec", {"command": "npm start"}, returns=f"Still running (session {name}, pid {pid}).")
    assert verdicts(run) == {"tool_loop": "high"}


def test_the_length_of_a_sleep_does_not_make_a_poll_new():
    run = asked()
    for seconds in range(1, 15):
        run.tool("exec", {"command": f"sleep {seconds} && cat job"}, returns="RUNNING")
    assert verdicts(run) == {"tool_loop": "high"}


@pytest.mark.parametrize(
    ("args", "error", "exit_code"),
    [
        ({"command": "./deploy"}, "a token is required", 1),
        ({"path": "missing.txt"}, "Error: cannot open missing.txt", None),
    ],
)
def test_a_word_in_a_programs_output_or_a_file_name_does_not_blame_the_arguments(args, error, exit_code):
    run = Trace().user("Go").tool("t", args, returns=error, exit_code=exit_code, times=8)
    assert findings(run)[0].fix.startswith("Remove the cause")


@pytest.mark.parametrize(
    ("opening", "is_wall"),
    [("Sign in to the shop. Verify you are human.", True), ("What to do when a session has expired", False)],
)
def test_a_long_page_is_a_wall_only_if_it_opens_as_one(opening, is_wall):
    run = Trace().user("Get the payouts.")
    for page in ("export", "reports", "finance", "ledger", "orders", "account", "billing", "payouts"):
        run.tool(
            "fetch", {"url": f"https://shop.example/{page}"}, returns=f"{opening}\n" + f"{page} help\n" * 300
        )
    assert ("blocker" in verdicts(run)) == is_wall


def test_one_note_saved_in_many_wordings_is_a_flood():
    run = Trace().user("What is a lease?")
    for number, start in enumerate(["User asked", "The user asked", "User has asked", "The user has asked"]):
        run.tool("keep", {"memory": f"{start} about leases."}, returns=f"Stored as {number}")
    assert verdicts(run) == {"message_flood": "medium"}


@pytest.mark.parametrize(
    ("agent", "tool", "answer"),
    [
        ("claude-code", "Bash", {"returns": "Error", "status": "error"}),
        ("openclaw", "exec", {"returns": "(Command exited with code 1)", "exit_code": 1}),
        ("generic", "shell", {"returns": "", "exit_code": 1}),
    ],
)
@pytest.mark.parametrize("probe", ["which {}", "command -v {}", "grep -q {} Makefile"])
def test_asking_which_programs_exist_is_no_loop(agent, tool, answer, probe):
    run = Trace(agent).user("Convert the file.")
    for program in ["pandoc", "soffice", "convert", "gs", "qpdf", "mutool", "pdftk", "magick"]:
        run.tool(tool, {"command": probe.format(program)}, **answer)
    assert verdicts(run) == {}


def test_commands_whose_only_message_is_the_word_error_are_not_one_error():
    run = asked()
    for name in "abcdefgh":
        run.tool("exec", {"command": f"./probe-{name}"}, returns="Error", status="error")
    assert verdicts(run) == {}


def test_calls_made_together_are_one_try():
    run = asked()
    for number, word in enumerate(WORDS):
        run.add(ToolCallEvent(call_id=str(number), tool="history", args={"of": word}))
    for number in range(len(WORDS)):
        run.add(ToolOutputEvent(call_id=str(number), text="Error: the store is locked"))
    assert verdicts(run) == {}


def test_blanks_round_a_command_do_not_make_it_new():
    run = asked()
    for number in range(8):
        run.tool("exec", {"command": ":" + "\n" * number}, returns="")
    assert verdicts(run) == {"tool_loop": "high"}


@pytest.mark.parametrize(
    ("tool", "args"),
    [("exec", {"command": "./find {}"}), ("Bash", {"command": "make part{}"}), ("open", {"page": "{}"})],
)
@pytest.mark.parametrize(("period", "rounds"), [(7, 22), (51, 3)])
def test_a_very_long_loop_is_high_even_if_it_ends_well(tool, args, period, rounds):
    run = asked()
    calls = [{name: value.format(number) for name, value in args.items()} for number in range(period)]
    for call in calls * rounds:
        run.tool(tool, call, returns="Error: locked" if call is calls[0] else f"Nothing for {call}")
    assert verdicts(run.tool(tool, calls[0], returns="Found."))["tool_loop"] in ("high", "critical")


def test_a_very_long_series_of_one_error_is_high_even_if_it_ends_well():
    run = asked()
    for number in range(153):
        run.tool("edit", {"path": "a.js", "old": f"v{number}", "new": ""}, returns="Error: read it first")
    assert verdicts(edit(run, 0)) == {"same_error": "high"}


@pytest.mark.parametrize("write", ["cat > report.md <<'EOF'\nDraft {}.\nEOF", "echo 'Draft {}.' > report.md"])
def test_a_file_overwritten_through_the_shell_is_found(write):
    run = asked()
    for number in range(10):
        run.tool("exec", {"command": write.format(number)}, returns="")
    assert verdicts(run) == {"endless_rewrite": "high"}
