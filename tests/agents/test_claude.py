import json

import pytest

from critiqor.runs.evidence import read_events
from critiqor.runs.store import RunStore
from tests.agents.claude import ClaudeCode
from tests.agents.stories import HEALTHY, REQUEST, broken_cart
from tests.importing.logs import of_type, tokens

pytestmark = pytest.mark.real("claude")


@pytest.fixture
def claude(tmp_path):
    with ClaudeCode(tmp_path) as agent:
        broken_cart(agent.project)
        yield agent


def test_healthy_work_is_read_whole_live_and_afterwards(claude, tmp_path):
    live, stored = RunStore(tmp_path / "live"), RunStore(tmp_path / "stored")
    claude.model.script(*HEALTHY)
    watched = claude.critiqor(
        "monitor", "claude-code", "--runs-dir", live.root, "--", *claude.arguments(REQUEST)
    )
    assert watched.returncode == 0, watched.stderr
    imported = claude.critiqor("diagnose", "claude-code", "--json", "--runs-dir", stored.root)
    assert (imported.stderr, json.loads(imported.stdout)["findings"]) == ("", [])
    for store in (live, stored):
        (run,) = store.all()
        events, diagnosis = list(read_events(run)), run.diagnosis()
        assert tokens(events) == claude.model.tokens
        assert [output.exit_code for output in of_type(events, "tool_output")] == [0, 0, 0]
        assert [message.text for message in of_type(events, "message")] == [REQUEST, HEALTHY[-1].text]
        assert (diagnosis.readiness, diagnosis.metrics.unreadable_lines) == ("safe_to_deploy", 0)
