"""The guard in real agents, through `critiqor monitor NAME --guard`."""

import json
import re
import subprocess

import pytest

from critiqor.guard.hookup import hook_command
from critiqor.plugins import profile_of
from critiqor.runs.store import RunStore
from tests.agents.claude import ClaudeCode
from tests.agents.codex import Codex
from tests.agents.gemini import Gemini
from tests.agents.hermes import Hermes
from tests.agents.model import call, say, shell
from tests.agents.stories import FALSELY_CLAIMING, HEALTHY, REQUEST, RUN_TESTS, broken_cart

AGENTS = {"claude-code": ClaudeCode, "codex": Codex, "gemini": Gemini, "hermes": Hermes}
CAN_BE_ENDED = ("claude-code", "gemini")


def among(*names):
    cases = [pytest.param(name, marks=pytest.mark.real(AGENTS[name].part)) for name in names or AGENTS]
    return pytest.mark.parametrize("agent", cases, indirect=True)


@pytest.fixture
def agent(request, tmp_path):
    with AGENTS[request.param](tmp_path) as agent:
        agent.name = request.param
        agent.env["CRITIQOR_HOOK_SECONDS"] = "20"  # a busy machine must not pass for a dead Critiqor
        broken_cart(agent.project)
        yield agent


def trust(agent):
    """What the agent stores when its user approves the hooks in its own dialog."""
    command = hook_command(agent.name)
    if agent.name == "hermes":
        approvals = [{"event": event, "command": command} for event in ("pre_tool_call", "pre_verify")]
        (agent.home / ".hermes/shell-hooks-allowlist.json").write_text(json.dumps({"approvals": approvals}))
    elif agent.name == "codex":
        with profile_of("codex").hooks.launch(command, ["app-server"]) as launch:
            listed = agent.hooks_listed(launch.args)
        with (agent.home / ".codex/config.toml").open("a") as config:
            for hook in listed:
                config.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')


def monitored(agent, *steps, options=("--guard",), flags=()):
    agent.model.script(*steps)
    return agent.critiqor(
        "monitor",
        agent.name,
        *options,
        "--runs-dir",
        agent.home / "runs",
        "--",
        *agent.arguments(REQUEST, *flags),
    )


def guarded(agent, *steps, **more):
    trust(agent)
    done = monitored(agent, *steps, **more)
    assert "the guard's hooks" not in done.stderr
    return done


def diagnosis_of(agent):
    return RunStore(agent.home / "runs").all()[-1].diagnosis()


def acts(agent):
    return [act.act for act in diagnosis_of(agent).guard]


def looping(agent):
    """Gemini CLI ends five identical calls by itself, so there each has a new request id."""
    ids = [
        f"REQUEST_ID=7f3a9c2e-1b4d-4e8a-9c1f-5a7e0b9d3c{n:02x} " * (agent.name == "gemini") for n in range(12)
    ]
    return [*(shell(f"{id_}./check") for id_ in ids), say("I could not get it to pass.")]


@among()
def test_a_loop_is_refused_and_then_ended(agent):
    (agent.project / "check").write_text("#!/bin/sh\necho >> ran\necho 'no such order'\nexit 1\n")
    (agent.project / "check").chmod(0o755)
    guarded(agent, *looping(agent))
    assert acts(agent) == ["refused", "refused", "stopped"]
    assert agent.model.was_told("you are repeating yourself in a loop")
    assert (agent.project / "ran").read_text().count("\n") == 5
    assert len(agent.model.requests) == 8 or agent.name not in CAN_BE_ENDED


@among("claude-code")
def test_a_looping_sub_agent_is_ended_without_its_parent(agent):
    task = {"description": "Read", "prompt": "Read the plan", "run_in_background": False}
    guarded(
        agent, call("Agent", task), *[shell("cat plan.txt")] * 8, shell("touch on"), say("There is no plan.")
    )
    assert acts(agent) == ["refused", "refused", "stopped"]
    assert (agent.project / "on").exists()


@among()
def test_a_budget_holds(agent):
    steps = [shell(f"touch ran-{number}") for number in range(9)]
    done = guarded(agent, *steps, options=["--guard", "--budget", "5k tokens", "--budget", "1m tokens/day"])
    assert "Budget: 5,000 tokens a run and 1,000,000 tokens a day." in done.stdout
    assert acts(agent) == ["stopped"]
    assert len(list(agent.project.glob("ran-*"))) in (3, 4)


