"""Faults around a live source. After each, the run holds every call once, or says that it does not."""

import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import product

import pexpect
import pytest

from critiqor.runs.evidence import read_events
from critiqor.runs.finalize import finalize
from critiqor.settings import Settings
from tests.importing.logs import ClaudeLines, of_type, openai_chat, write_lines
from tests.live.sources import FILES, Claude, Hermes, Log, Spans, calls_in, overwrite_the_evidence
from tests.support.monitors import monitoring
from tests.support.program import PROGRAM, eventually

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's prlimit")]


@contextmanager
def recording(agent, store, calls):
    """A monitor that has recorded this many more calls."""
    expected = calls_in(store) + calls
    with monitoring(*agent.command, cwd=store.root.parent, env=agent.env) as monitor:
        agent.works(monitor, calls)
        eventually(lambda: calls_in(store) >= expected)
        yield monitor


def fill_the_disk(monitor, agent, calls):
    """Leaves room for half a line, and returns once the monitor has run into that."""
    evidence = monitor.store.latest().events_path
    limit = evidence.stat().st_size + 40
    resource.prlimit(monitor.process.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    agent.works(monitor, calls)
    eventually(lambda: evidence.stat().st_size == limit)


@pytest.mark.parametrize("source", [*FILES, Spans])
def test_recording_resumes_after_a_full_disk(source, tmp_path, store):
    with recording(agent := source(tmp_path), store, 5) as monitor:
        fill_the_disk(monitor, agent, 13)
        resource.prlimit(monitor.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        eventually(lambda: calls_in(store) == 18)
        agent.works(monitor, 6)
        (diagnosis,) = monitor.stop()
    assert (diagnosis.metrics.tool_calls, diagnosis.metrics.unreadable_lines) == (24, 0)


@pytest.mark.parametrize("source", [Log, Claude, Spans])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_monitor_that_ends_with_evidence_unwritten_leaves_a_run_that_says_so(
    source, ending, tmp_path, store
):
    with recording(agent := source(tmp_path), store, 20) as monitor:
        fill_the_disk(monitor, agent, 3)
        monitor.process.send_signal(ending)
        said = monitor.process.communicate()[0]
    assert ending == signal.SIGKILL or "Make room, and run `critiqor finalize run_001`" in said
    diagnosis = finalize(store.latest(), Settings())
    assert (diagnosis.readiness, "cut off" in diagnosis.executive_summary) == ("insufficient_evidence", True)


@pytest.mark.parametrize(
    ("source", "ending"), [*product(FILES, [signal.SIGKILL]), *product([Log, Claude], [signal.SIGINT])]
)
def test_a_restarted_monitor_goes_on_with_its_run(source, ending, tmp_path, store):
    with recording(agent := source(tmp_path), store, 5) as monitor:
        monitor.process.send_signal(ending)
        monitor.process.communicate()
    agent.works(None, 3)
    with recording(agent, store, 4) as monitor:
        (diagnosis,) = monitor.stop()
    assert (diagnosis.run_id, diagnosis.metrics.tool_calls) == ("run_001", 12)
    assert "capture_gap" not in str(list(read_events(store.latest())))


@pytest.mark.parametrize("source", FILES)
@pytest.mark.parametrize("keeps_history", [False, True])
def test_a_log_that_is_overwritten_by_a_longer_one_is_read_again(source, keeps_history, tmp_path, store):
    with recording(agent := source(tmp_path), store, 16) as monitor:
        agent.overwrites(74, keeps_history)
        eventually(lambda: calls_in(store) >= 90)
        (diagnosis,) = monitor.stop()
    assert diagnosis.metrics.tool_calls == 90


@pytest.mark.parametrize("source", [Claude, Hermes])
def test_a_session_that_is_overwritten_with_rubbish_leaves_a_run_that_says_so(source, tmp_path, store):
    with recording(agent := source(tmp_path), store, 20) as monitor:
        agent.path.write_bytes(b"\x1f\x8b rubbish\n" * 5000)
        (diagnosis,) = monitor.stop()
    assert (diagnosis.metrics.tool_calls, diagnosis.readiness) == (20, "insufficient_evidence")


@pytest.mark.parametrize("source", [Log, Claude, Spans])
def test_a_run_whose_own_evidence_is_overwritten_says_so(source, tmp_path, store):
    with recording(source(tmp_path), store, 5) as monitor:
        overwrite_the_evidence(store, monitor.process)
        (diagnosis,) = monitor.stop()
    assert any("missed events" in finding.summary for finding in diagnosis.findings)


@pytest.mark.parametrize("source", [Log, Claude])
def test_a_kill_does_not_make_a_damaged_line_forgotten(source, tmp_path, store):
    with recording(agent := source(tmp_path), store, 5) as monitor:
        with agent.path.open("a") as log:
            log.write("{damaged\n")
        agent.works(monitor, 1)
        eventually(lambda: store.latest().info().unreadable_source_lines and calls_in(store) == 6)
    with recording(agent, store, 1) as monitor:
        (diagnosis,) = monitor.stop()
    assert diagnosis.metrics.unreadable_lines == 1


def test_half_a_line_counts_no_more_once_a_restarted_monitor_finds_it_finished(tmp_path, store):
    (agent := Log(tmp_path)).works(None, 5)
    for text, unreadable in (('{"type": "summary", "leaf', 1), ('Uuid": "x"}\n', 0)):
        with agent.path.open("a") as log:
            log.write(text)
        with monitoring(*agent.command, cwd=tmp_path) as monitor:
            assert [diagnosis.metrics.unreadable_lines for diagnosis in monitor.stop()] == [unreadable]


@pytest.mark.parametrize(("task", "runs"), [("First", [5]), ("Second", [2, 5])])
def test_an_undated_log_goes_on_with_its_run_only_if_it_is_the_same_log(tmp_path, task, runs):
    for lines in (openai_chat("First", 2)[:-1], openai_chat(task, 5)):
        write_lines(tmp_path / "agent.log", [{"role": "system", "content": "Be brief"}, *lines])
        with monitoring("file", "agent.log", cwd=tmp_path) as monitor:
            diagnoses = monitor.stop()
    assert [diagnosis.metrics.tool_calls for diagnosis in diagnoses] == runs


@pytest.mark.parametrize("source", [Log, Claude])
def test_closing_the_terminal_finalizes_the_run(source, tmp_path, store):
    agent = source(tmp_path)
    terminal = pexpect.spawn(
        PROGRAM[0], [*PROGRAM[1:], "monitor", *agent.command], cwd=tmp_path, env=agent.env
    )
    try:
        terminal.expect("Press Ctrl-C", timeout=60)
        agent.works(None, 3)
        terminal.ptyproc.fileobj.close()
        assert terminal.wait() == 0
    finally:
        terminal.terminate(force=True)
    assert store.latest().diagnosis().metrics.tool_calls == 3


def test_a_fork_that_is_followed_live_does_not_record_the_history_that_it_copied(tmp_path, store):
    with recording(agent := Claude(tmp_path), store, 5) as monitor:
        fork = ClaudeLines("s2")
        fork.second = 100
        copied = [line | {"sessionId": "s2"} for line in agent.transcript.lines]
        write_lines(agent.path.with_name("s2.jsonl"), copied + fork.user("Again").loops(1).lines)
        assert [diagnosis.metrics.tool_calls for diagnosis in monitor.stop()] == [5, 1]


SDK_AGENT = """
import sys
from critiqor import monitor

with monitor("Read them all", runs_dir=sys.argv[1]) as run:
    for number in range(5):
        run.wrap_tool("read", lambda path: "Text")(f"{number}.py")
    sys.stdin.read()
"""


@pytest.mark.parametrize("killed", [False, True])
def test_a_killed_program_leaves_its_sdk_run_with_every_written_call_and_says_so(store, killed):
    with subprocess.Popen([sys.executable, "-c", SDK_AGENT, store.root], stdin=subprocess.PIPE) as agent:
        eventually(lambda: calls_in(store) == 5)
        assert store.latest().status() == "live"
        if killed:
            agent.kill()
    assert store.latest().status() == ("open" if killed else "finalized")
    diagnosis = finalize(store.latest(), Settings())
    assert (diagnosis.metrics.tool_calls, "cut off" in diagnosis.executive_summary) == (5, killed)
    assert not killed or diagnosis.readiness == "insufficient_evidence"


def test_an_sdk_run_whose_evidence_is_overwritten_says_so(store):
    with subprocess.Popen([sys.executable, "-c", SDK_AGENT, store.root], stdin=subprocess.PIPE):
        eventually(lambda: len(store.all()) and len(of_type(read_events(store.latest()), "tool_output")) == 5)
        overwrite_the_evidence(store)
    assert "missed events" in store.latest().diagnosis().executive_summary
