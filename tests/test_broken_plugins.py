"""Real packages with broken detectors, met through the real program."""

import json
import os

import pytest

from critiqor.runs.normalizer import event_line
from critiqor.testing import Trace
from tests.support.program import critiqor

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
NAMESAKE = "stall (strangers)"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    sources = {name: source for name, (source, _) in (FAIL_TO_LOAD | FAIL_AT_WORK).items()}
    sources |= {"works": WORKS, "stall": WORKS}
    for name, source in sources.items():
        (folder / f"stranger_{name}.py").write_text(source)
    (info := folder / "strangers-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: strangers\nVersion: 1\n")
    points = "".join(f"{name} = stranger_{name}:D\n" for name in sources)
    (info / "entry_points.txt").write_text(f"[critiqor.detectors]\n{points}")
    run = Trace().user("List the files.").tool("shell", returns="a.txt").reply("There is a.txt.")
    (folder / "events.jsonl").write_text("".join(event_line(event).decode() for event in run))

    def run_program(*args):
        done = critiqor(*args, "--json", cwd=folder, env={**os.environ, "PYTHONPATH": str(folder)})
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
