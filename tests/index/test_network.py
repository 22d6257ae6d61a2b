import subprocess
import sys

import pytest

import critiqor.index
from critiqor import Critiqor, CritiqorBenchmark
from critiqor.errors import CritiqorError
from critiqor.index import (
    AgentProfile,
    clear_network_state,
    generate_leaderboard,
    network,
    register_agent,
    submit_run,
)


@pytest.fixture(autouse=True)
def _one_registered_agent():
    register_agent(AgentProfile(agent_id="coder", name="Coder", category="coding"))
    yield
    clear_network_state()


def entries(category="coding"):
    return generate_leaderboard(category=category).to_dict()["entries"]


def stored(receipt):
    return network._current().index.store.get_run(receipt.run_id)


@pytest.fixture(scope="module")
def looping_result():
    call, output = {"tool": "exec", "args": {"command": "make"}}, {"tool": "exec", "output": "Error: no rule"}
    return Critiqor(str).evaluate(
        "Build it", "It is built.", tool_calls=[call] * 12, tool_outputs=[output] * 12
    )


def test_agents_are_ranked_within_their_category():
    register_agent(AgentProfile("better", "Better", "coding"))
    register_agent(AgentProfile("reader", "Reader", "research"))
    for agent, score in (("coder", 70), ("coder", 70), ("better", 95), ("better", 93), ("reader", 99)):
        submit_run(agent, {"trust_score": score})

    fields = ("rank", "agent_id", "trust_score", "percentile", "category", "run_count")
    assert [tuple(entry[name] for name in fields) for entry in entries()] == [
        (1, "better", 94, 75, "coding", 2),
        (2, "coder", 70, 25, "coding", 2),
    ]


@pytest.mark.parametrize(
    "form",
    [lambda r: r, lambda r: r.to_dict(), lambda r: r.to_record(), lambda r: r.to_record().to_dict()],
    ids=["result", "result dict", "record", "record dict"],
)
def test_every_form_of_a_result_keeps_its_scores_and_causes(looping_result, form):
    kept = stored(submit_run("coder", form(looping_result)))

    assert kept["trust_score"] == looping_result.confidence
    assert kept["evaluation_confidence"] == looping_result.evaluation_confidence
    critique = looping_result.critique
    assert kept["scores"] == {
        name: s for name, s in critique.scores.items() if name not in critique.unmeasured
    }
    assert [cause["type"] for cause in kept["failure_causes"]] == [
        c.type for c in looping_result.failure_causes
    ]


def test_a_causal_graph_is_kept(looping_result):
    record = looping_result.to_record()
    assert record.causal_graph["nodes"]
    for form in (looping_result, record, record.to_dict()):
        assert stored(submit_run("coder", form))["causal_graph"] == record.causal_graph


@pytest.mark.parametrize("form", [lambda r: r, lambda r: r.to_dict()], ids=["result", "dict"])
def test_a_benchmark_result_is_filed_under_its_benchmark(form):
    result = CritiqorBenchmark(name="Suite", agent_type="coding").run(lambda prompt: "42")
    submit_run("coder", form(result))

    (entry,) = entries()
    assert entry["trust_score"] == result.trust_score
    assert entry["benchmark_metadata"][0]["version"] == result.version


def test_a_record_is_counted_once(looping_result):
    record = looping_result.to_record()
    assert [submit_run("coder", record).status for _ in range(2)] == ["accepted", "duplicate"]


def test_runs_submitted_in_turn_make_a_trend():
    for score in (95, 94, 96, 60, 61, 59):
        submit_run("coder", {"trust_score": score})
    assert entries()[0]["trend"] == "declining"


def test_clearing_forgets_agents_and_runs():
    submit_run("coder", {"trust_score": 70})
    clear_network_state()

    assert entries() == []
    with pytest.raises(CritiqorError, match="register_agent"):
        submit_run("coder", {"trust_score": 70})


@pytest.mark.parametrize(("thing", "message"), [("great", "Cannot submit a str"), ({}, "no trust_score")])
def test_what_is_not_a_run_is_refused(thing, message):
    with pytest.raises(CritiqorError, match=message):
        submit_run("coder", thing)


def test_every_exported_name_is_there():
    assert [
        getattr(critiqor.index, name).__name__ for name in critiqor.index.__all__
    ] == critiqor.index.__all__


def test_publishing_does_not_load_the_database_library():
    code = "import sys, critiqor.index.publishing; sys.exit('sqlalchemy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
