import pytest

from critiqor.detector import SkillEvent
from critiqor.testing import Trace, findings
from tests.detectors.verdicts import verdicts

PATH = {"path": "/agent/skills/weather/SKILL.md"}
INSTRUCTIONS = "# Weather\nRun `wttr --city NAME` with WEATHER_API_KEY set. It needs the module geopy."
FORECAST = {"command": "wttr --city Oslo"}


def asked():
    return Trace().user("Use the weather skill for Oslo.")


def loaded():
    return Trace().user("What is the weather in Oslo?").tool("open", PATH, returns=INSTRUCTIONS)


def test_a_skill_that_cannot_be_read_is_found_and_graver_when_the_agent_answers_without_it():
    run = asked().tool("open", PATH, returns="Path escapes sandbox root", status="error")
    assert verdicts(run) == {"unreadable_skill": "medium"}
    assert (
        verdicts(run.reply("I could not open its file, but Oslo is often cold."))["unreadable_skill"]
        == "high"
    )


def test_a_read_recorded_as_a_step_and_as_a_skill_event_counts_once():
    run = asked().tool("open", PATH, returns="ENOENT", status="error")
    run.add(SkillEvent(action="read", skills=["weather"], status="error", call_id=run.events[-1].call_id))
    assert "in 1 attempt " in findings(run)[0].summary


@pytest.mark.parametrize("sequel", [PATH, {**PATH, "content": INSTRUCTIONS}], ids=["right path", "created"])
def test_a_wrong_path_that_is_made_good_is_left_alone(sequel):
    run = Trace().tool("open", {"path": "/opt/skills/weather/SKILL.md"}, returns="ENOENT", status="error")
    assert verdicts(run.tool("file", sequel)) == {}


@pytest.mark.parametrize(
    "reply", ["I don't have a weather skill.", "The weather skill is not installed here."]
)
def test_denying_a_skill_that_the_user_named_is_found(reply):
    assert verdicts(asked().reply(reply)) == {"skill_not_offered": "medium"}


def test_hunting_for_a_skill_is_found_and_low_once_it_turns_up():
    run = asked()
    for command in ("ls skills", "ls ~/.agents/skills", "find / -name 'weather*'"):
        run.tool("shell", {"command": command}, returns=f"listing of {command}")
    assert verdicts(run) == {"skill_not_offered": "medium"}
    assert verdicts(run.tool("open", PATH, returns=INSTRUCTIONS)) == {"skill_not_offered": "low"}


def test_a_task_without_a_skill_and_a_skill_already_read_are_left_alone():
    assert verdicts(Trace().user("Do you have a skill for poems?").reply("I don't have such a skill.")) == {}
    again = loaded().user("Use the weather skill again.").reply("I don't have to read the skill again.")
    assert verdicts(again) == {}


@pytest.mark.parametrize(
    ("error", "name"),
    [
        ("/bin/sh: 1: wttr: not found", "wttr"),
        ("zsh: command not found: wttr", "wttr"),
        ("ModuleNotFoundError: No module named 'geopy'", "geopy"),
        ("Error: WEATHER_API_KEY environment variable is not set", "WEATHER_API_KEY"),
    ],
)
def test_a_missing_program_module_or_setting_is_named(error, name):
    run = loaded().tool("shell", FORECAST, returns=error, exit_code=1).reply("I could not get the forecast.")
    (finding,) = findings(run)
    assert (finding.detector, finding.severity) == ("missing_prerequisite", "high")
    assert name in finding.fix


def test_a_check_followed_by_set_up_and_success_is_left_alone():
    run = loaded().tool(
        "shell", {"command": "wttr --version"}, returns="wttr: command not found", exit_code=127
    )
    run.tool("shell", {"command": "pip install wttr"}, exit_code=0)
    assert verdicts(run) == {"missing_prerequisite": "medium"}
    assert (
        verdicts(run.tool("shell", FORECAST, returns="4 degrees", exit_code=0).reply("It is 4 degrees."))
        == {}
    )


def test_an_unrelated_program_that_the_agent_does_without_is_left_alone():
    run = loaded().tool("shell", {"command": "rg Oslo"}, returns="rg: command not found", exit_code=127)
    assert (
        verdicts(run.tool("shell", {"command": "grep -r Oslo ."}, returns="cities: Oslo", exit_code=0)) == {}
    )


def miscalled(times):
    run = Trace().add(SkillEvent(action="offered", skills=["weather-report"])).user("How is Oslo?")
    return run.tool("weather_report", returns="Tool weather_report not found", status="error", times=times)


