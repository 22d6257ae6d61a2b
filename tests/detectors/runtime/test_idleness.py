import pytest

from critiqor.detector import ToolOutputEvent
from critiqor.testing import Trace, findings
from tests.detectors.verdicts import verdicts


def commands(lines, result):
    run = Trace().user("Look around.")
    for line in lines:
        run.tool("exec", {"command": line}, returns=result, exit_code=0)
    return run


@pytest.mark.parametrize(
    "result", ["", "(no output)", "(see attached image)", "[agent] missing tool result in history"]
)
def test_commands_that_must_print_and_do_not_are_found(result):
    assert verdicts(commands(["pwd", "ls -la", "echo test"], result)) == {"empty_results": "high"}


def test_silent_commands_and_real_images_are_not():
    silent = [
        "mkdir a",
        "echo x > a/b",
        "cp a c",
        "grep y a/b",
        "git add .",
        "date >> log",
        "cat a/empty",
        "ls d",
    ]
    assert verdicts(commands(silent, "(no output)")) == {}
    run = Trace()
    for _ in range(9):
        run.add(ToolOutputEvent(tool="screenshot", text="(see attached image)", attachments=1))
    assert verdicts(run) == {}


def job():
    return Trace().user("Back up the database.", trigger="cron")


@pytest.mark.parametrize(
    "reply", ["I can't run commands in this session.", "", "On it, I'll start the backup."]
)
def test_a_green_job_that_did_no_work_is_found(reply):
    assert verdicts(job().reply(reply).state("turn_end", outcome="ok"))["idle_job"] == "medium"


def test_a_job_that_stays_idle_is_one_high_finding():
    run = Trace()
    for night in range(3):
        run.session(f"night{night}").user("Back up.", trigger="cron").reply("I am unable to reach the disk.")
        run.state("turn_end", outcome="ok")
    assert [(f.detector, f.severity) for f in findings(run)] == [("idle_job", "high")]


def test_a_job_with_nothing_to_report_or_recorded_as_failed_is_not():
    quiet = (
        job()
        .tool("check", {"what": "db"}, returns="unchanged")
        .reply("NO_REPLY")
        .state("turn_end", outcome="ok")
    )
    watching = (
        job().tool("check", {"what": "db"}, returns="replica: down").reply("The replica cannot be reached.")
    )
    failed = job().reply("I can't run commands.").state("turn_end", outcome="error")
    assert verdicts(quiet) == verdicts(watching) == {}
    assert "idle_job" not in verdicts(failed)
