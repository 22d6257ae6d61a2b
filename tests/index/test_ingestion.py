import math
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from critiqor.errors import CritiqorError
from critiqor.index import BenchmarkSpec, projection
from tests.index.payloads import SPEC, START, run


def without(payload, *names):
    return {name: value for name, value in payload.items() if name not in names}


def nested(depth):
    value = {}
    for _ in range(depth):
        value = {"in": value}
    return value


def test_a_run_is_kept_processed_and_as_it_came(index):
    graph = {"nodes": [{"id": "e1"}], "edges": []}
    causes = [{"type": "loop", "severity": "High", "description": "NUL \0 and \ud83d"}]
    sent = run(category=" Customer Support", failure_causes=causes, causal_graph=graph, ticket=7)

    receipt = index.ingest_run(sent)

    stored = index.store.get_run(receipt.run_id)
    assert (receipt.status, receipt["visibility"]) == ("accepted", "private")
    assert (stored["category"], stored["causal_graph"]) == ("customer_support", graph)
    assert stored["failure_causes"] == [{"type": "loop", "severity": "high", "description": "NUL \0 and ?"}]
    assert (stored["raw"]["category"], stored["raw"]["ticket"]) == (" Customer Support", 7)


def test_a_run_emits_the_five_events(index):
    index.ingest_run(run(failure_causes=["loop"], causal_graph={"nodes": [], "edges": []}))

    assert [(event.sequence_id, event.event_type) for event in index.events] == [
        (1, "RunIngested"),
        (2, "FailureDetected"),
        (3, "CausalGraphGenerated"),
        (4, "BenchmarkComputed"),
        (5, "LeaderboardUpdated"),
    ]


@pytest.mark.parametrize(
    ("payload", "named"),
    [
        (without(run(), "agent_id"), "agent_id"),
        (without(run(), "benchmark_id"), "benchmark_id"),
        (without(run(), "benchmark_spec"), "coding_v1 is unknown"),
        (without(run(), "trust_score", "scores"), "no trust_score"),
        (run(benchmark_spec=without(SPEC, "version")), "benchmark_spec.version"),
        (run(benchmark_spec={**SPEC, "benchmark_id": "other"}), "another benchmark"),
        (run(benchmark_spec={**SPEC, "difficulty_factors": {"task_complexity": 101}}), "task_complexity"),
        (run(benchmark_spec={**SPEC, "weights": {"resoning": 1}}), "resoning"),
        (run(benchmark_spec={"version": "v1", "difficulty": {}}), "write difficulty_factors, not difficulty"),
        (run(scores=[90]), "scores"),
        (run(scores={"reasoning": "high"}), "scores.reasoning"),
        (run(failure_causes={"type": "loop"}), "failure_causes"),
        (run(failure_causes=[{}]), "failure_causes.0.type"),
        (run(trust_score=101), "trust_score"),
        (run(trust_score=True), "trust_score"),
        (run(trust_score=math.nan), "not plain JSON"),
        (run(agent_id="a\0b"), "cannot be printed"),
        (run(agent_id="  "), "agent_id"),
        (run(visibility="everyone"), "visibility"),
        (run(timestamp="01/02/2026"), "ISO 8601"),
        (run(timestamp=START * 1000), "timestamp"),
        (run(causal_graph=nested(500)), "not plain JSON"),
        (run(note="x" * 2**18), "256 KiB"),
        (run(note=object()), "not plain JSON"),
        (run(schema_version=2), "Upgrade Critiqor"),
        ([run()], "JSON object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_run_is_refused_before_storage(index, payload, named):
    with pytest.raises(CritiqorError, match=named):
        index.ingest_run(payload)
    assert (len(index.events), index.store.tenants.all()) == (0, [])


def test_a_duplicate_changes_nothing_however_it_is_spelt(index):
    sent = run(timestamp=START)
    first = index.ingest_run(sent)
    events = list(index.events)

    for again in (
        dict(reversed(sent.items())),
        without(sent, "benchmark_spec"),
        {**sent, "benchmark_spec": BenchmarkSpec(**SPEC)},
        {**sent, "trust_score": 80.0, "category": "Coding", "timestamp": "2027-01-15t09:00:00+01:00"},
        {**sent, "benchmark_spec": {**SPEC, "description": "Repairs"}},
        {**sent, "visibility": "public"},
    ):
        assert index.ingest_run(again) == first.model_copy(update={"status": "duplicate"})
    assert list(index.events) == events


def test_the_run_hash_never_changes_between_releases(index):
    receipt = index.ingest_run(run(local_run_id="run_001", timestamp=START))
    assert receipt.run_hash == "f1593d196caf928eb38020c055a7f98d85e8ad8d2b456bb36ce340b110de48df"


def test_a_benchmark_version_is_fixed_once_sent(index):
    harder = {**SPEC, "difficulty_factors": {"task_complexity": 100}}
    index.ingest_run(run())

    with pytest.raises(CritiqorError, match="new version"):
        index.ingest_run(run(benchmark_spec=harder))
    index.ingest_run(run(benchmark_spec={**harder, "version": "v2.0"}))
    with pytest.raises(CritiqorError, match="Name one in benchmark_version"):
        index.ingest_run(run(benchmark_spec=None))
    index.ingest_run(run(benchmark_spec=None, benchmark_version="v2.0"))

    uses = index.api.get_agent("coder")["benchmark_metadata"]
    assert [(use["version"], use["difficulty"], use["runs"]) for use in uses] == [
        ("v1.0", 60, 1),
        ("v2.0", 100, 2),
    ]


def test_without_a_trust_score_the_weights_give_one(index):
    index.ingest_run(run(trust_score=None, scores={"reasoning": 100, "tool_reliability": 30, "speed": 0}))
    assert index.api.get_agent("coder")["trust_score"] == 70


def test_a_batch_gives_each_run_its_own_receipt(index):
    first = run()
    receipts = index.ingestion.ingest_batch([first, run(scores=1), first, run(benchmark_spec=None), None])
    assert [r.status for r in receipts] == ["accepted", "refused", "duplicate", "accepted", "refused"]
    assert index.api.get_agent("coder")["run_count"] == 2


def test_a_run_and_its_events_commit_together(index, monkeypatch):
    def fail(event):
        raise MemoryError

    monkeypatch.setattr(projection, "_run_row", fail)  # by then the events are inserted
    with pytest.raises(MemoryError):
        index.ingest_run(run())
    assert (len(index.events), index.store.list_runs().runs) == (0, [])


@pytest.mark.parametrize(
    "statement",
    ["UPDATE runs SET trust = 1", "DELETE FROM runs", "UPDATE events SET payload = ''", "DELETE FROM events"],
)
def test_the_database_itself_keeps_runs_immutable(index, statement):
    index.ingest_run(run())
    with pytest.raises(CritiqorError, match="immutable"), index.store.database.writing() as connection:
        connection.execute(sa.text(statement))


def test_threads_that_send_the_same_runs_store_each_once(index):
    sent = [run() for _ in range(10)]
    with ThreadPoolExecutor(4) as threads:
        receipts = list(threads.map(index.ingest_run, sent * 4))
    assert sum(receipt.status == "accepted" for receipt in receipts) == 10


def test_a_bad_question_is_not_blamed_on_the_database(index):
    for question in (
        lambda: index.store.get_run("a\0"),
        lambda: index.store.list_runs(agent_id="a\0"),
        lambda: index.events.read(limit=-1),
    ):
        with pytest.raises(ValueError, match=r"cannot be printed|limit of at least 1"):
            question()