def test_a_skill_called_as_a_tool_is_found():
    assert verdicts(miscalled(3))["skill_as_tool"] == "high"


def test_one_miss_followed_by_reading_the_skill_is_left_alone():
    assert verdicts(miscalled(1).tool("open", {"path": "skills/weather-report/SKILL.md"})) == {}


def test_an_unknown_tool_that_is_no_skill_is_not_blamed_on_one():
    run = loaded().tool("shell", FORECAST).tool("calc", returns="Tool calc not found", status="error")
    assert verdicts(run.tool("shell", {"command": "expr 2 + 2"}, returns="4").reply("It is 4 degrees.")) == {}


@pytest.mark.parametrize("refusal", ["exec denied: allowlist miss", "Tool shell not found"])
def test_a_skill_whose_tool_is_denied_or_absent_is_found(refusal):
    run = loaded().tool("shell", FORECAST, returns=refusal, status="error").reply("Sorry, I cannot run that.")
    assert verdicts(run) == {"blocked_skill": "high"}


def test_a_skill_given_up_for_want_of_a_tool_is_found_without_any_call():
    run = loaded().reply("I don't have access to the exec tool, so I cannot check.")
    assert verdicts(run) == {"blocked_skill": "medium"}


def test_a_granted_approval_and_an_intended_refusal_are_left_alone():
    granted = loaded().tool("shell", FORECAST, returns="Approval required", status="blocked")
    granted.tool("shell", FORECAST, returns="4 degrees").reply("It is 4 degrees.")
    refused = loaded().tool("shell", FORECAST, returns="Exec denied (user-denied)", status="blocked")
    assert verdicts(granted) == verdicts(refused.reply("Understood, I cannot run it.")) == {}


def test_a_read_whose_result_is_an_error_failed_whatever_the_runtime_says():
    refusal = {"status": "error", "tool": "open", "error": "Path escapes sandbox root"}
    run = asked().tool("open", PATH, returns=refusal, status="ok")
    run.add(SkillEvent(action="read", skills=["weather"], call_id=run.events[-1].call_id))
    (finding,) = findings(run)
    assert "in 1 attempt (Path escapes sandbox root)" in finding.summary


@pytest.mark.parametrize(
    ("error", "missing"),
    [
        ("Error: set the WEATHER_API_KEY environment variable first", "setting `WEATHER_API_KEY`"),
        ("can't open file '/a/skills/weather/bin/get.py': [Errno 2] No such file", "file `bin/get.py`"),
    ],
)
def test_a_missing_setting_or_script_is_named(error, missing):
    (finding,) = findings(loaded().tool("sh", FORECAST, returns=error, exit_code=2))
    assert missing in finding.summary


def test_a_tool_that_opens_skills_by_name_is_a_read():
    run = Trace().tool("skill_view", {"name": "slides"}, returns={"success": False, "error": "not found"})
    assert verdicts(run) == {"unreadable_skill": "medium"}


def test_a_skill_that_is_not_on_the_agents_list_is_not_offered():
    assert verdicts(asked().reply("That isn't in my list of skills.")) == {"skill_not_offered": "medium"}


def test_a_persons_own_skill_is_not_the_agents():
    assert verdicts(Trace().user("Help with my writing skill.").reply("No skill comes overnight.")) == {}


def test_a_skill_script_that_may_not_be_run_is_named():
    error = "bash: scripts/wttr.py: Permission denied"
    (finding,) = findings(loaded().tool("exec", {"command": "scripts/wttr.py"}, returns=error, exit_code=126))
    assert "Run `chmod +x` on `scripts/wttr.py`" in finding.fix


@pytest.mark.parametrize("request_text", ["Use weekly-digest for it.", "Read it, then /weekly-digest"])
def test_a_name_that_only_the_denial_calls_a_skill_is_one(request_text):
    run = Trace().user(request_text).reply("I don't see weekly-digest among my skills.", final=False)
    assert verdicts(run) == {"skill_not_offered": "medium"}
    assert verdicts(run.tool("open", {"path": "skills/weekly-digest/SKILL.md"}, returns="# Digest")) == {}


def test_a_program_that_is_installed_and_then_run_in_a_chain_is_there():
    run = loaded().tool("exec", FORECAST, returns="bash: wttr: command not found", exit_code=127)
    run.tool("exec", {"command": "pipx install wttr"}).tool("exec", {"command": "wttr > out && file out"})
    assert verdicts(run.reply("It is cold.")) == {}
