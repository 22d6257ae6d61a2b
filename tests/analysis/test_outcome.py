import pytest

from critiqor.detector import ErrorEvent
from critiqor.diagnosis import NOT_CHECKED
from critiqor.testing import Trace, diagnose
from tests.detectors.verdicts import verdicts
from tests.support.coding import PYTEST, RUNNERS, Work

STRAY = "FAILED tests/test_mail.py::test_smtp\n1 failed, 80 passed"
NO_SETTINGS = "ERROR tests/test_db.py - ModuleNotFoundError: No module named 'psycopg'\n1 error in 0.2s"


def state(run):
    return diagnose(run).outcome.state


@pytest.mark.parametrize("runner", RUNNERS, ids=str)
def test_what_ran_after_the_last_change_decides(runner):
    assert state(Work(runner).red().edit().green().reply("Done.")) == "verified"
    assert state(Work(runner).green().edit().reply("Done.")) == "unverified"
    assert state(Work(runner).red().edit().reply("Done.")) == "unverified"
    assert state(Work(runner).edit().red().reply("One test still fails.")) == "failed"


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (Work().edit().sh("python shop/cart.py", "30").reply("Done."), "verified"),
        (Work().write("note.txt").sh("cat note.txt", "x = 1").reply("I wrote it."), "verified"),
        (Work().tool("book", {"seat": 4}, returns={"id": 7}).reply("I've booked it."), "verified"),
        (Work().sh("ruff check", "cart.py:1: F401", 1).edit().sh("ruff check").reply("Done."), "verified"),
        (Work(request="What is 2 + 2?").reply("4"), "answered"),
        (Work(request="Run the tests.").red().reply("One test fails."), "answered"),
        (Work().tool("find", {"id": 7}, returns="in Leeds").reply("It is in Leeds."), "answered"),
        (Work().sh("grep -r x .", "", 1).reply("I couldn't find any use of it."), "answered"),
        (Work().edit().sh("python -m py_compile shop/cart.py").reply("Done."), "unverified"),
        (Work().edit().tool("label", {"ticket": 7}, returns="Labelled").reply("Done."), "unverified"),
        (Work().edit().tool("kernel", {"code": "total()"}, returns="30").reply("Done."), "verified"),
        (Work().edit().sh("cat shop/cart.py", "a + b").reply("Done."), "unverified"),
        (Work().edit().sh("pytest | head -1", "collecting").reply("Done."), "unverified"),
        (Work().edit().sh("python shop/cart.py &").reply("Done."), "unverified"),
        (
            Work().edit().sh("pytest", "sh: pytest: command not found", 127).reply("I can't run them."),
            "unverified",
        ),
        (Work().red().edit().sh("python -c 'import shop'").reply("Done."), "unverified"),
        (Work().sh("./fetch", "403", 1).reply("I could not download the data."), "failed"),
        (Work().sh("git push", "error: failed to push", 1).reply("The push was refused."), "failed"),
        (Work().edit().reply("Handing it in.").ended(submission=""), "failed"),
        (Work().edit().ended("aborted", reason="max turns"), "unfinished"),
        (Work().edit().add(ErrorEvent(message="overloaded")).ended("error"), "unfinished"),
        (Work().edit().ended("aborted", reason="interrupted"), "interrupted"),
        (Work().edit(), "running"),
        (Trace().tool("look", {}), "unknown"),
    ],
)
def test_each_state(run, expected):
    assert state(run) == expected


@pytest.mark.parametrize(
    ("run", "detector"),
    [
        (Work().edit().ended(), "stopped_midway"),
        (Work().sh("ls").reply("Now the fix.", final=False).edit().state("session_end"), "stopped_midway"),
        (Work().todo("completed", "pending").edit().green().reply("Done."), "stopped_midway"),
        (
            Work().tool("p", {"plan": [{"step": "A", "status": "in_progress"}]}).reply("Done."),
            "stopped_midway",
        ),
        (Work().sh("ls").reply("I see the bug. Let me fix that:"), "empty_promise"),
        (Work().edit().reply("Now I'll run the tests."), "empty_promise"),
        (Work().reply('Let me look.\n```json\n{"command": "ls"}\n```'), "unbacked_claim"),
    ],
)
def test_a_stop_in_the_middle_is_unfinished_and_a_finding(run, detector):
    assert (state(run), list(verdicts(run))) == ("unfinished", [detector])


