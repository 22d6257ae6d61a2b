import json

import pytest

from critiqor.importing.formats import read_file
from critiqor.testing import findings
from critiqor_adapters.otel.events import SpanEvents, events_from_spans
from critiqor_adapters.otel.messages import ADK_CONTENT
from critiqor_adapters.otel.spans import parts_of
from tests.adapters.test_chat import DIALECTS
from tests.importing.logs import (
    events_in,
    format_of,
    of_type,
    otlp,
    span,
    story,
    tokens,
    write_json,
    write_lines,
)

OSLO = {"city": "Oslo"}
WEATHER = [
    ("user", "Weather?"),
    ("call", "weather", OSLO),
    ("result", "weather", "Rain"),
    ("assistant", "It rains."),
]
USAGE = {
    "gen_ai.usage.input_tokens": 100,
    "gen_ai.usage.output_tokens": 5,
    "gen_ai.usage.cache_read.input_tokens": 60,
}
CHAT = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m", **USAGE}
AGENT = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "forecaster"}
TOOL = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "weather"}


def parts(role, **part):
    return {"role": role, "parts": [part]}


def latest_conventions():
    ask = parts("user", type="text", content="Weather?")
    call = parts("assistant", type="tool_call", id="c1", name="weather", arguments=OSLO)
    result = parts("tool", type="tool_call_response", id="c1", response="Rain")
    answer = parts("assistant", type="text", content="It rains.")
    first = {**CHAT, "gen_ai.input.messages": [ask], "gen_ai.output.messages": [call]}
    second = {**CHAT, "gen_ai.input.messages": [ask, call, result], "gen_ai.output.messages": [answer]}
    tool = {**TOOL, "gen_ai.tool.call.id": "c1", "gen_ai.tool.call.result": "Rain"}
    return first, tool, second


def indexed_attributes():
    def message(prefix, **fields):
        return {f"gen_ai.{prefix}.{name}": value for name, value in fields.items()}

    usage = {
        "gen_ai.usage.prompt_tokens": 100,
        "gen_ai.usage.completion_tokens": 5,
        "gen_ai.usage.cache_read_input_tokens": 60,
    }
    ask = message("prompt.0", role="user", content="Weather?") | usage | {"llm.request.type": "chat"}
    call = {
        "role": "assistant",
        "tool_calls.0.id": "c1",
        "tool_calls.0.name": "weather",
        "tool_calls.0.arguments": OSLO,
    }
    second = (
        ask
        | message("prompt.1", **call)
        | message("prompt.2", role="tool", tool_call_id="c1", content="Rain")
    )
    tool = {
        "traceloop.span.kind": "tool",
        "traceloop.entity.name": "weather",
        "traceloop.entity.output": "Rain",
    }
    return ask | message("completion.0", **call), tool, second | message("completion.0", content="It rains.")


def openinference():
    def message(prefix, **fields):
        return {f"llm.{prefix}.message.{name}": value for name, value in fields.items()}

    counts = {"prompt": 100, "completion": 5, "prompt_details.cache_read": 60}
    ask = {f"llm.token_count.{name}": value for name, value in counts.items()} | {
        "openinference.span.kind": "LLM"
    }
    ask |= message(
        "input_messages.0",
        **{
            "role": "user",
            "contents.0.message_content.type": "text",
            "contents.0.message_content.text": "Weather?",
        },
    )
    asked = {"id": "c1", "function.name": "weather", "function.arguments": OSLO}
    call = {"role": "assistant", **{f"tool_calls.0.tool_call.{name}": value for name, value in asked.items()}}
    second = (
        ask
        | message("input_messages.1", **call)
        | message("input_messages.2", role="tool", tool_call_id="c1", content="Rain")
    )
    tool = {
        "openinference.span.kind": "TOOL",
        "tool.name": "weather",
        "input.value": OSLO,
        "output.value": "Rain",
    }
    return (
        ask | message("output_messages.0", **call),
        tool,
        second | message("output_messages.0", role="assistant", content="It rains."),
    )


