"""Real packages with broken detectors, met through the real program."""

import json
import os
import signal
import subprocess
from dataclasses import replace

import pytest

from critiqor.runs.normalizer import event_line
from critiqor.testing import Trace
from tests.support.program import PROGRAM, critiqor, eventually, serving

HEADER = "from critiqor.detector import *\n"
OBSERVER = HEADER + "class D(Detector):\n    def observe(self, step: Step, run):\n        {}\n"
FINDING = "yield Finding(mode='other', severity={!r}, summary='s', fix='f', evidence={})"
FAIL_TO_LOAD = {
    "absent_import": ("import a_module_that_is_not_installed", "ModuleNotFoundError"),
    "exits_at_import": ("raise SystemExit(3)", "SystemExit"),
    "asserts_at_import": ("assert 1 == 2", "AssertionError"),
    "bad_syntax": ("def (", "SyntaxError"),
    "not_a_detector": ("D = 7", "must name a subclass"),
    "one_bare_state": (OBSERVER.format("...") + "    states = 'turn_end'\n", "states must be a tuple"),
    "no_annotation": (HEADER + "class D(Detector):\n    def observe(self, step, run): ...", "annotate"),
}
FAIL_AT_WORK = {
    "raises": (OBSERVER.format("return 1 / 0"), "ZeroDivisionError"),
    "exits": (OBSERVER.format("raise SystemExit(3)"), "SystemExit"),
    "yields_text": (OBSERVER.format("yield 'trouble'"), "not a Finding"),
    "returns_a_number": (OBSERVER.format("return 7"), "TypeError"),
    "invents_a_severity": (OBSERVER.format(FINDING.format("dire", "step.events")), "severity must be"),
    "invents_evidence": (
        OBSERVER.format(FINDING.format("high", "[Message(role='user', seq=99)]")),
        "not in the run",
    ),
    "raises_when_made": (OBSERVER.format("...") + "    def __init__(self): raise OSError\n", "OSError"),
    "raises_at_the_end": (OBSERVER.format("...") + "    def finish(self, run): raise OSError\n", "OSError"),
}
WORKS = OBSERVER.format(FINDING.format("low", "step.events"))
CHATTY = "import os, threading\nprint('loading')\nos.system('echo from a child')\n" + OBSERVER.format(
    "print('looking'); threading.Thread(target=print, args=('aside',)).start()"
)
NAMESAKE = "stall (strangers)"


def install(folder, **sources):
    """Gives the environment in which these detectors are installed, beside a run to diagnose."""
    for name, source in sources.items():
        (folder / f"stranger_{name}.py").write_text(source)
    (info := folder / "strangers-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: strangers\nVersion: 1\n")
    points = "".join(f"{name} = stranger_{name}:D\n" for name in sources)
    (info / "entry_points.txt").write_text(f"[critiqor.detectors]\n{points}")
    run = Trace().user("List the files.").tool("shell", returns="a.txt").reply("There is a.txt.")
    (folder / "events.jsonl").write_text("".join(event_line(event).decode() for event in run))
    return {**os.environ, "PYTHONPATH": str(folder)}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    sources = {name: source for name, (source, _) in (FAIL_TO_LOAD | FAIL_AT_WORK).items()}
    env = install(folder, **sources, works=WORKS, stall=WORKS, chatty=CHATTY)

    def run_program(*args):
        done = critiqor(*args, "--json", cwd=folder, env=env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run_program


def test_the_listing_names_each_plugin_that_failed_to_load_and_why(program):
    rows = program("detectors")
    failed = {row["name"]: row["description"] for row in rows if row["status"] == "failed"}
    assert failed.keys() == {*FAIL_TO_LOAD, NAMESAKE}
    assert all(reason in failed[name] for name, (_, reason) in FAIL_TO_LOAD.items())
    assert "already has a plugin named stall" in failed[NAMESAKE]


def test_the_diagnosis_names_each_plugin_that_was_switched_off_and_the_run_goes_on(program):
    diagnosis = program("diagnose", "events.jsonl")
    errors = {status["name"]: status["error"] for status in diagnosis["detectors"] if status["error"]}
    assert errors.keys() == {*FAIL_TO_LOAD, *FAIL_AT_WORK, NAMESAKE}
    assert all(reason in errors[name] for name, (_, reason) in (FAIL_TO_LOAD | FAIL_AT_WORK).items())
    assert [finding["detector"] for finding in diagnosis["findings"]] == ["works"]


def test_what_a_plugin_prints_goes_to_standard_error(tmp_path):
    env = install(tmp_path, chatty=OBSERVER.format("print('looking')"))
    done = critiqor("diagnose", "events.jsonl", cwd=tmp_path, env=env)
    assert ("looking" in done.stdout, "looking" in done.stderr) == (False, True)


@pytest.mark.slow
def test_a_plugin_that_hangs_on_import_is_named_and_left_out(tmp_path):
    env = install(tmp_path, asleep="import time\ntime.sleep(3600)")
    done = critiqor("diagnose", "--json", "events.jsonl", cwd=tmp_path, env=env, timeout=120)
    assert "stranger_asleep is left out" in done.stderr
    assert [status["name"] for status in json.loads(done.stdout)["detectors"] if status["error"]] == [
        "asleep"
    ]


@pytest.mark.slow
def test_watch_outlives_a_detector_that_blocks_and_still_ends_when_told_to(tmp_path, monkeypatch):
    blocks = OBSERVER.format("...") + "    def finish(self, run): __import__('time').sleep(3600)\n"
    monkeypatch.setenv("PYTHONPATH", install(tmp_path, blocks=blocks)["PYTHONPATH"])
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path / "state"))
    (spool := tmp_path / "state" / "critiqor" / "spool").mkdir(parents=True)
    run = Trace().state("turn_start").user("Hello").reply("Hi.").state("turn_end").state("session_end")
    (spool / "a.jsonl").write_bytes(b"".join(event_line(replace(event, time=1.0)) for event in run))
    with serving("watch", "--idle-minutes", "0.001", cwd=tmp_path) as (process, _, _):
        eventually((stored := tmp_path / "runs" / "run_001" / "diagnosis.json").exists)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    assert "did not return" in stored.read_text()


def test_a_closed_pipe_changes_no_exit_code(tmp_path):
    install(tmp_path)
    reader, writer = os.pipe()
    os.close(reader)
    for command, code in [
        ("diagnose --json events.jsonl", 0),
        ("check --json --minimum-trust-score 1 --junit passed.xml", 0),
        ("report --format markdown", 0),
        ("check --json run_404", 2),
    ]:
        done = subprocess.run([*PROGRAM, *command.split()], cwd=tmp_path, stdout=writer, stderr=writer)
        assert done.returncode == code, command
    os.close(writer)
    assert (tmp_path / "passed.xml").exists()
