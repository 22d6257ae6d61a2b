"""Output that repeats itself, reading that leads nowhere, and one input handled many times."""

import pytest

from critiqor.detector import Message
from critiqor.testing import Trace, diagnose, findings
from critiqor_detectors.loops.degenerate_output import DegenerateOutput
from critiqor_detectors.loops.rejected_reply import RejectedReply
from critiqor_detectors.loops.replayed_input import ReplayedInput
from critiqor_detectors.loops.treadmill import Treadmill
from tests.detectors.verdicts import verdicts

AGENTS = ["openclaw", "claude-code", "generic"]
REFRAINS = ["ledger ", "I will check the file again.\n", "| --- ", "的", "\n"]


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("refrain", REFRAINS)
def test_a_reply_that_ends_in_repetition_is_high_and_its_tokens_are_wasted(agent, refrain):
    run = Trace(agent).user("Sum it up.").usage(500, 8000).reply("Two are open. " + refrain * 6000)
    (finding,) = findings(run, DegenerateOutput)
    assert (finding.severity, finding.impact.tokens) == ("high", 8500)
    assert "wasted about 7,9" in finding.summary


def test_a_reply_that_finds_its_way_out_of_the_repetition_is_medium():
    reply = "Two are open. " + "and so on " * 500 + "".join(f"Number {n} is merged. " for n in range(20))
    assert verdicts(Trace().user("Sum it up.").reply(reply), DegenerateOutput) == {
        "DegenerateOutput": "medium"
    }


@pytest.mark.parametrize(
    ("tool", "args", "result"),
    [
        ("Bash", {"command": ":" + "\n \t\n" * 900}, ""),
        ("shell", {"command": ["bash", "-lc", "grep " + "-e a " * 900]}, "Error: too many arguments"),
        ("search", {"query": "invoice " * 900}, "Error: the query is too long"),
    ],
)
def test_a_call_that_degenerates_is_found(tool, args, result):
    run = Trace("generic").user("Look.").tool(tool, args, returns=result)
    assert verdicts(run, DegenerateOutput) == {"DegenerateOutput": "medium"}


@pytest.mark.parametrize(
    "run",
    [
        Trace().reply("".join(f"| test_{n} | passed | 0.1 s |\n" for n in range(400))),
        Trace().reply("The grid:\n```\n" + "0 0 0 0 0 0\n" * 400 + "```\nIt is empty."),
        Trace().user("Write the word hello 1000 times.").reply("hello " * 1000),
        Trace().tool("write", {"path": "blank.csv", "content": "0,0,0\n" * 1000}),
        Trace().tool("exec", {"command": "cat log"}, returns="retrying\n" * 1000),
        Trace().user("spam " * 1000).reply("That is all one word."),
    ],
    ids=["a table", "a code block", "asked for", "a data file", "a result", "the user"],
)
def test_repetition_that_is_meant_or_is_not_the_models_is_left_alone(run):
    assert findings(run, DegenerateOutput) == []


def source(name, start=0):
    return "".join(f"def {name}_{line}(row):\n    return row[{line}]\n" for line in range(start, start + 80))


READERS = {
    "claude-code": lambda file, start: ("Read", {"file_path": file, "offset": start}),
    "openclaw": lambda file, start: ("exec", {"command": f"tail -n +{start} {file} | head -160"}),
    "generic": lambda file, start: ("shell", {"command": ["bash", "-lc", f"sed -n '{start},+160p' {file}"]}),
}


def reading(agent, rounds, *, step=1, compacts=True, between=lambda run, number: run):
    run = Trace(agent).user("Add an export.")
    for number in range(rounds):
        for name in ("views", "models", "forms"):
            run.tool(*READERS[agent](f"app/{name}.py", number * step), returns=source(name, number * step))
        between(run, number)
        if compacts:
            run.wait(900).compaction("The user wants an export added. Next: write it.")
    return run


def edit(run, number=0):
    return run.tool("change", {"path": "app/export.py", "old": f"v{number}", "new": f"v{number + 1}"})


@pytest.mark.parametrize("agent", AGENTS)
def test_compacting_and_reading_the_same_again_is_high_until_the_work_begins(agent):
    run = reading(agent, 5)
    (finding,) = findings(run, Treadmill)
    assert finding.severity == "high"
    assert "12 times, across 4 compactions, and changed nothing" in finding.summary
    assert verdicts(edit(run), Treadmill) == {"Treadmill": "low"}


