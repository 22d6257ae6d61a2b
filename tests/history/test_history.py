import json
import random
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

import critiqor
from critiqor import CritiqorError, analyze_trends, load_evaluations, save_evaluation
from tests.history.evaluations import evaluated, scored

PATH = Path("critiqor_evaluations.jsonl")


def test_records_come_back_as_they_were_saved():
    assert load_evaluations() == []
    saved = [
        save_evaluation(evaluated(9), agent_id="a"),
        save_evaluation(evaluated(), path=PATH, agent_id="b"),
    ]
    assert load_evaluations(PATH) == saved
    assert load_evaluations(str(PATH), agent_id="b") == saved[1:]
    assert "Weather in Oslo" not in PATH.read_text()


def test_concurrent_writers_lose_nothing():
    records = scored(*range(100), causal_graph={"padding": "x" * 20_000})
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        list(pool.map(save_evaluation, records))
    assert sorted(load_evaluations(), key=lambda record: record.trust_score) == records


@pytest.mark.parametrize("before", [0, 1, 2])
def test_a_torn_line_loses_only_itself(before, caplog):
    saved = [save_evaluation(record) for record in scored(*range(before))]
    with PATH.open("a") as file:
        file.write('{"schema_version":1,"run_id":"cut sho')
    assert load_evaluations() == saved
    saved.append(save_evaluation(evaluated()))
    assert load_evaluations() == saved
    assert "1 unreadable line" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_an_editor_reads_the_same(encoding):
    saved = [save_evaluation(evaluated(times)) for times in (1, 9)]
    PATH.write_bytes(PATH.read_text().replace("\n", "\r\n\r\n").encode(encoding))
    assert load_evaluations() == saved


def test_a_newer_file_is_refused():
    PATH.write_text('{"schema_version": 2, "trust_score": 90}\n')
    with pytest.raises(CritiqorError, match="Upgrade"):
        load_evaluations()


def test_results_records_and_dicts_compare_alike():
    before, after = evaluated(9), evaluated()
    comparison = critiqor.compare_runs(before, after)
    assert comparison == critiqor.compare_runs(before.to_record(), after.to_dict())
    assert (comparison.trust_change, comparison.changes["execution_efficiency"]) == (45, 45)
    assert "improved by 45 points" in comparison.summary
    assert comparison.resolved_causes == ["redundant_tool_calls"]


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ((), "insufficient_data"),
        ((50, 90), "insufficient_data"),
        ((90, 88, 91, 70, 72, 69), "declining"),
        ((50, 52, 80, 83), "improving"),
        ((60, 95, 70, 90, 65, 99), "steady"),
    ],
)
def test_trends_tell_a_change_from_noise(scores, expected):
    assert analyze_trends(scored(*scores)).trust_trend == expected


def test_noise_is_seldom_a_trend():
    noise = random.Random(1)
    trends = [analyze_trends(scored(*(noise.randint(60, 100) for _ in range(20)))) for _ in range(200)]
    assert sum(trend.trust_trend != "steady" for trend in trends) < 20


def test_percentiles_insights_and_dashboard_data():
    good, bad = evaluated(), evaluated(9)
    records = [result.to_record() for result in (bad, bad, good, good)]
    assert (critiqor.benchmark_run(good, records), critiqor.benchmark_run(good, [])) == (75, None)
    assert (critiqor.add_benchmark(bad, records).benchmark_percentile, bad.benchmark_percentile) == (25, None)
    trends = analyze_trends(records)
    assert (trends.reasoning_change, trends.hallucination_change, trends.tool_reliability_change) == (
        45,
        0,
        0,
    )
    assert "redundant_tool_calls, in 2 of 4 runs" in critiqor.generate_insights(records).summary
    benchmark = critiqor.CritiqorBenchmark(name="Nightly", agent_type="coding").run(lambda prompt: "66")
    data = critiqor.ReliabilityDashboardData(run_history=records, benchmarks=[benchmark])
    trend, (standing,), (failure,) = json.loads(
        json.dumps([data.get_trends(), data.get_benchmarks(), data.get_failures()])
    )
    assert (trend["trust_trend"], standing["name"], failure["impact"]) == ("improving", "Nightly", -90)


def test_a_trace_without_a_finding_is_explained_in_its_order():
    trace = [
        {"event": "prompt_ambiguity"},
        {"event": "tool_start", "tool": "search"},
        {"event": "tool_end", "output": "Tabby"},
    ]
    graph = critiqor.build_causal_graph(
        trace=trace, failure_event="ignored_tool_output", run_id="r1"
    ).to_dict()
    assert [edge["relation"] for edge in graph["edges"]] == ["precedes"] * 3
    assert critiqor.explain_failure_chain("r1") == (
        "Prompt ambiguity -> The agent called search -> The tool returned: Tabby -> Ignored tool output"
    )
    with pytest.raises(CritiqorError, match="build_causal_graph"):
        critiqor.explain_failure_chain("unknown")


def test_a_finding_gives_edges_that_are_causes():
    step = [
        {"event": "tool_start", "tool": "search", "args": {"q": 1}},
        {"event": "tool_end", "error": "no index"},
    ]
    graph = critiqor.build_causal_graph(trace=step * 6, failure_event="redundant_tool_calls")
    assert {edge.relation for edge in graph.edges} == {"causes"}
    assert "called 6 times" in critiqor.explain_failure_chain(graph.run_id)


def test_a_failure_is_found_however_its_name_is_spelled():
    trace = [{"event": "tool_start", "tool": "search"}, {"event": "tool_end", "output": "Lima"}] * 9
    graph = critiqor.build_causal_graph(trace, "Redundant tool calls")
    assert (graph.failure_event, graph.edges[0].relation) == ("redundant_tool_calls", "causes")
