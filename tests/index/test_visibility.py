import pytest
from hypothesis import given, settings

from critiqor.errors import CritiqorError
from critiqor.index import AgentReliabilityIndex
from tests.index.payloads import SPEC, run, varied_runs


def sight(index, asker):
    """Whether the asker finds the run: in totals, by name, and on its benchmark's leaderboard."""
    board, on_benchmark = (
        index.api.get_leaderboard("coding", tenant_id=asker, benchmark_id=name)
        for name in (None, "coding_v1")
    )
    return index.api.get_failures(tenant_id=asker)["runs"], board["total"], on_benchmark["total"]


@pytest.mark.parametrize(
    ("visibility", "other_tenant", "no_key"),
    [
        ("private", (0, 0, 0), (0, 0, 0)),
        ("anonymous", (1, 0, 0), (1, 0, 0)),
        ("shared", (1, 1, 0), (0, 0, 0)),
        ("public", (1, 1, 0), (1, 1, 0)),
        ("public_benchmark_opt_in", (1, 1, 1), (1, 1, 1)),
    ],
)
def test_each_visibility_means_one_thing_and_private_takes_it_back(index, visibility, other_tenant, no_key):
    receipt = index.ingest_run(run(tenant_id="acme", visibility=visibility))
    assert [sight(index, asker) for asker in ("acme", "globex", None)] == [(1, 1, 1), other_tenant, no_key]

    index.ingestion.set_visibility(receipt.run_id, "private", tenant_id="acme")
    assert [sight(index, asker) for asker in ("acme", "globex", None)] == [(1, 1, 1), (0, 0, 0), (0, 0, 0)]


def test_one_team_sees_its_private_runs_without_naming_itself(index):
    receipt = index.ingest_run(run(tenant_id="acme"))

    assert index.api.get_leaderboard("coding")["total"] == 1
    assert index.api.get_agent("coder")["tenant_id"] == "acme"
    assert index.dashboard.ecosystem_view("coding")["trust_scores"]["runs"] == 1
    assert [sight(index, asker) for asker in ("default", None)] == [(0, 0, 0)] * 2
    index.ingestion.set_visibility(receipt.run_id, "shared")
    assert (
        index.store.get_run(receipt.run_id)["visibility"]
        == index.store.list_runs().runs[0].visibility
        == "shared"
    )


def test_among_several_tenants_a_caller_who_names_none_sees_nothing_private(index):
    index.ingestion.ingest_batch([run(tenant_id=name) for name in ("acme", "globex")])

    assert index.dashboard.ecosystem_view("coding")["trust_scores"]["runs"] == 0
    assert (index.api.get_leaderboard("coding")["entries"], index.store.list_runs().runs) == ([], [])
    with pytest.raises(CritiqorError, match="tenant's name"):
        index.store.list_runs(tenant_id=None)


def test_the_tenant_scope_leaves_others_out(index):
    index.ingestion.ingest_batch([run(tenant_id=name, visibility="public") for name in ("acme", "globex")])
    entries = index.api.get_leaderboard("coding", tenant_id="acme", scope="tenant")["entries"]
    assert [entry["tenant_id"] for entry in entries] == ["acme"]


def test_anonymous_runs_cannot_be_traced_to_an_agent_or_tenant(index):
    index.ingest_run(run(tenant_id="acme", visibility="public"))
    index.ingest_run(run(tenant_id="acme", visibility="anonymous", trust_score=5, failure_causes=["loop"]))

    detail = index.api.get_agent("coder", tenant_id="globex")

    assert (detail["run_count"], detail["trust_percentile"], detail["failures"]["failures"]) == (1, 75, [])
    assert index.api.get_failures(tenant_id="globex", owner="acme")["failures"] == []
    assert index.api.get_failures(tenant_id="globex")["dominant_failure"] == "loop"


def test_a_private_run_does_not_show_in_duplicate_or_benchmark_answers(index):
    sent = run()
    index.ingest_run({**sent, "tenant_id": "acme"})

    with pytest.raises(CritiqorError, match="unknown"):
        index.ingest_run({**sent, "tenant_id": "globex", "benchmark_spec": None})
    assert index.ingest_run({**sent, "tenant_id": "globex"}).status == "accepted"
    assert (
        index.ingest_run(run(tenant_id="initech", benchmark_spec={**SPEC, "weights": {}})).status
        == "accepted"
    )


@settings(max_examples=15)
@given(visible=varied_runs(), private=varied_runs(tenants=["acme"], visibilities=["private"]))
@pytest.mark.slow
def test_private_runs_change_no_figure_that_others_see(new_database, visible, private):
    def seen(asker):
        view = index.dashboard.ecosystem_view("coding", tenant_id=asker)
        entries = view["leaderboard"]["entries"]
        return view, [
            index.api.get_agent(e["agent_id"], owner=e["tenant_id"], tenant_id=asker) for e in entries
        ]

    with AgentReliabilityIndex(database=new_database()) as index:
        index.ingestion.ingest_batch(visible)
        before = seen("globex"), seen(None)
        index.ingestion.ingest_batch(private)
        assert (seen("globex"), seen(None)) == before