@pytest.mark.parametrize("agent", AGENTS)
def test_reading_the_same_in_shifting_ranges_is_found_without_a_compaction(agent):
    assert verdicts(reading(agent, 7, compacts=False)) == {"treadmill": "medium"}


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize(
    "story",
    [
        {"rounds": 3},
        {"rounds": 8, "step": 80},
        {"rounds": 8, "between": edit},
        {"rounds": 8, "between": lambda run, n: run.reply(f"Answer {n}.").user(f"Question {n}?")},
        {
            "rounds": 8,
            "between": lambda run, n: run.tool("sh", {"command": f"python t.py {n}"}, returns=str(n)),
        },
    ],
    ids=["two compactions", "reading on", "editing", "answering", "experimenting"],
)
def test_reading_that_gets_somewhere_is_left_alone(agent, story):
    assert findings(reading(agent, **story), Treadmill) == []


def test_running_the_same_tests_each_round_is_no_work():
    run = reading("generic", 6, between=lambda run, number: run.tool("sh", {"command": "pytest"}))
    assert verdicts(run, Treadmill) == {"Treadmill": "high"}


def test_the_compactions_are_part_of_the_treadmills_incident():
    run = reading("openclaw", 6, between=lambda run, number: run.wait(-800))
    diagnosis = diagnose(run)
    assert {finding.detector for finding in diagnosis.findings} == {"treadmill", "compaction_thrash"}
    assert [incident.severity for incident in diagnosis.failures] == ["high"]


def sent_back(run, times, complaint="Give exactly one command, in a code block."):
    for number in range(times):
        run.reply(f"I will patch the parser ({number}).", final=False).add(
            Message(role="system", text=complaint)
        )
    return run


@pytest.mark.parametrize(
    "complaint", ["Give one command in a code block.", "Stop hook feedback: run the tests.", "Invalid JSON."]
)
def test_a_reply_sent_back_again_and_again_is_found_and_milder_once_the_model_complies(complaint):
    brief, long = (sent_back(Trace().user("Fix it."), times, complaint) for times in (6, 13))
    assert [findings(run, RejectedReply)[0].severity for run in (brief, long)] == ["medium", "high"]
    assert [findings(edit(run), RejectedReply)[0].severity for run in (brief, long)] == ["low", "medium"]


def test_slips_with_work_between_and_notices_that_answer_no_reply_are_left_alone():
    slips, notices = Trace().user("Fix it."), Trace().user("Fix it.").reply("On it.", final=False)
    for number in range(9):
        edit(sent_back(slips, 3), number)
        notices.add(Message(role="system", text="A file has changed."))
    assert findings(slips, RejectedReply) == findings(notices, RejectedReply) == []


ORDER = "Confirm order 8812 to the customer. [message_id: 5521]"
HANDLERS = {
    "openclaw": ("message", {"to": "ada", "message": "Order 8812 is confirmed."}),
    "claude-code": ("Bash", {"command": "echo 8812 >> confirmed.txt"}),
    "generic": ("send_email", {"to": "ada@example.org", "body": "Order 8812 is confirmed."}),
}


@pytest.mark.parametrize("agent", AGENTS)
def test_one_input_acted_on_again_and_again_is_high_even_with_others_between(agent):
    run = Trace(agent)
    for number in range(3):
        run.wait(3600).user(ORDER).usage(1000, 0).tool(*HANDLERS[agent]).reply("Confirmed.")
        run.user(f"Is desk {number} free?").reply("It is.")
    (finding,) = findings(run, ReplayedInput)
    assert (finding.severity, finding.impact.tokens) == ("high", 2000)


def test_a_runtimes_notice_that_is_answered_again_and_again_is_medium():
    run = Trace()
    for _ in range(4):
        run.wait(60).user("The command has finished.", trigger="exec").reply("The build is over.")
    assert verdicts(run) == {"replayed_input": "medium"}


@pytest.mark.parametrize(
    "turn",
    [
        lambda run, n: run.user(ORDER, trigger="cron").tool(*HANDLERS["openclaw"]).reply("Confirmed."),
        lambda run, n: run.wait(120).user("Is the build finished yet?").reply("Not yet."),
        lambda run, n: edit(run.user("Take the next item of the plan."), n).reply("One more is done."),
        lambda run, n: run.user("Give me a random number, please.").reply(f"It is {n * 7}."),
    ],
    ids=["a schedule", "a person asks again", "the work moves on", "the answer differs"],
)
def test_an_input_that_is_meant_to_come_again_is_left_alone(turn):
    run = Trace()
    for number in range(6):
        turn(run, number)
    assert findings(run, ReplayedInput) == []