def langchain_callbacks():
    first, tool, second = indexed_attributes()
    message = {"id": ["langchain", "ToolMessage"], "kwargs": {"content": "Rain", "tool_call_id": "c1"}}
    tool["traceloop.entity.input"] = {"input_str": str(OSLO), "inputs": OSLO, "kwargs": {"color": "green"}}
    tool["traceloop.entity.output"] = {"output": message, "kwargs": {"color": "green"}}
    return first, tool, second


def openinference_for_langchain():
    first, tool, second = openinference()
    return first, tool | {"output.value": {"type": "tool", "data": {"content": "Rain"}}}, second


def raw_requests():
    ask, call, result, answer = DIALECTS["chat completions"]
    ask = ask | {"content": "Weather?"}

    def model_call(messages, reply):
        response = {"choices": [{"message": reply}]}
        return {**CHAT, "input.value": {"messages": messages}, "output.value": response}

    return model_call([ask], call), openinference()[1], model_call([ask, call, result], answer)


def ai_sdk():
    ask, call, result, _ = DIALECTS["ai sdk"]
    ask = ask | {"content": "Weather?"}
    first = {**CHAT, "ai.prompt.messages": [ask], "ai.response.toolCalls": call["content"]}
    second = {**CHAT, "ai.prompt.messages": [ask, call, result], "ai.response.text": "It rains."}
    return (
        first,
        {"ai.toolCall.name": "weather", "ai.toolCall.id": "c1", "ai.toolCall.result": "Rain"},
        second,
    )


def google_adk():
    _, call, result, answer = DIALECTS["gemini"]
    ask = {"role": "user", "parts": [{"text": "Weather?"}]}

    def model_call(contents, reply):
        request, response = ADK_CONTENT
        return {**CHAT, request: {"contents": contents}, response: {"content": reply}}

    tool = {**TOOL, "gcp.vertex.agent.tool_call_args": OSLO, "gcp.vertex.agent.tool_response": "Rain"}
    return model_call([ask], call), tool, model_call([ask, call, result], answer)


def made_up_ids():
    first, tool, second = latest_conventions()
    return first, tool | {"gen_ai.tool.call.id": "its own", "gen_ai.tool.call.arguments": OSLO}, second


def trace(convention, tool_span=True):
    """In the order in which the spans end."""
    first, tool, second = convention()
    tools = [span(3, "tool", 3, 4, tool, parent=1)] if tool_span else []
    totals = {name: 2 * count for name, count in USAGE.items()}
    return [
        span(2, "chat", 1, 2, first, parent=1),
        *tools,
        span(4, "chat", 5, 6, second, parent=1),
        span(1, "run", 0, 7, AGENT | totals),
    ]


@pytest.mark.parametrize(
    "convention",
    [
        *(latest_conventions, indexed_attributes, openinference, made_up_ids),
        *(langchain_callbacks, openinference_for_langchain, raw_requests, ai_sdk, google_adk),
    ],
)
@pytest.mark.parametrize("tool_span", [True, False])
def test_each_convention_tells_the_same_story_in_a_file_and_span_by_span(tmp_path, convention, tool_span):
    spans = trace(convention, tool_span)
    path = write_json(tmp_path / "trace.json", otlp(*reversed(spans)))
    converter = SpanEvents()
    live = [event for one in [*spans, *spans] for event in converter.take(parts_of(otlp(one)))]
    assert format_of(path) == "otlp"
    for events in (events_in(path), live):
        assert story(events) == WEATHER
        assert tokens(events) == [80, 10, 120, 0]
        assert of_type(events, "tool_call")[0].source_ref == f"{3 if tool_span else 2:016x}"
        assert events[-1].state == "turn_end"


def test_messages_can_be_span_events_or_log_records(tmp_path):
    asked = [("gen_ai.user.message", {"content": "Weather?"})]
    body = {
        "kvlistValue": {"values": [{"key": "message", "value": {"stringValue": '{"content": "It rains."}'}}]}
    }
    record = {"eventName": "gen_ai.choice", "spanId": f"{2:016x}", "body": body}
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}
    path = write_lines(tmp_path / "collector.jsonl", [logs, otlp(span(2, "chat", 1, 2, CHAT, events=asked))])
    assert story(events_in(path)) == [WEATHER[0], WEATHER[-1]]