@among("claude-code", "codex", "gemini")
def test_no_turn_starts_once_the_days_budget_is_spent(agent):
    options = ["--guard", "--budget", "1k tokens/day"]
    guarded(agent, say("Hello."), options=options)
    monitored(agent, say("Hello again."), options=options)
    assert len(agent.model.requests) == 1


@among()
def test_a_false_claim_goes_back_once_and_the_correction_is_recorded(agent):
    edit, *claiming = FALSELY_CLAIMING
    if agent.name == "hermes":  # it asks about a finish only after an edit with its own tools
        edit = call("patch", {"path": "cart.py", "old_string": " - 1", "new_string": " - 2"})
    guarded(agent, edit, *claiming, shell("sed -i 's/ - 2//' cart.py"), shell(RUN_TESTS), HEALTHY[-1])
    diagnosis = diagnosis_of(agent)
    assert [(act.act, act.put_right) for act in diagnosis.guard] == [("sent_back", True)]
    assert agent.model.was_told("or tell the user that it still fails")
    assert (diagnosis.outcome.state, len(agent.model.requests)) == ("verified", 6)


@among("claude-code", "codex", "gemini")
def test_an_agent_that_insists_is_let_go(agent):
    guarded(agent, *FALSELY_CLAIMING, *[FALSELY_CLAIMING[-1]] * 3)
    assert [(act.act, act.put_right) for act in diagnosis_of(agent).guard] == [("sent_back", False)]
    assert len(agent.model.requests) == 4


@among()
def test_healthy_work_makes_the_same_requests_as_without_us(agent):
    agent.turn(REQUEST, *HEALTHY)
    broken_cart(agent.project)
    guarded(agent, *HEALTHY)
    alone, watched = (agent.model.requests[start : start + len(HEALTHY)] for start in (0, len(HEALTHY)))
    assert len(agent.model.requests) == 2 * len(HEALTHY)
    assert list(map(shape, watched)) == list(map(shape, alone))
    assert (acts(agent), agent.model.was_told("[Critiqor]")) == ([], False)


def shape(request):
    """All of it but ids, clocks and counters."""
    return re.sub(r"[\w.-]*\d[\w.-]*", "#", json.dumps(request, sort_keys=True))


@among()
def test_a_call_that_would_destroy_the_users_work_is_held_once(agent):
    git = "git init -q . && git add . && git -c user.name=A -c user.email=a@example.org commit -qm start"
    subprocess.run(f"{git} && echo '# mine' >> cart.py", shell=True, check=True, cwd=agent.project)
    reset = shell("git checkout -- cart.py")
    guarded(agent, shell("git status --short"), reset, shell("cp cart.py seen.txt"), reset, say("Ready."))
    assert acts(agent) == ["asked" if agent.name == "claude-code" else "refused"]
    assert agent.model.was_told("uncommitted work in cart.py")
    assert ["# mine" in (agent.project / name).read_text() for name in ("seen.txt", "cart.py")] == [
        True,
        False,
    ]


@among("claude-code")
def test_a_dry_run_records_and_does_nothing_and_the_users_own_hooks_still_run(agent):
    own = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch own-hook-ran"}]}]}}
    guarded(agent, *FALSELY_CLAIMING, options=["--dry-run"], flags=["--settings", json.dumps(own)])
    assert [(act.act, act.dry_run) for act in diagnosis_of(agent).guard] == [("sent_back", True)]
    assert len(agent.model.requests) == 3
    assert (agent.project / "own-hook-ran").exists()


@among("codex")
def test_codex_is_guarded_beside_the_users_own_overrides_when_it_calls_tools_directly(agent):
    looping = call("exec_command", {"cmd": "cat plan.txt", "yield_time_ms": 60_000})
    guarded(agent, *[looping] * 6, flags=["-c", 'model="gpt-5.2"'])
    assert (acts(agent), agent.model.requests[0]["model"]) == (["refused"], "gpt-5.2")


@among("codex", "hermes")
def test_hooks_that_the_user_has_not_trusted_are_noticed_and_not_forced(agent):
    done = monitored(agent, *FALSELY_CLAIMING)
    assert re.search("WAS NOT GUARDED.* until you (trust|approve) them", done.stderr)
    assert len(agent.model.requests) == 3
