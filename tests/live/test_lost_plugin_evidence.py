"""Faults around OpenClaw's plugin, which writes from a process of its own."""

import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from critiqor.runs.finalize import finalize
from critiqor.settings import Settings
from tests.live.sources import calls_in, overwrite_the_evidence
from tests.parts import find
from tests.service.machine import stand_in
from tests.support.program import PROGRAM, eventually, serving

pytestmark = [
    pytest.mark.slow,
    pytest.mark.real("node"),
    pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's prlimit"),
]
WORKING = Path(__file__).parents[1] / "plugin" / "working.mjs"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    stand_in(tmp_path / "programs", "openclaw", f"exec '{find('node')}' '{WORKING}'")
    monkeypatch.setenv("PATH", str(tmp_path / "programs"), prepend=os.pathsep)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)


class Agent:
    def __init__(self, process):
        self.process = process

    def works(self, calls):
        print(calls, file=self.process.stdin, flush=True)
        self.pid = next(int(line.split()[1]) for line in self.process.stdout if line.endswith("worked.\n"))

    def has_room(self, room):
        size = resource.RLIM_INFINITY if room else 0
        resource.prlimit(self.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@contextmanager
def working(*command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes) as process:
        (agent := Agent(process)).works(5)
        yield agent
        agent.said = process.communicate()[0]


def launched():
    return working(*PROGRAM, "monitor", "openclaw")


@contextmanager
def watched(ending=signal.SIGTERM):
    """The service reads the spool with the same code."""
    with serving("watch", "--runs-dir", "runs", cwd=".") as (process, _, _):
        yield
        process.send_signal(ending)
        process.wait()


def calls_and_gap(store):
    (run,) = store.all()
    diagnosis = finalize(run, Settings())
    return diagnosis.metrics.tool_calls, "missed events" in diagnosis.executive_summary


def fill_the_disk(agent, *, for_good):
    agent.has_room(False)
    agent.works(3)
    agent.has_room(not for_good)
    agent.works(2)


@pytest.mark.parametrize(("for_good", "calls"), [(False, 7), (True, 5)])
def test_a_full_disk_leaves_a_gap_in_a_launched_run(store, for_good, calls):
    with launched() as agent:
        fill_the_disk(agent, for_good=for_good)
    assert ("run_001 has a gap" if for_good else "missed events") in agent.said
    assert calls_and_gap(store) == (calls, True)


@pytest.mark.parametrize(("for_good", "calls"), [(False, 7), (True, 5)])
def test_a_full_disk_leaves_a_gap_in_a_watched_run(store, for_good, calls):
    with working("openclaw") as agent:
        fill_the_disk(agent, for_good=for_good)
    with watched():
        eventually(
            lambda: calls_in(store) == calls and "capture_gap" in store.latest().events_path.read_text()
        )
    assert calls_and_gap(store) == (calls, True)


def test_a_damaged_line_of_the_spool_leaves_a_gap(tmp_path, store):
    with working("openclaw"):
        pass
    (spooled,) = (tmp_path / "state").rglob("*.jsonl")
    spooled.write_bytes(spooled.read_bytes().replace(b'"tool_output"', b"\0" * 13, 1))
    with watched():
        eventually(lambda: calls_in(store) == 5)
    assert calls_and_gap(store) == (5, True)


@pytest.mark.parametrize("victim", ["monitor", "agent"])
def test_a_kill_loses_nothing_of_a_launched_run(store, victim):
    with launched() as agent:
        if victim == "monitor":
            agent.process.kill()
        agent.works(3)
        if victim == "agent":
            os.kill(agent.pid, signal.SIGKILL)
    assert calls_and_gap(store) == (8, False)


def test_a_launched_run_whose_evidence_is_overwritten_has_a_gap(store):
    with launched() as agent:
        overwrite_the_evidence(store, agent.process)
    assert calls_and_gap(store) == (4, True)


@pytest.mark.parametrize(
    ("ending", "restarted", "expected"),
    [
        (signal.SIGTERM, False, (5, False)),
        (signal.SIGKILL, False, (5, True)),
        (signal.SIGKILL, True, (8, False)),
    ],
)
def test_a_killed_watch_leaves_a_gap_unless_it_is_restarted(store, ending, restarted, expected):
    with working("openclaw") as agent:
        with watched(ending):
            eventually(lambda: calls_in(store) == 5)
        agent.works(3)
    if restarted:
        with watched():
            eventually(lambda: calls_in(store) == 8)
    assert calls_and_gap(store) == expected
