import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from critiqor.analysis import standing
from critiqor.errors import CritiqorError
from critiqor.index import AgentReliabilityIndex
from critiqor.index.samples import direction, halves
from tests.index.payloads import SPEC, START, history, run, varied_runs


def order(index, **options):
    return [entry["agent_id"] for entry in index.api.get_leaderboard("coding", **options)["entries"]]


def test_the_score_is_the_formula_worked_by_hand(index):
    index.ingestion.ingest_batch(
        [
            *history([60, 60], evaluation_confidence=90, failure_causes=["loop", "loop"]),
            *history(
                [80, 80], evaluation_confidence=70, evidence_level="trace_available", agent_name="Coder"
            ),
        ]
    )

    (entry,) = index.api.get_leaderboard("Coding")["entries"]

    assert {name: part["value"] for name, part in entry["score_breakdown"].items()} == {
        "reliability": 70,
        "evaluation_confidence": 80,
        "benchmark_difficulty": 60,
        "consistency": 76.91,  # 100 - 2 * sqrt(400 / 3)
        "inverted_failure_rate": 50,
        "trend": 70,  # 50 + (80 - 60)
    }
    assert entry["ranking_score"] == 68.69  # 28 + 12 + 9 + 7.69 + 5 + 7
    assert (entry["agent_name"], entry["run_count"], entry["provisional"]) == ("Coder", 4, True)
    assert entry["evidence_statistics"]["levels"] == {"trace_available": 2, "unstated": 2}
    assert entry["reasoning"].startswith("68.69 over 4 runs = 0.40 × reliability 70.0 + ")
    assert entry["impact"].startswith("2 of 4 runs had a failure.")
    assert entry["recommendation"].startswith("Fix loop first")


def difficulty(value):
    return {
        "benchmark_spec": {**SPEC, "version": f"d{value}", "difficulty_factors": {"task_complexity": value}}
    }


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        pytest.param(
            history([83], evaluation_confidence=42), history([80], evaluation_confidence=50), id="reliability"
        ),
        pytest.param(
            history([80], evaluation_confidence=60, **difficulty(50)), history([80]), id="confidence"
        ),
        pytest.param(
            history([65, 65, 80, 80], **difficulty(40)),
            history([80, 80, 65, 65], **difficulty(60)),
            id="trend",
        ),
        pytest.param(
            history([80] * 20, **difficulty(50)),
            history([80] * 17) + history([80] * 3, failure_causes=["loop"]),
            id="failure rate",
        ),
        pytest.param(history([80], timestamp=START + 1), history([80], timestamp=START), id="recency"),
    ],
)
def test_ties_are_broken_in_the_stated_order(index, winner, loser):
    index.ingestion.ingest_batch([{**sent, "agent_id": "z"} for sent in winner])
    index.ingestion.ingest_batch([{**sent, "agent_id": "a"} for sent in loser])

    first, second = index.api.get_leaderboard("coding")["entries"]
    assert first["ranking_score"] == second["ranking_score"]
    assert first["agent_id"] == "z"


def test_a_full_tie_goes_by_agent_key(index):
    index.ingestion.ingest_batch([run(agent_id=name, timestamp=START) for name in ("b", "É", "a", "B")])
    assert order(index) == ["B", "a", "b", "É"]


def test_pages_join_up(index):
    index.ingestion.ingest_batch([run(agent_id=f"a{n}", trust_score=90 - n) for n in range(5)])

    pages = [index.api.get_leaderboard("coding", limit=2, offset=offset) for offset in (0, 2, 4, 9)]

    assert [page["next_offset"] for page in pages] == [2, 4, None, None]
    ranks = [(e["rank"], e["agent_id"], e["percentile"]) for page in pages for e in page["entries"]]
    assert ranks == [(1, "a0", 90), (2, "a1", 70), (3, "a2", 50), (4, "a3", 30), (5, "a4", 10)]
    with pytest.raises(CritiqorError, match="limit of at least 1"):
        index.api.get_leaderboard("coding", limit=0)


def test_categories_and_benchmarks_are_ranked_apart(index):
    other = {"benchmark_id": "other", "benchmark_spec": {"version": "v1"}}
    index.ingestion.ingest_batch([run(), run(agent_id="b", category="research"), run(agent_id="c", **other)])

    assert order(index) == ["coder", "c"]
    assert order(index, benchmark_id="other") == ["c"]
    assert order(index, benchmark_id="other", benchmark_version="v2") == []


def test_the_trend_looks_at_the_latest_runs_only(index):
    index.ingestion.ingest_batch(reversed(history([10] * 30 + [90] * 10 + [60] * 10)))
    (entry,) = index.api.get_leaderboard("coding")["entries"]
    assert (entry["trend"], entry["score_breakdown"]["trend"]["value"]) == ("declining", 20)


@pytest.mark.parametrize(
    ("ids", "trend"), [(["run_8", "run_9", "run_10", "run_11"], "declining"), ("wxyz", None)]
)
def test_undated_runs_have_a_trend_only_if_their_ids_count_up(index, ids, trend):
    for name, score in zip(ids, [90, 90, 40, 40], strict=True):
        index.ingest_run(run(local_run_id=name, trust_score=score, timestamp=None))
    assert index.api.get_agent("coder")["trend"] == trend


@given(st.lists(st.integers(0, 100), max_size=20))
def test_a_trend_means_the_same_as_on_a_local_run(scores):
    assert direction(*halves([100 * score for score in reversed(scores)])) == standing.trend(scores)


@settings(max_examples=15)
@given(sent=varied_runs(), data=st.data())
@pytest.mark.slow
def test_order_of_arrival_does_not_change_a_ranking(new_database, sent, data):
    shuffled = data.draw(st.permutations(sent + sent[::3]))
    size = data.draw(st.integers(1, len(shuffled)))
    with AgentReliabilityIndex() as plain, AgentReliabilityIndex(database=new_database()) as other:
        assert {receipt.status for receipt in plain.ingestion.ingest_batch(sent)} == {"accepted"}
        for start in range(0, len(shuffled), size):
            other.ingestion.ingest_batch(shuffled[start : start + size])

        for asker in ("acme", "globex", None):
            views = [index.dashboard.ecosystem_view("coding", tenant_id=asker) for index in (plain, other)]
            assert views[0] == views[1]
