from datetime import UTC, datetime

import pytest

from critiqor.errors import CritiqorError
from tests.index.payloads import SPEC, START, history, run

DAY = 86_400


def test_a_change_that_made_an_agent_worse_is_a_regression(index):
    scores = {0: [90, 92, 88], 1: [91, 89], 7: [70, 72, 68]}
    index.ingestion.ingest_batch(
        run(trust_score=score, timestamp=START + day * DAY) for day in scores for score in scores[day]
    )

    trends = index.api.get_trends("coder", since=START + 7 * DAY)

    assert (trends["regression"], trends["change"]) == (True, -20)
    assert trends["summary"] == "Trust went from 90.0 (5 runs) to 70.0 (3 runs), which is a regression."
    assert [(day["date"], day["runs"], day["trust_score"]) for day in trends["days"]] == [
        ("2027-01-15", 3, 90),
        ("2027-01-16", 2, 90),
        ("2027-01-22", 3, 70),
    ]
    assert index.api.get_trends("coder", since=START + 9 * DAY)["direction"] is None


def test_noise_is_not_a_regression(index):
    index.ingestion.ingest_batch(history([95, 60, 90, 55, 85, 60]))
    trends = index.api.get_trends("coder")
    assert (trends["change"], trends["direction"], trends["regression"]) == (-15, "steady", False)


def test_the_dominant_failure_is_the_one_in_most_runs(index):
    causes = [["cost"] * 5, ["loop"], ["loop"], []]
    index.ingestion.ingest_batch([run(failure_causes=each) for each in causes])
    index.ingest_run(run(agent_id="other", category="research", failure_causes=["stall"]))

    assert (
        index.api.get_failures("coder")
        == index.api.get_failures(category="coding")
        == {
            "runs": 4,
            "runs_with_failures": 3,
            "dominant_failure": "loop",
            "failures": [
                {"type": "loop", "count": 2, "runs": 2, "share_of_runs": 0.5},
                {"type": "cost", "count": 5, "runs": 1, "share_of_runs": 0.25},
            ],
        }
    )
    assert index.api.get_failures()["runs"] == 5


def test_comparing_names_a_winner_only_beyond_the_noise(index):
    for agent, scores in {"a": [60, 62, 61], "b": [90, 91, 92], "c": [40, 90, 65]}.items():
        index.ingestion.ingest_batch(history(scores, agent_id=agent))

    clear, close = index.api.compare_agents("a", "b"), index.api.compare_agents("a", "c")

    assert (clear["more_reliable"], clear["trust_change"], clear["b"]["rank"]) == ("b", 30, 1)
    assert index.api.compare_agents("b", "a")["more_reliable"] == "a"
    assert (close["more_reliable"], close["trust_change"]) == (None, 4)


def test_benchmark_statistics(index):
    index.ingestion.ingest_batch(history(range(10, 101, 10)))

    found = index.api.get_benchmark("coding_v1", version="v1.0")

    scores = found["trust_scores"]
    assert [scores[name] for name in ("runs", "mean", "p10", "median", "p90")] == [10, 55, 10, 50, 90]
    assert [band["runs"] for band in scores["histogram"]] == [0, 1, 1, 1, 1, 1, 1, 1, 1, 2]
    assert (found["weighted_score"], found["specs"]) == (90, [SPEC])


def test_an_agent_is_shown_in_the_category_of_its_latest_run(index):
    index.ingestion.ingest_batch(
        [run(category="research"), *history([70, 90]), run(agent_id="b", trust_score=10)]
    )

    detail = index.dashboard.agent_detail_view("coder")

    assert (detail["category"], detail["categories"]) == ("coding", ["coding", "research"])
    assert (detail["rank"], detail["ranked_agents"], detail["trust_percentile"]) == (1, 2, 67)
    assert [recent["trust_score"] for recent in detail["recent_runs"]] == [90, 70]
    assert index.api.get_agent("coder", category="research")["run_count"] == 1


def test_agents_of_one_name_are_told_apart_by_owner(index):
    for tenant, score in (("acme", 90), ("globex", 40)):
        index.ingest_run(run(tenant_id=tenant, trust_score=score, visibility="public"))

    assert index.api.get_agent("coder", tenant_id="globex")["trust_score"] == 40
    assert index.api.get_agent("coder", tenant_id="globex", owner="acme")["trust_score"] == 90
    with pytest.raises(CritiqorError, match=r"Several tenants .*\(acme, globex\)"):
        index.api.get_agent("coder")


def test_an_empty_index_invents_nothing(index):
    view = index.dashboard.ecosystem_view("coding")
    assert (view["leaderboard"]["entries"], view["trust_scores"]["mean"]) == ([], None)
    assert view["failure_distribution"]["dominant_failure"] is None
    with pytest.raises(CritiqorError, match="No agent coder"):
        index.api.get_agent("coder")


def test_the_time_of_a_change_is_read_as_a_runs_time_is(index):
    index.ingestion.ingest_batch([run(timestamp=f"2027-01-0{day}") for day in (1, 2, 3)])

    for since in ("2027-01-03", datetime(2027, 1, 3, tzinfo=UTC)):
        assert index.api.get_trends("coder", since=since)["runs_before"] == 2
    for since in ("last week", float("nan")):
        with pytest.raises(CritiqorError, match="The time is not valid"):
            index.api.get_trends("coder", since=since)
