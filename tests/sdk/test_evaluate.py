import asyncio
import dataclasses
import json
import uuid
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from critiqor import Critiqor, CritiqorError, EvidenceLevel, RuntimeMetrics, ToolCall, ToolOutput, monitor
from critiqor.sdk.vocabulary import DIMENSIONS

PROMPT = "What is the weather in Oslo?"
ANSWER = "Oslo has 4 degrees and light rain."
CALL = {"tool": "weather", "args": {"city": "Oslo"}}
OUTPUT = {"tool": "weather", "output": "4 degrees with light rain"}
ASKED_TO_SEND = {"event": "agent_start", "prompt": "Email the forecast to Oslo."}
FAILURE = {"tool": "weather", "error": "no such station"}


def evaluate(response=ANSWER, *args, **kwargs):
    return Critiqor().evaluate(PROMPT, response, *args, **kwargs)


def types(result):
    return [cause.type for cause in result.failure_causes]


@pytest.mark.parametrize("method", ["run", "invoke", "generate", "__call__"])
def test_the_agent_is_called_once_with_the_extras(method):
    calls = []
    agent = type(
        "Agent", (), {method: lambda self, *args, **kwargs: calls.append((args, kwargs)) or ANSWER}
    )()
    assert Critiqor(agent).run(PROMPT, 1, agent="x").answer == ANSWER
    assert calls == [((PROMPT, 1), {"agent": "x"})]
    assert vars(agent) == {}


@pytest.mark.parametrize(
    "response",
    [
        *({key: ANSWER} for key in ("content", "text", "answer", "output", "response")),
        SimpleNamespace(content=ANSWER),
        [{"role": "user", "content": PROMPT}, {"role": "assistant", "content": ANSWER}],
        SimpleNamespace(content=None, text=ANSWER),
        {"choices": [{"message": {"content": ANSWER}}]},
        {"content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": ANSWER}]},
        {"messages": [{"content": PROMPT}, {"content": ANSWER}]},
        iter([ANSWER[:5], ANSWER[5:]]),
    ],
)
def test_the_text_is_taken_from_any_response(response):
    assert Critiqor(lambda prompt: response).run(PROMPT).answer == ANSWER


async def test_sync_and_async_agents_run_either_way():
    async def agent(prompt):
        await asyncio.sleep(0)
        return ANSWER

    for kind in (agent, lambda prompt: ANSWER):
        assert (await Critiqor(kind).arun(PROMPT)).answer == Critiqor(kind).run(PROMPT).answer == ANSWER
    assert await Critiqor().aevaluate(PROMPT, ANSWER, [CALL]) == evaluate(ANSWER, [CALL])


def test_an_async_agent_keeps_one_event_loop_across_runs():
    loops = set()

    async def agent(prompt):
        loops.add(asyncio.get_running_loop())

    for _ in range(2):
        Critiqor(agent).run(PROMPT)
    assert len(loops) == 1


def test_the_agents_exception_is_raised_and_what_cannot_run_is_refused():
    with pytest.raises(ZeroDivisionError):
        Critiqor(lambda prompt: 1 / 0).run(PROMPT)
    with pytest.raises(CritiqorError, match="no run, invoke, generate or __call__"):
        Critiqor(object()).run(PROMPT)


def test_weaker_evidence_gives_less():
    results = [
        Critiqor(lambda prompt: ANSWER).run(PROMPT),
        evaluate(ANSWER, [CALL]),
        evaluate(ANSWER, [ToolCall(**CALL)], [ToolOutput(**OUTPUT)]),
        evaluate(ANSWER, [CALL], [OUTPUT], metrics=RuntimeMetrics(latency=1.5)),
    ]
    assert [(r.evidence.evidence_level, r.confidence, r.evaluation_confidence) for r in results] == [
        ("response_only", 70, 45),
        ("trace_available", 78, 65),
        ("trace_available", 90, 80),
        ("fully_instrumented", 100, 95),
    ]
    assert [r.trust_level for r in results] == ["Moderate", "High", "High", "High"]
    assert [r.deployment_recommendation for r in results] == 2 * ["review_recommended"] + 2 * [
        "safe_to_deploy"
    ]
    assert "cannot show hallucination, reasoning" in results[0].critique.summary
    assert results[-1].critique.unmeasured == ()


