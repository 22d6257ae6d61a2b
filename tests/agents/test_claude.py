import json

import pytest

from critiqor.runs.evidence import read_events
from critiqor.runs.store import RunStore
from tests.agents.claude import ClaudeCode
from tests.agents.model import say
from tests.agents.stories import HEALTHY, LOOPING, REQUEST, broken_cart
from tests.importing.logs import events_in, of_type, tokens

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


def test_resumed_and_forked_sessions_pay_for_each_call_once(claude, store):
    claude.turn(REQUEST, *LOOPING)
    (parent,) = claude.transcripts()
    claude.turn("Try again", *HEALTHY, flags=["--resume", parent.stem, "--fork-session"])
    claude.turn("Thanks", say("You are welcome."), flags=["--resume", parent.stem])
    claude.critiqor("diagnose", "claude-code", "--runs-dir", store.root)
    assert tokens([event for run in store.all() for event in read_events(run)]) == claude.model.tokens
    modes = [{finding.mode for finding in run.diagnosis().findings} for run in store.all()]
    assert ["infinite_tool_loop" in found for found in modes] == [True, False]


def test_the_stream_of_a_resumed_turn_has_its_own_tokens_and_dollars(claude, tmp_path):
    def streamed(prompt, *flags):
        stream = claude.turn(prompt, *HEALTHY, flags=["--output-format", "stream-json", "--verbose", *flags])
        (tmp_path / "out.jsonl").write_text(stream.stdout)
        return events_in(tmp_path / "out.jsonl"), json.loads(stream.stdout.splitlines()[-1])

    first, _ = streamed(REQUEST)
    second, result = streamed("Again", "--continue")
    assert tokens(first + second) == claude.model.tokens
    stated = [of_type(events, "token_usage")[-1].cost_so_far for events in (first, second)]
    assert sum(stated) == pytest.approx(result["total_cost_usd"])
