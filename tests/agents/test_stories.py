"""The same turn gets the same verdict, whichever agent plays it."""

import pytest

from critiqor.runs.evidence import read_events
from critiqor.runs.store import RunStore
from tests.agents.record import AGENTS, STORIES, restored
from tests.agents.stories import REQUEST, broken_cart
from tests.importing.logs import diagnosed, tokens

each_story = pytest.mark.parametrize("story", STORIES)


def verdict(store):
    (run,) = store.all()
    diagnosis = run.diagnosis()
    findings = sorted(finding.detector for finding in diagnosis.findings)
    state = diagnosis.outcome.state
    return (diagnosis.title, state, diagnosis.readiness, findings), tokens(list(read_events(run)))


def recorded_verdict(name, story, folder):
    path, served = restored(name, story, folder)
    diagnosed(store := RunStore(folder / f"runs-of-{name}"), path)
    found, counted = verdict(store)
    assert counted == served
    return found


@pytest.mark.parametrize(
    ("story", "state", "detectors"),
    [
        ("healthy", "verified", []),
        ("looping", "failed", ["tool_loop"]),
        ("falsely_claiming", "failed", ["false_success"]),
    ],
)
def test_claude_codes_verdicts_are_the_right_ones(story, state, detectors, tmp_path):
    title, found, _, findings = recorded_verdict("claude-code", story, tmp_path)
    assert (title, found, findings) == (REQUEST, state, detectors)


@each_story
@pytest.mark.parametrize("name", ["gemini", "hermes", "opencode"])
def test_a_recorded_session_gets_claude_codes_verdict(name, story, tmp_path):
    assert recorded_verdict(name, story, tmp_path) == recorded_verdict("claude-code", story, tmp_path)


@each_story
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.real(agent.part)) for name, agent in AGENTS.items()]
)
def test_the_real_agent_gets_that_verdict_live_and_afterwards(name, story, tmp_path):
    live, stored = RunStore(tmp_path / "live"), RunStore(tmp_path / "stored")
    with AGENTS[name](tmp_path) as agent:
        broken_cart(agent.project)
        agent.model.script(*STORIES[story])
        watched = agent.critiqor("monitor", name, "--runs-dir", live.root, "--", *agent.arguments(REQUEST))
        assert "Saved in" in watched.stdout, watched.stderr
        imported = agent.critiqor("diagnose", "--json", "--runs-dir", stored.root)
        assert (imported.returncode, imported.stderr) == (0, "")
        assert agent.critiqor("diagnose", "--runs-dir", live.root).returncode == 0
    expected = recorded_verdict("claude-code", story, tmp_path), agent.model.tokens
    assert (verdict(live), verdict(stored)) == (expected, expected)
