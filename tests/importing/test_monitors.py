import gzip
import json
import os
import re

import httpx
import pytest

from critiqor.runs.store import RunStore
from critiqor_adapters.otel.live_runs import MOST_OPEN_RUNS
from tests.importing.logs import FAILURE, ClaudeLines, openai_chat, otlp, span, write_json, write_lines
from tests.support.monitors import monitoring
from tests.support.program import critiqor, eventually


@pytest.mark.parametrize("lines", [ClaudeLines().user("Show it").loops().lines, openai_chat(failures=8)])
@pytest.mark.slow
def test_a_growing_log_shows_its_finding_at_once_and_ends_as_its_import_would(tmp_path, lines):
    text = "".join(json.dumps(line) + "\n" for line in lines) + "oops\n"
    with monitoring("file", "agent.log", cwd=tmp_path) as monitor:
        with (tmp_path / "agent.log").open("w") as log:
            for start in range(0, len(text), 97):
                print(text[start : start + 97], end="", file=log, flush=True)
        monitor.prints(r"run_001 (medium|high|critical): .*cat missing.txt")
        (live,) = monitor.stop()
    critiqor("diagnose", "agent.log", "--runs-dir", "imported", cwd=tmp_path)
    imported = RunStore(tmp_path / "imported").latest().diagnosis()
    assert (live.findings, live.source, live.metrics) == (
        imported.findings,
        imported.source,
        imported.metrics,
    )
    assert "1 unreadable record" in monitor.output


def test_a_rotated_log_is_followed_into_the_same_run(tmp_path):
    path = write_lines(tmp_path / "agent.log", openai_chat(failures=1))
    with monitoring("file", "agent.log", cwd=tmp_path) as monitor:
        eventually(lambda: monitor.store.latest().events_path.stat().st_size)
        write_lines(tmp_path / "next", openai_chat(failures=2)).replace(path)
        monitor.prints("was replaced")
        (diagnosis,) = monitor.stop()
    assert diagnosis.metrics.tool_calls == 3


def test_a_file_that_cannot_be_followed_is_refused_and_leaves_no_run(tmp_path):
    write_json(tmp_path / "document.json", openai_chat())
    (tmp_path / "prose.log").write_text("Started\n" * 100)
    for name, advice in (
        ("document.json", "`critiqor diagnose` reads it"),
        ("prose.log", "The known formats are"),
    ):
        done = critiqor("monitor", "file", name, cwd=tmp_path)
        assert (done.returncode, advice in done.stderr) == (2, True)
    assert RunStore(tmp_path / "runs").all() == []


def test_the_real_exporter_reaches_the_receiver_and_its_finding_shows_live(tmp_path):
    exporting = pytest.importorskip("opentelemetry.exporter.otlp.proto.http.trace_exporter")
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.trace import StatusCode

    with monitoring("otlp", "--otlp-port", "0", "--live", "--no-browser", cwd=tmp_path) as monitor:
        page = monitor.prints(r"dashboard: (http://[^/]+)")[1]
        endpoint = monitor.prints(r"ENDPOINT=(\S+)")[1]
        provider = TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(exporting.OTLPSpanExporter(f"{endpoint}/v1/traces")))
        tracer = provider.get_tracer("test")
        call = {"gen_ai.tool.name": "shell", "gen_ai.tool.call.arguments": '{"command": "cat missing.txt"}'}
        span_ids = []
        with (
            httpx.stream("GET", f"{page}/api/runs/run_001/stream", timeout=60) as stream,
            tracer.start_as_current_span("invoke_agent reader"),
        ):
            for _ in range(8):
                with tracer.start_as_current_span("execute_tool shell", attributes=call) as step:
                    step.set_status(StatusCode.ERROR, FAILURE)
                    span_ids.append(f"{step.get_span_context().span_id:016x}")
            assert any(
                "infinite_tool_loop" in line and "cat missing.txt" in line for line in stream.iter_lines()
            )
        provider.shutdown()
        (diagnosis,) = monitor.stop()
    assert (diagnosis.metrics.tool_calls, diagnosis.root_cause.source_ref) == (8, span_ids[0])


