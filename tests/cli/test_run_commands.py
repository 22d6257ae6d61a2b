import json
import os
import signal
import subprocess

import httpx
import pytest

from critiqor.testing import Trace
from tests.support.program import PROGRAM, critiqor, serving
from tests.support.stories import OPENCLAW, finalized, healthy, looping


def test_finalize_tells_what_the_guard_did_as_an_alert_would(store, tmp_path):
    store.create(OPENCLAW, events=looping().state("guard_blocked", reason="Loop", dry_run=True))
    said = critiqor("finalize", "--no-dashboard", cwd=tmp_path).stdout
    assert 'In this dry run, the guard would have refused 1 call. Its words: "Loop"' in said


def test_finalize_prints_its_lines_serves_the_run_and_ends_on_ctrl_c(store, tmp_path):
    store.create(OPENCLAW, events=looping())
    with serving("finalize", cwd=tmp_path) as (process, origin, lines):
        promised = [
            "Stopping observer...",
            "Finalizing evidence...",
            "Generating diagnosis...",
            "Diagnosis saved: runs/run_001/diagnosis.json",
            "Starting local dashboard...",
            "Dashboard run: run_001",
            f"Critiqor dashboard: {origin}/?run_id=run_001",
        ]
        assert [line for line in lines if line in promised] == promised
        assert "infinite_tool_loop" in httpx.get(f"{origin}/api/runs/run_001/stream", timeout=60).text
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


def test_without_runs_the_commands_say_how_to_make_one(tmp_path):
    for command, exit_code in (("finalize", 2), ("dashboard", 2), ("runs", 0)):
        result = critiqor(command, cwd=tmp_path)
        assert result.returncode == exit_code
        assert "critiqor demo" in result.stdout + result.stderr


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: folder.diagnosis_path.unlink(),
        lambda folder: folder.diagnosis_path.write_text('{"run_id": "run_001"'),
        lambda folder: folder.diagnosis_path.write_text('{"run_id": "run_001"}'),
        lambda folder: folder.diagnosis_path.write_text(
            json.dumps({**json.loads(folder.diagnosis_path.read_text()), "evidence_sha256": "0"})
        ),
    ],
    ids=["missing", "cut", "incomplete", "stale"],
)
def test_a_bad_diagnosis_stops_the_dashboard_with_advice(store, tmp_path, damage):
    damage(finalized(store, healthy()))
    result = critiqor("dashboard", "--no-browser", cwd=tmp_path, timeout=60)
    assert result.returncode == 2
    assert "critiqor finalize run_001" in result.stderr


def test_runs_lists_finished_open_and_damaged_runs(store, tmp_path):
    finalized(store, healthy())
    store.create(OPENCLAW)
    store.create(OPENCLAW).info_path.write_text("{")
    rows = json.loads(critiqor("runs", "--json", cwd=tmp_path).stdout)
    assert [(r["status"], r["trust_score"], bool(r["problem"])) for r in rows] == [
        ("finalized", 100, False),
        ("open", None, False),
        ("open", None, True),
    ]


def test_agent_text_cannot_steer_the_terminal(store, tmp_path):
    run = (
        Trace()
        .user("[red]\x1b[2J")
        .tool("[red]\x1b]0;x\x07", {"a": 1}, returns="\x1b[2J", exit_code=1, times=9)
    )
    store.create(OPENCLAW, events=run)
    for command in (["finalize", "--no-dashboard"], ["runs"]):
        printed = critiqor(*command, cwd=tmp_path).stdout
        assert "[red]" in printed
        assert "\x1b" not in printed
        assert "\x07" not in printed


def test_verify_exits_with_one_for_changed_evidence(store, tmp_path):
    folder = finalized(store, healthy())
    assert critiqor("verify", "run_001", cwd=tmp_path).returncode == 0
    folder.session_path.write_text(folder.session_path.read_text().replace("milk", "silk"))
    assert critiqor("verify", "run_001", cwd=tmp_path).returncode == 1


def test_a_closed_pipe_does_not_cut_the_work_short(store, tmp_path):
    folder = store.create(OPENCLAW, events=looping())
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*PROGRAM, "finalize", "--no-dashboard"], cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr, folder.status()) == (0, b"", "finalized")


def test_a_warning_into_a_closed_pipe_does_not_either(store, tmp_path):
    (tmp_path / "a.json").write_text("{ damaged")
    (tmp_path / "b.json").write_text('[{"role": "user", "content": "Hi"}]')
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*PROGRAM, "diagnose", "a.json", "b.json"], cwd=tmp_path, stdout=writer, stderr=writer
    )
    os.close(writer)
    assert (done.returncode, len(store.all())) == (2, 1)
