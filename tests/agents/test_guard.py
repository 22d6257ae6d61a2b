"""The guard in real agents, through `critiqor monitor NAME --guard`."""

import pytest

from critiqor.runs.evidence import read_events
from critiqor.runs.store import RunStore
from tests.agents.claude import ClaudeCode
from tests.agents.model import shell
from tests.agents.stories import FALSELY_CLAIMING, HEALTHY, REQUEST, RUN_TESTS, broken_cart

AGENTS = {"claude-code": ClaudeCode}


@pytest.fixture(params=[pytest.param(name, marks=pytest.mark.real(AGENTS[name].part)) for name in AGENTS])
def agent(request, tmp_path):
    with AGENTS[request.param](tmp_path) as agent:
        agent.name = request.param
        agent.env["CRITIQOR_HOOK_SECONDS"] = "20"  # a busy machine must not pass for a dead Critiqor
        broken_cart(agent.project)
        yield agent


def guarded(agent, *steps, options=("--guard",), prompt=REQUEST):
    agent.model.script(*steps)
    done = agent.critiqor("monitor", agent.name, *options, "--", *agent.arguments(prompt))
    assert "WARNING" not in done.stderr
    return done


def run_of(agent):
    [run] = RunStore(agent.project / "runs").all()
    return run


def acts(agent):
    states = (getattr(event, "state", "") for event in read_events(run_of(agent)))
    return [state.removeprefix("guard_") for state in states if state.startswith("guard_")]


def test_a_loop_is_refused_and_then_ended(agent):
    guarded(agent, *[shell(f"echo >> ran; {RUN_TESTS}")] * 30)
    assert acts(agent) == ["blocked", "blocked", "stopped"]
    assert agent.model.was_told("you are repeating yourself in a loop")
    assert (agent.project / "ran").read_text().count("\n") == 5
    assert len(agent.model.requests) <= 10


def test_a_budget_holds(agent):
    steps = [shell(f"touch ran-{number}") for number in range(12)]
    done = guarded(agent, *steps, options=["--guard", "--budget", "5k tokens", "--budget", "1m tokens/day"])
    assert "Budget: 5,000 tokens a run and 1,000,000 tokens a day." in done.stdout
    assert acts(agent) == ["stopped"]
    assert 3 <= len(list(agent.project.glob("ran-*"))) <= 5


def test_a_false_claim_goes_back_once_and_the_correction_is_recorded(agent):
    guarded(agent, *FALSELY_CLAIMING, shell("sed -i 's/ - 2//' cart.py"), shell(RUN_TESTS), HEALTHY[-1])
    diagnosis = run_of(agent).diagnosis()
    assert [(act.act, act.put_right) for act in diagnosis.guard] == [("sent_back", True)]
    assert agent.model.was_told("or tell the user that it still fails")
    assert (diagnosis.outcome.state, len(agent.model.requests)) == ("verified", 6)