def test_the_receiver_takes_gzipped_json_and_refuses_what_is_not_otlp(tmp_path):
    request = json.dumps(otlp(span(1, "execute_tool ls", 0, 1))).encode()
    as_json = {"content-type": "application/json"}
    zipped = as_json | {"content-encoding": "gzip"}
    cases = [
        (200, gzip.compress(request), zipped),
        (200, request, as_json),
        (400, b"{", as_json),
        (400, b"\xff\xff", {"content-type": "application/x-protobuf"}),
        (400, request, as_json | {"host": "example.com"}),
        (403, request, as_json | {"origin": "https://example.com"}),
        (413, gzip.compress(b" " * 2**26), zipped),
        (415, request, {"content-type": "text/plain"}),
    ]
    with monitoring("otlp", "--port", "0", cwd=tmp_path) as monitor:
        url = monitor.prints(r"ENDPOINT=(\S+)")[1] + "/v1/traces"
        answers = [
            httpx.post(url, content=content, headers=headers).status_code for _, content, headers in cases
        ]
        (diagnosis,) = monitor.stop()
    assert answers == [status for status, _, _ in cases]
    assert diagnosis.metrics.tool_calls == 1


def test_each_trace_is_a_run_unless_a_conversation_joins_them(tmp_path):
    def turn(letter, **named):
        trace = letter * 32
        return [
            span(1, "invoke_agent lead", 0, 9, named, trace=trace),
            span(ord(letter), "invoke_agent helper", 1, 8, parent=1, trace=trace),
            span(3, "execute_tool ls", 2, 3, parent=ord(letter), trace=trace),
        ]

    chat = {"gen_ai.conversation.id": "chat"}
    crowd = [span(2, "execute_tool ls", 0, 1, parent=1, trace=f"{n:032x}") for n in range(1, MOST_OPEN_RUNS)]
    requests = [
        [*turn("a"), *turn("b", **chat), span(1, "GET /health", 0, 1, trace="c" * 32)],
        turn("d", **chat),
        crowd,
    ]
    with monitoring("otlp", "--port", "0", cwd=tmp_path) as monitor:
        url = monitor.prints(r"ENDPOINT=(\S+)")[1] + "/v1/traces"
        for spans in requests:
            httpx.post(url, json=otlp(*spans), timeout=60).raise_for_status()
        assert [folder.id for folder in monitor.store.all() if folder.sealed] == ["run_001"]
        diagnoses = monitor.stop()
    assert [diagnosis.metrics.tool_calls for diagnosis in diagnoses] == [1, 2] + [1] * len(crowd)


def test_claude_code_is_launched_and_only_what_it_adds_is_recorded(tmp_path):
    projects = tmp_path / "config/projects"
    project = projects / re.sub("[^A-Za-z0-9]", "-", str(tmp_path))
    transcript = ClaudeLines().user("Yesterday").loops(2)
    history = len(transcript.lines)
    write_lines(project / "s1.jsonl", transcript.lines)
    additions = {
        project / "s1.jsonl": transcript.user("Today").loops().lines[history:],
        project / "s1/subagents/agent-a.jsonl": ClaudeLines(isSidechain=True, agentId="a")
        .tool("Read", {}, "x")
        .lines,
        projects / "-elsewhere/s2.jsonl": ClaudeLines("s2").user("Another project").lines,
    }
    steps = [
        f"mkdir -p {to.parent}; cat {write_lines(tmp_path / to.name, lines)} >> {to}"
        for to, lines in additions.items()
    ]
    (program := tmp_path / "claude").write_text("\n".join(["#!/bin/sh", 'echo "got $*"', *steps, "exit 7"]))
    program.chmod(0o755)
    env = {**os.environ, "CLAUDE_CONFIG_DIR": str(projects.parent), "PATH": f"{tmp_path}:/usr/bin:/bin"}
    done = critiqor("monitor", "claude-code", "--", "--continue", cwd=tmp_path, env=env)
    assert (done.returncode, "got --continue" in done.stdout) == (7, True), done.stderr
    (folder,) = RunStore(tmp_path / "runs").all()
    diagnosis = folder.diagnosis()
    assert (diagnosis.title, diagnosis.metrics.tool_calls, len(diagnosis.metrics.sessions)) == ("Today", 9, 2)
    assert diagnosis.root_cause.source_ref in (history + 2, history + 3)


def test_attached_to_claude_code_each_session_is_a_run(tmp_path):
    env = {**os.environ, "CLAUDE_CONFIG_DIR": str(tmp_path)}
    with monitoring("claude-code", "--attach", cwd=tmp_path, env=env) as monitor:
        write_lines(tmp_path / "projects/-a/s1.jsonl", ClaudeLines().user("First").loops().lines)
        monitor.prints("run_001 .*cat missing.txt")
        write_lines(tmp_path / "projects/-b/s2.jsonl", ClaudeLines("s2").user("Second").lines)
        assert [diagnosis.title for diagnosis in monitor.stop()] == ["First", "Second"]
