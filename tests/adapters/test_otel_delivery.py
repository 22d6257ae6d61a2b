"""Spans and logs in the orders that exporters send them, and the answers that the specification asks for."""

import httpx
import pytest

from critiqor_adapters.otel.events import SpanEvents, events_from_spans
from critiqor_adapters.otel.receiver import receiver
from critiqor_adapters.otel.spans import parts_of
from critiqor_adapters.otel.waiting import PATIENCE_SECONDS, WaitingRoom
from tests.adapters.test_otel import AGENT, CHAT, TOOL, USAGE
from tests.importing.logs import of_type, otlp, span, story, tokens
from tests.importing.test_monitors import monitoring
from tests.support.program import eventually

PROTOBUF = {"content-type": "application/x-protobuf"}
WORK = otlp(
    span(2, "chat", 1, 2, CHAT, parent=1),
    span(3, "tool", 3, 4, TOOL, parent=1),
    span(4, "chat", 5, 6, CHAT, parent=1),
    span(1, "run", 0, 9, AGENT),
)


def logged(span_id, name, body):
    return {"eventName": name, "spanId": f"{span_id:016x}", "body": {"stringValue": body}}


RECORDS = [
    logged(2, "gen_ai.user.message", '{"content": "Weather?"}'),
    logged(2, "gen_ai.choice", '{"message": {"tool_calls": [{"id": "c", "function": {"name": "weather"}}]}}'),
    logged(4, "gen_ai.user.message", '{"content": "Weather?"}'),
    logged(4, "gen_ai.choice", '{"message": {"content": "It rains."}}'),
]
LOGS = {"resourceLogs": [{"scopeLogs": [{"logRecords": RECORDS}]}]}


def delivered(*requests, seconds_apart=1):
    room, converter, events = WaitingRoom(), SpanEvents(), []
    for number, request in enumerate(requests):
        events += converter.take(room.admit([], number * seconds_apart))
        events += converter.take(room.admit(parts_of(request), number * seconds_apart))
    return [*events, *converter.take(room.admit([], float("inf"))), *converter.finish()]


def test_logs_that_follow_their_spans_give_the_same_run_as_logs_that_lead():
    assert delivered(WORK, LOGS) == delivered(LOGS, WORK)
    assert [line[0] for line in story(delivered(WORK, LOGS))] == ["user", "call", "result", "assistant"]


def test_logs_that_come_after_the_wait_are_still_kept():
    events = delivered(WORK, LOGS, seconds_apart=60)
    assert [line[0] for line in story(events)] == ["call", "result", "user", "assistant"]


def test_a_sender_that_logs_nothing_is_waited_for_once():
    room = WaitingRoom()
    assert room.admit(parts_of(WORK), 0) == []
    assert len(room.admit([], PATIENCE_SECONDS)) == 4
    assert len(room.admit(parts_of(otlp(span(5, "chat", 7, 8, CHAT))), 7)) == 1


@pytest.mark.parametrize("seconds_apart", [1, 60])
def test_an_agent_that_arrives_before_its_model_call_is_paid_for_once(seconds_apart):
    agent, call = otlp(span(1, "run", 0, 9, AGENT | USAGE)), otlp(span(2, "chat", 1, 2, CHAT, parent=1))
    assert tokens(delivered(agent, call, seconds_apart=seconds_apart)) == tokens(delivered(call))


def test_an_embedding_inside_an_agent_is_paid_for_once():
    embedding = {"gen_ai.operation.name": "embeddings", "gen_ai.usage.input_tokens": 7}
    spans = [span(5, "embed", 3, 4, embedding, parent=1), span(6, "client", 3, 4, embedding, parent=5)]
    usages = of_type(events_from_spans([WORK, otlp(*spans)]), "token_usage")
    assert [(usage.input, usage.summed) for usage in usages] == [(40, None), (7, True), (40, None)]


async def test_protobuf_answers_parse_as_the_specifications_messages():
    status = pytest.importorskip("google.rpc.status_pb2")
    service = pytest.importorskip("opentelemetry.proto.collector.trace.v1.trace_service_pb2")

    async def reject_many(parts):
        return 300

    transport = httpx.ASGITransport(receiver(reject_many, print))
    async with httpx.AsyncClient(
        transport=transport, base_url="http://localhost", headers=PROTOBUF
    ) as client:
        bad, partial = [await client.post("/v1/traces", content=body) for body in (b"\xff\xff", b"")]
    assert "not an OTLP export request" in status.Status.FromString(bad.content).message
    assert (
        service.ExportTraceServiceResponse.FromString(partial.content).partial_success.rejected_spans == 300
    )
    assert bad.headers["content-type"] == PROTOBUF["content-type"]


def test_a_container_is_told_of_the_setting_and_a_bad_span_is_a_partial_success(tmp_path):
    with monitoring("otlp", "--port", "0", "--allow-host", "Box.internal", cwd=tmp_path) as monitor:
        url = monitor.prints(r"ENDPOINT=(\S+)")[1] + "/v1/traces"
        request = otlp(span(1, "chat", 0, 1, CHAT), "oops")
        refused, taken = (
            httpx.post(url, json=request, headers={"host": f"{host}:4318"}, timeout=60)
            for host in ("host.docker.internal", "box.internal")
        )
        monitor.prints(r"--allow-host\s+host.docker.internal")
        eventually(lambda: b"token_usage" in monitor.store.latest().events_path.read_bytes())
        httpx.post(url, json=LOGS, timeout=60)
        httpx.post(url, json=otlp(span(9, "chat", 2, 3, CHAT)), timeout=60)
        (diagnosis,) = monitor.stop()
    assert (refused.status_code, refused.json()["code"]) == (400, 3)
    assert taken.json()["partialSuccess"]["rejectedSpans"] == "1"
    assert (diagnosis.metrics.model_calls, diagnosis.metrics.unreadable_lines) == (2, 1)