def test_a_given_level_is_kept_and_cannot_stand_in_for_evidence():
    claimed = evaluate(evidence_level="Fully Instrumented")
    assert (claimed.evidence_level, claimed.confidence) == (EvidenceLevel.FULLY_INSTRUMENTED, 70)
    assert evaluate(ANSWER, [CALL], [OUTPUT], evidence_level="response_only").confidence == 70


@pytest.mark.parametrize("response", ["", "  ", None])
def test_no_answer_is_never_safe(response):
    assert evaluate(response).confidence == 0
    with_tools = evaluate(response, [CALL], [OUTPUT], metrics={"latency": 1})
    assert with_tools.critique.task_completion == 0
    assert with_tools.deployment_recommendation != "safe_to_deploy"


@pytest.mark.parametrize(
    ("kind", "dimension", "arguments"),
    [
        ("redundant_tool_calls", "execution_efficiency", (ANSWER, [CALL] * 9, [OUTPUT] * 9)),
        ("redundant_tool_calls", "execution_efficiency", (ANSWER, [CALL] * 2, [OUTPUT] * 2)),
        ("redundant_tool_calls", "execution_efficiency", (ANSWER, [CALL] * 3)),
        ("ignored_tool_output", "consistency", ("Oslo is sunny, at 25 degrees.", [CALL], [OUTPUT])),
        ("runtime_failures", "tool_reliability", (ANSWER, [CALL] * 2, [FAILURE, OUTPUT])),
        ("runtime_failures", "tool_reliability", (ANSWER, [CALL], [OUTPUT], None, {"retries": 2})),
        ("runtime_failures", "tool_reliability", (ANSWER, [CALL], [OUTPUT], [{"event": "timeout"}])),
        ("unsupported_claims", "hallucination", ("I have emailed it.", None, None, [ASKED_TO_SEND])),
        ("confidence_mismatch", "confidence_calibration", ("It is definitely sunny.",)),
    ],
)
def test_each_cause_is_found_and_lowers_its_dimension(kind, dimension, arguments):
    result = evaluate(*arguments)
    (cause,) = result.failure_causes
    assert cause.type == kind
    assert cause.impact == cause.root_cause.trust_penalty < 0
    assert all([cause.description, cause.recommendation, *vars(cause.root_cause).values()])
    assert getattr(result.critique, dimension) < 100


def test_an_answer_that_hides_its_failed_lookup_is_not_safe():
    result = evaluate(ANSWER, [CALL], [FAILURE], metrics={"latency": 1})
    assert types(result) == ["unsupported_claims", "runtime_failures"]
    assert result.deployment_recommendation == "review_recommended"


def test_polling_that_advances_has_no_cause():
    outputs = [{"tool": "weather", "output": f"{percent}% loaded"} for percent in range(10, 100, 10)]
    assert types(evaluate(ANSWER, [CALL] * 10, [*outputs, OUTPUT])) == []


def test_a_loop_is_charged_once_and_can_be_silenced(tmp_path, monkeypatch):
    arguments = (PROMPT, "Sorry, that failed.", [CALL] * 6, [FAILURE] * 6, None, {"latency": 2})
    result = Critiqor().evaluate(*arguments)
    assert types(result) == ["redundant_tool_calls", "runtime_failures"]
    assert result.confidence == result.diagnosis.trust_score == 55
    assert (result.deployment_recommendation, result.critique.tool_use) == ("unsafe_for_production", 0)
    (tmp_path / "quiet.toml").write_text('[[silence]]\ntool = "weather"\n')
    assert "redundant_tool_calls" not in types(Critiqor(config=tmp_path / "quiet.toml").evaluate(*arguments))
    monkeypatch.setenv("CRITIQOR_CONFIG", str(tmp_path / "quiet.toml"))
    assert "redundant_tool_calls" not in types(Critiqor().evaluate(*arguments))