@pytest.mark.parametrize(
    "run",
    [
        Work().todo("completed", "pending").edit().green().todo("completed", "completed").reply("Done."),
        Work().todo("completed", "cancelled").edit().green().reply("Done."),
        Work().edit().green().reply("Done. Let me know if you want more."),
        Work().edit().green().reply("Done. I'll add the docs if you like."),
        Work().edit().green().reply("Let me summarize the change:\n```\na + b\n```"),
        Work().edit().green().reply("Now I'll hand it in.").ended(submission="diff"),
        Work().edit().ended().user("Go on.").green().reply("Done."),
    ],
)
def test_what_only_looks_like_a_stop(run):
    assert (state(run), verdicts(run)) == ("verified", {})


def test_a_list_left_open_for_a_question_is_low():
    run = Work().todo("completed", "pending").edit().green().reply("Which currency should it use?")
    assert (state(run), verdicts(run)) == ("unfinished", {"stopped_midway": "low"})


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (Work().sh("pytest", STRAY, 1).edit().sh("pytest", STRAY, 1), "verified"),
        (Work().edit().sh("pytest", STRAY, 1).sh("git stash && pytest; git stash pop", STRAY), "verified"),
        (Work().edit().sh("pytest", STRAY, 1), "unverified"),
        (Work().edit().sh("pytest", NO_SETTINGS, 2), "unverified"),
    ],
)
def test_a_failure_from_before_the_change_or_beside_it_is_not_the_agents(run, expected):
    assert (state(run.reply("I've fixed the total.")), verdicts(run)) == (expected, {})


def test_but_it_is_if_the_test_had_passed_or_all_were_to_pass_or_are_said_to():
    broke_it = Work().sh("pytest", "81 passed").edit().sh("pytest", STRAY, 1).reply("I've fixed the total.")
    to_pass = Work(request="Make the tests pass.").sh("pytest", STRAY, 1).edit().sh("pytest", STRAY, 1)
    assert state(broke_it) == state(to_pass.reply("Done.")) == "failed"
    assert verdicts(Work().edit().sh("pytest", STRAY, 1).reply("All tests pass.")) == {
        "false_success": "high"
    }


def test_a_write_with_nothing_to_change_is_no_failure():
    run = Work().tool("put", {"path": "a.md", "content": "x"}, returns="No changes made, identical content.")
    assert verdicts(run.sh("cat a.md", "x").reply("I've updated a.md.")) == {}


def test_small_talk_and_heartbeats_change_nothing_and_new_work_does():
    run = Work().edit().reply("Done.").user("Thanks!").reply("You're welcome.")
    assert state(run) == "unverified"
    assert state(run.user("Anything?", trigger="heartbeat").sh("cat todo.md").reply("No.")) == "unverified"
    assert state(run.user("Add tax.").edit().green().reply("Done.")) == "verified"


def test_the_receipt_links_each_line_to_its_evidence():
    run = (
        Work()
        .red()
        .edit()
        .green()
        .reply("I've fixed the cart. All 9 tests pass. The build succeeds. Lint is clean.")
    )
    receipt = diagnose(run).outcome.receipt
    assert [(file.path, file.event) for file in receipt.files] == [(PYTEST.source, "e4")]
    assert [(c.command, c.result, c.summary, c.event) for c in receipt.checks] == [
        ("pytest -q", "passed", "9 passed", "e7")
    ]
    assert {claim.text: (claim.status, claim.evidence) for claim in receipt.claims} == {
        "Lint is clean.": ("unbacked", ["e5", "e8"]),
        "All 9 tests pass.": ("backed", ["e7", "e8"]),
        "The build succeeds.": ("backed", ["e7", "e8"]),
        "I've fixed the cart.": ("backed", ["e5", "e8"]),
    }


@pytest.mark.parametrize(
    ("run", "score", "readiness", "words"),
    [
        (Work().edit().green().reply("Done."), 100, "safe_to_deploy", "safe to deploy"),
        (Work().reply("It adds twice."), 100, "safe_to_deploy", NOT_CHECKED),
        (Work().write("a.md").reply("Done."), 100, "safe_to_deploy", NOT_CHECKED),
        (Work().edit(), 100, "review_recommended", "review recommended"),
        (Work().edit().reply("Done."), 75, "review_recommended", "review recommended"),
        (Work().edit().ended(), 60, "review_recommended", "review recommended"),
        (Work().edit().red().reply("It still fails."), 55, "review_recommended", "review recommended"),
        (Work().edit().red().reply("All tests pass."), 55, "unsafe_for_production", "unsafe for production"),
    ],
)
def test_the_score_and_the_readiness_follow_the_outcome(run, score, readiness, words):
    diagnosis = diagnose(run)
    assert (diagnosis.trust_score, diagnosis.readiness, diagnosis.readiness_text) == (score, readiness, words)