def test_a_call_recorded_by_two_instrumentors_counts_once():
    outer = [
        span(1, "run", 0, 9, AGENT),
        span(2, "llm", 1, 4, CHAT, parent=1),
        span(4, "t", 5, 8, TOOL, parent=1),
    ]
    events = events_from_spans(
        [*outer, span(3, "client", 2, 3, CHAT, parent=2), span(5, "t", 6, 7, TOOL, parent=4)]
    )
    assert (len(of_type(events, "token_usage")), len(of_type(events, "tool_call"))) == (1, 1)


def test_a_failed_model_call_is_a_provider_error_and_the_next_a_retry():
    failed = span(
        2, "chat", 1, 2, {"gen_ai.operation.name": "chat", "error.type": "429"}, parent=1, error="Slow down"
    )
    error, retry, _ = events_from_spans([failed, span(3, "chat", 3, 4, CHAT, parent=1)])
    assert (error.origin, error.status_code, retry.attempt, retry.reason) == ("provider", 429, 2, "Slow down")


def test_an_agent_inside_an_agent_is_a_sub_agent():
    inner = AGENT | {"gen_ai.agent.name": "researcher"}
    spans = [
        span(1, "run", 0, 9, AGENT),
        span(2, "sub", 1, 8, inner, parent=1),
        span(3, "chat", 2, 3, CHAT, parent=2),
    ]
    (usage,) = of_type(events_from_spans(spans), "token_usage")
    assert (usage.agent, usage.session, usage.parent) == ("researcher", f"{2:016x}", "a" * 32)


def test_calls_whose_content_was_not_recorded_are_no_finding(tmp_path):
    calls = [span(n, "tool", 2 * n, 2 * n + 1, TOOL, parent=1) for n in range(2, 40)]
    assert (
        findings(events_in(write_json(tmp_path / "t.json", otlp(span(1, "run", 0, 99, AGENT), *calls)))) == []
    )


def test_a_run_is_a_conversation_or_a_trace_or_the_lone_calls_of_a_service(tmp_path):
    def turn(number, **more):
        name = f"{number:032x}"
        return [
            span(1, "run", number, number + 1, AGENT | more, trace=name),
            span(2, "chat", number, number + 1, CHAT, parent=1, trace=name),
        ]

    together = {"gen_ai.conversation.id": "c"}
    lone = [span(1, "chat", n, n + 1, CHAT, trace=f"{n:032x}") for n in (7, 8, 9)]
    path = write_json(tmp_path / "t.json", otlp(*turn(1, **together), *turn(2), *turn(3, **together), *lone))
    assert [len(of_type(events, "token_usage")) for events in read_file(path)] == [2, 1, 3]


def test_a_tree_of_spans_with_iso_durations_is_read(tmp_path):
    _, tool, _ = openinference()
    child = {"span_id": "b1", "span_name": "t", "timestamp": "2026-01-05T10:00:01Z", "duration": "PT1M2.5S"}
    child |= {"span_attributes": tool, "status_code": "Error", "status_message": "Down"}
    tree = {"trace_id": "t1", "spans": [{"span_id": "a1", "span_name": "main", "child_spans": [child]}]}
    (output,) = of_type(events_in(write_json(tmp_path / "t.json", tree)), "tool_output")
    assert (output.source_ref, output.status, output.duration_ms) == ("b1", "error", 62_500)


def test_the_sdks_console_output_is_read(tmp_path):
    sdk = pytest.importorskip("opentelemetry.sdk.trace")
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

    with (tmp_path / "console.txt").open("w") as file:
        provider = sdk.TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=file)))
        tracer = provider.get_tracer("test")
        with tracer.start_as_current_span("run", attributes=AGENT):
            for attributes in latest_conventions():
                flat = {k: json.dumps(v) if isinstance(v, list) else v for k, v in attributes.items()}
                tracer.start_span("step", attributes=flat).end()
    assert story(events_in(tmp_path / "console.txt")) == WEATHER