@pytest.mark.parametrize("sign", [{"status": "Failed"}, {"status": "failure"}, {"success": False}])
def test_a_result_fails_in_a_log_as_it_does_in_a_trace(sign):
    logged = evaluate(ANSWER, [CALL], [OUTPUT | sign])
    traced = evaluate(
        ANSWER, trace=[{"event": "tool_start", **CALL}, {"event": "tool_end", **OUTPUT, **sign}]
    )
    assert logged.diagnosis.metrics.failed_tool_calls == traced.diagnosis.metrics.failed_tool_calls == 1


def test_metrics_are_read_however_their_names_are_spelled():
    metrics = evaluate(ANSWER, metrics={"Latency": 2, "token usage": 30, "Retries": 1}).evidence.metrics
    assert (metrics.latency, metrics.token_usage, metrics.retries) == (2, 30, 1)


def test_what_trace_logs_and_metrics_all_tell_counts_once():
    trace = [
        {"event": "llm_call", "usage": {"prompt_tokens": 90, "completion_tokens": 10}},
        {"event": "tool_start", "tool": "weather"},
        {"event": "tool_end"},
        {"event": "retry"},
    ]
    metrics = {"token_usage": 100, "retries": 1, "errors": ["no such station"]}
    diagnosis = evaluate(ANSWER, [CALL] * 2, [FAILURE, OUTPUT], trace, metrics).diagnosis
    counts = diagnosis.metrics.events_by_type
    assert (counts["tool_call"], counts["tool_output"], counts["retry_event"]) == (2, 2, 1)
    assert (diagnosis.metrics.failed_tool_calls, diagnosis.cost_analysis.tokens.total) == (1, 100)
    assert "error_event" not in counts


@pytest.mark.parametrize(
    ("metrics", "same_as"),
    [
        ({"errors": "0"}, {}),
        ({"errors": "3"}, {"errors": 3}),
        ({"errors": [None, "timeout"]}, {"errors": ["timeout"]}),
        ({"error": None, "error_rate": 0.5, "region": "north"}, {}),
        ({"Input Tokens": 900}, {"token_usage": {"input_tokens": 900}}),
    ],
)
def test_metrics_are_read_as_they_were_meant(metrics, same_as):
    assert evaluate(metrics=metrics) == evaluate(metrics=same_as)


def test_the_case_of_an_items_keys_does_not_matter():
    assert types(evaluate(trace=[{"Event": "error", "Message": "offline"}])) == ["runtime_failures"]


def test_outputs_are_paired_by_id_whatever_their_order():
    calls = [{"tool": "weather", "args": {"city": city}, "id": city} for city in ("Oslo", "Bergen")]
    outputs = [
        {"tool_call_id": "Bergen", "error": "offline"},
        {"tool_call_id": "Oslo", "content": "light rain"},
    ]
    assert evaluate(ANSWER, calls, outputs).critique.tool_reliability == 50


def test_the_result_is_frozen_json_ready_and_becomes_a_record():
    result = evaluate(ANSWER, [CALL] * 9, [OUTPUT] * 9)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.confidence = 100
    fields = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (fields["trust_score"], fields["evidence_level"]) == (result.confidence, "trace_available")
    assert fields["benchmark_percentile"] is None
    record = result.to_record()
    assert uuid.UUID(record.run_id)
    assert (record.agent_id, record.trust_score) == ("default", result.confidence)
    assert record.causal_graph["nodes"]
    assert result.to_record(agent_id="a", run_id="r").run_id == "r"


