import threading
from collections import defaultdict

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from critiqor import Critiqor, CritiqorError, CritiqorTracer, OpenTelemetryAdapter, attach_critiqor, monitor
from critiqor.sdk.trace import TRACER_EVENTS


class Emitter:
    def __init__(self, method="on"):
        self.callbacks = defaultdict(list)
        setattr(self, method, lambda event, callback: self.callbacks[event].append(callback))

    def emit(self, event, *args, **fields):
        for callback in self.callbacks[event]:
            callback(*args, **fields)

    def run(self, prompt):
        self.emit("agent_start", prompt)
        self.emit("agent_step", {"step": 1})
        self.emit("llm_call", model="m", usage={"prompt_tokens": 7, "completion_tokens": 3})
        self.emit("error", TimeoutError("slow"))
        self.emit("retry")
        self.emit("tool_start", "search", {"query": "cats"})
        self.emit("tool_end", {"tool": "search", "output": "Tabby"})
        self.emit("agent_finish", {"output": "Tabby."})
        return "Tabby."


@pytest.mark.parametrize("method", ["on", "subscribe"])
def test_an_emitter_is_recorded(method):
    agent = Emitter(method)
    tracer = attach_critiqor(agent)
    agent.run("Find cats.")
    assert {item["event"] for item in tracer.events} == {*TRACER_EVENTS, "message"}
    evidence = tracer.finish()
    assert (evidence.prompt, evidence.response, evidence.tool_calls[0].args) == (
        "Find cats.",
        "Tabby.",
        {"query": "cats"},
    )
    assert (evidence.metrics.retries, evidence.metrics.errors) == (1, ["TimeoutError: slow"])
    assert evidence.metrics.token_usage["total_tokens"] == 10
    assert tracer.finish().tool_calls == []
    agent.run("Find cats.")
    tracer.record("tool_start", tool="by_hand")
    tracer.detach()
    agent.run("Find cats.")
    assert [call.tool for call in tracer.finish().tool_calls] == ["search", "by_hand"]


def test_auto_attach_evaluates_each_run_by_itself_even_from_another_thread():
    class Threaded(Emitter):
        def emit(self, *args, **fields):
            thread = threading.Thread(target=super().emit, args=args, kwargs=fields)
            thread.start()
            thread.join()

    agent = Threaded()
    evaluator = Critiqor.auto_attach(agent)
    CritiqorTracer(agent).detach()
    assert [len(evaluator.run("Find cats.").evidence.tool_calls) for _ in range(2)] == [1, 1]


def test_a_bad_payload_spares_the_emitter_and_leaves_a_gap():
    agent = Emitter()
    attach_critiqor(agent)
    with monitor() as recorder:
        agent.emit("llm_call", usage={"prompt_tokens": "many"})
    assert "capture_gap" in [item["event"] for item in recorder.evidence().trace]


@pytest.mark.parametrize("attach", [CritiqorTracer, attach_critiqor, Critiqor.auto_attach])
def test_what_cannot_be_observed_is_an_error(attach):
    with pytest.raises(CritiqorError, match=r"cannot observe a function.*langchain"):
        attach(lambda prompt: "Hello.")
    with pytest.raises(CritiqorError, match="accepted none"):
        attach(type("Switch", (), {"on": lambda self: None})())


def test_spans_of_the_real_opentelemetry_sdk_become_evidence():
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    span = provider.get_tracer("test").start_as_current_span
    chat = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o"}
    tool = {"gen_ai.tool.name": "search", "gen_ai.tool.call.arguments": '{"query": "cats"}'}
    with span("invoke_agent finder"):
        with pytest.raises(TimeoutError), span("chat", attributes=chat):
            raise TimeoutError("slow")
        for _ in range(6):
            with span(
                "chat", attributes={**chat, "gen_ai.usage.input_tokens": 90, "gen_ai.usage.output_tokens": 10}
            ):
                pass
            with pytest.raises(LookupError), span("execute_tool search", attributes=tool):
                raise LookupError("no index")
    evidence = OpenTelemetryAdapter(exporter.get_finished_spans()).to_evidence(
        prompt="Find cats.", response="Sorry."
    )
    assert [call.args for call in evidence.tool_calls] == [{"query": "cats"}] * 6
    metrics = evidence.metrics
    assert (metrics.retries, len(metrics.errors), metrics.token_usage["total_tokens"]) == (1, 7, 600)
    assert metrics.latency > 0
    diagnosis = Critiqor().evaluate(**evidence.to_dict()).diagnosis
    assert diagnosis.failures[0].mode == "infinite_tool_loop"
    assert len(diagnosis.metrics.sessions) == 1


def test_span_dicts_are_read_and_others_are_refused():
    span = {
        "name": "search",
        "attributes": {"tool.name": "search", "input.value": "cats", "output.value": "Tabby"},
    }
    assert OpenTelemetryAdapter(span).to_evidence().tool_outputs[0].output == "Tabby"
    with pytest.raises(CritiqorError, match="None of the spans"):
        OpenTelemetryAdapter([{"name": "GET /", "attributes": {}}]).to_evidence()
    with pytest.raises(CritiqorError, match="not a span"):
        OpenTelemetryAdapter(["search"])
