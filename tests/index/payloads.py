"""Valid payloads to vary."""

from itertools import count

from hypothesis import strategies as st

from critiqor.index.visibility import MEANINGS

START = 1_800_000_000
SPEC = {
    "benchmark_id": "coding_v1",
    "category": "coding",
    "version": "v1.0",
    "weights": {"reasoning": 0.4, "tool_use": 0.3, "hallucination": 0.2, "confidence_calibration": 0.1},
    "difficulty_factors": {
        "task_complexity": 80,
        "tool_usage_requirements": 70,
        "multi_step_reasoning": 60,
        "retrieval_dependency": 30,
    },
}
_numbers = count(1)


def run(**fields):
    """Each is a new run, a second later than the one before."""
    number = next(_numbers)
    return {
        "agent_id": "coder",
        "category": "coding",
        "benchmark_id": "coding_v1",
        "benchmark_spec": SPEC,
        "local_run_id": f"run_{number:03d}",
        "timestamp": START + number,
        "trust_score": 80,
        "scores": {"reasoning": 90},
        "failure_causes": [],
        **fields,
    }


def history(scores, **fields):
    return [run(trust_score=score, **fields) for score in scores]


def varied_runs(tenants=("acme", "globex"), visibilities=tuple(MEANINGS), **size):
    """Few agents, times and scores, so that ties are common."""
    one = st.fixed_dictionaries(
        {
            "tenant_id": st.sampled_from(tenants),
            "agent_id": st.sampled_from(["a", "b", "Ç"]),
            "agent_name": st.sampled_from([None, "First", "Second"]),
            "timestamp": st.none() | st.sampled_from([START, START + 1, START + 86_400]),
            "trust_score": st.sampled_from([0, 50, 100]) | st.floats(0, 100),
            "evaluation_confidence": st.none() | st.floats(0, 100),
            "failure_causes": st.lists(st.sampled_from([{"type": "loop"}, {"type": "cost"}]), max_size=3),
            "causal_graph": st.sampled_from([None, {"nodes": [{"id": "é\u2028"}], "edges": []}]),
            "visibility": st.sampled_from(visibilities),
        }
    )
    return st.lists(one, **{"min_size": 1, "max_size": 25, **size}).map(
        lambda runs: [
            run(**fields, local_run_id=f"r{n % 3}-{n}" if n % 4 == 0 else f"run_{n}")
            for n, fields in enumerate(runs)
        ]
    )