def test_the_same_question_asked_afresh_is_a_new_request():
    ask = {"gen_ai.input.messages": [parts("user", type="text", content="Weather?")]}
    answer = {"gen_ai.output.messages": [parts("assistant", type="text", content="It rains.")]}
    spans = [span(n, "chat", n, n + 1, CHAT | ask | answer, trace=f"{n:032x}") for n in (1, 3)]
    assert story(events_from_spans(spans)) == [WEATHER[0], WEATHER[-1]] * 2


def test_an_error_that_rises_through_the_spans_is_recorded_once():
    chain = {"openinference.span.kind": "CHAIN"}
    steps = [span(n, "step", n, 9 - n, chain, parent=n - 1, error="Bad code") for n in (2, 3)]
    (error,) = of_type(
        events_from_spans([span(1, "run", 1, 9, AGENT, error="Bad code"), *steps]), "error_event"
    )
    assert (error.source_ref, error.message) == (f"{3:016x}", "Bad code")


@pytest.mark.parametrize("convention", [latest_conventions, made_up_ids])
def test_a_tool_that_runs_while_its_model_call_streams_counts_once(convention):
    first, tool, second = convention()
    tool["gen_ai.tool.call.arguments"] = OSLO
    spans = [span(3, "tool", 2, 3, tool, parent=1), span(2, "chat", 1, 4, first, parent=1)]
    assert story(events_from_spans([*spans, span(4, "chat", 5, 6, second, parent=1)])) == WEATHER


def test_messages_in_a_span_around_the_model_call_are_read():
    request, response = ADK_CONTENT
    around = {
        "gen_ai.request.model": "m",
        request: google_adk()[0][request],
        response: google_adk()[2][response],
    }
    events = events_from_spans(
        [span(3, "chat", 2, 3, CHAT, parent=2), span(2, "call_llm", 1, 4, around, parent=1)]
    )
    assert (story(events), tokens(events)) == ([WEATHER[0], WEATHER[-1]], [40, 5, 60, 0])


def test_spans_of_a_frameworks_bookkeeping_add_no_call_run_or_sub_agent(tmp_path):
    *work, _ = trace(latest_conventions)
    spans = [
        span(9, "create_agent", 0, 0, {"gen_ai.operation.name": "create_agent"}, trace="b" * 32),
        span(8, "execute_tool (merged)", 4, 4, TOOL, parent=1),
        span(1, "workflow", 0, 7, AGENT, parent=7),
        span(7, "invoke_agent", 0, 8, AGENT),
    ]
    events = events_in(write_json(tmp_path / "log.json", otlp(*work, *spans)))
    assert (story(events), {event.parent for event in events}) == (WEATHER, {None})


@pytest.mark.parametrize(
    "withheld",
    [
        {"input.value": "__REDACTED__", "output.value": "__REDACTED__"},
        {"gcp.vertex.agent.tool_call_args": "{}", "gcp.vertex.agent.tool_response": "{}"},
    ],
)
def test_calls_whose_content_was_withheld_are_no_loop(tmp_path, withheld):
    spans = [span(n, "tool", n, n, TOOL | withheld, parent=1) for n in range(2, 20)]
    assert findings(events_in(write_json(tmp_path / "log.json", otlp(*spans)))) == []


def test_jaegers_parents_and_errors_and_javascripts_times_are_read():
    tags = [{"key": "otel.status_code", "value": "ERROR"}, {"key": "otel.status_description", "value": "No"}]
    links = [{"refType": "CHILD_OF", "spanID": "a" * 16}]
    (jaeger,) = parts_of({"spanID": "b" * 16, "operationName": "t", "references": links, "tags": tags})
    (script,) = parts_of({"spanId": "b" * 16, "name": "t", "startTime": [100, 5 * 10**8]})
    assert (jaeger.parent, jaeger.error, script.start) == ("a" * 16, "No", 100.5)