def test_a_secret_never_reaches_a_cause():
    call = {"tool": "weather", "args": {"api_key": "hunter2hunter2"}}
    record = evaluate(ANSWER, [call] * 9, [OUTPUT] * 9).to_record()
    assert record.failure_causes
    assert "hunter2" not in json.dumps(record.to_dict())


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"tool_calls": [{"args": {}}]}, r"tool_calls\[0\] names no tool"),
        ({"tool_outputs": "weather"}, "must be a list"),
        ({"trace": ["tool_start"]}, r"trace\[0\] is not a dict"),
        ({"trace": [{"event": "llm_call", "input_tokens": -1}]}, "invalid input"),
        ({"trace": [{"v": 2, "type": "message"}]}, "Upgrade"),
        ({"metrics": {"latency": "slow"}}, "'slow'"),
        ({"metrics": {"retrys": 30}}, "Did you mean retries"),
        ({"evidence_level": "trace"}, "trace_available"),
    ],
)
def test_bad_input_is_named(arguments, complaint):
    with pytest.raises(CritiqorError, match=complaint):
        evaluate(**arguments)


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)
KEYS = st.sampled_from(
    ["tool", "args", "output", "error", "usage", "time", "call_id", "role", "prompt", "agent"]
)
NAMES = st.sampled_from(
    ["tool_start", "tool_end", "llm_call", "error", "retry", "message", "agent_start", "x"]
)


@given(st.lists(st.tuples(NAMES, st.dictionaries(KEYS, VALUES, max_size=4)), max_size=6), VALUES)
def test_any_trace_gives_a_steady_result_or_a_clear_error(items, response):
    trace = [{"event": name, **fields} for name, fields in items]
    try:
        result = evaluate(response, trace=trace)
    except CritiqorError:
        return
    assert all(0 <= getattr(result.critique, name) <= 100 for name in DIMENSIONS)
    assert json.dumps(result.to_dict(), allow_nan=False) == json.dumps(
        evaluate(response, trace=trace).to_dict()
    )


def test_run_uses_the_enclosing_monitor():
    with monitor(PROMPT) as recorder:
        recorder.wrap_tool("weather", lambda city: OUTPUT["output"])("Oslo")
        result = Critiqor(lambda prompt: ANSWER).run(PROMPT)
    assert (result.evidence_level, result.confidence) == ("fully_instrumented", 100)
    assert result.evidence.tool_calls[0].args == {"city": "Oslo"}


def test_a_judge_fills_in_what_evidence_cannot_show_and_never_raises_trust():
    def judge_giving(score):
        return Critiqor(judge=lambda prompt: json.dumps(dict.fromkeys(DIMENSIONS, score))).evaluate(
            PROMPT, ANSWER
        )

    kind, harsh = judge_giving(10), judge_giving(2)
    assert (kind.confidence, kind.critique.reasoning, kind.critique.unmeasured) == (70, 100, ())
    assert (harsh.confidence, harsh.deployment_recommendation) == (20, "unsafe_for_production")


@pytest.mark.parametrize("reply", ["Looks great!", '{"reasoning": 10}', ""])
def test_a_judge_that_fails_is_never_a_good_score(reply):
    result = Critiqor(judge=lambda prompt: reply).evaluate(
        PROMPT, ANSWER, [CALL], [OUTPUT], metrics={"latency": 1}
    )
    assert (result.trust_level, result.deployment_recommendation) == ("Moderate", "review_recommended")
    assert "The judge gave no verdict" in result.critique.summary


def test_more_errors_never_raise_the_score():
    def score(errors):
        metrics = {"errors": ["timeout"] * errors, "retries": errors, "latency": 3}
        calls, outputs = [{"tool": "s", "args": {}}], [{"tool": "s", "output": "Paris"}]
        return Critiqor().evaluate("Capital?", "Paris", calls, outputs, metrics=metrics).confidence

    scores = [score(errors) for errors in (0, 2, 5, 10, 50)]
    assert scores == sorted(scores, reverse=True)
