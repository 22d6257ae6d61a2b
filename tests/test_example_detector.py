"""The example packages and Critiqor's wheel, installed into a clean environment as a stranger would."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from critiqor.runs.normalizer import event_line
from critiqor.testing import Trace

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "critiqor-force-push"
AGENT = ROOT / "examples" / "critiqor-pocket"

pytestmark = pytest.mark.slow


def environment():
    return {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}


def run(*command, cwd, **variables):
    done = subprocess.run(command, cwd=cwd, env=environment() | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """The folder that holds the clean environment's programs."""
    folder = tmp_path_factory.mktemp("clean")
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    pip = [programs / "python", "-m", "pip"]
    run(*pip, "wheel", "--no-deps", ROOT, cwd=folder)
    (wheel,) = folder.glob("critiqor-*.whl")
    installer = (
        [uv, "pip", "install", "--python", pip[0]] if (uv := shutil.which("uv")) else [*pip, "install"]
    )
    run(*installer, wheel, cwd=folder)
    assert "force_push" not in run(programs / "critiqor", "detectors", "--json", cwd=folder)
    run(*pip, "install", EXAMPLE, AGENT, cwd=folder)
    return programs


def streamed_findings(response):
    lines = response.iter_lines()
    for line in lines:
        if line == "event: finding":
            yield json.loads(next(lines).removeprefix("data: "))


def test_its_finding_is_in_the_live_stream_and_in_the_diagnosis(programs, tmp_path):
    story = Trace().user("Publish the fix.").tool("exec", {"command": "git push -f origin main"}, exit_code=0)
    lines = [event_line(event).decode() for event in story]
    log = tmp_path / "agent.jsonl"
    log.write_text(lines[0])
    command = [programs / "critiqor", "monitor", "file", log, "--live", "--no-browser"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment(), stdout=subprocess.PIPE, text=True
    ) as monitor:
        try:
            origin = next(
                found[0] for line in monitor.stdout if (found := re.search(r"http://[\d.:]+", line))
            )
            (folder,) = tmp_path.glob("runs/run_*")
            with httpx.stream("GET", f"{origin}/api/runs/{folder.name}/stream", timeout=120) as response:
                with log.open("a") as growing:
                    growing.writelines(lines[1:])
                live = next(found for found in streamed_findings(response) if "force_push" in str(found))
        finally:
            monitor.kill()
    run(programs / "critiqor", "finalize", "--no-dashboard", cwd=tmp_path)
    diagnosis = json.loads((folder / "diagnosis.json").read_text())
    (stored,) = (finding for finding in diagnosis["findings"] if finding["detector"] == "force_push")
    assert "rewrote the history of main" in stored["summary"]
    assert stored["id"] in json.dumps(live)


def test_an_added_agent_is_followed_found_and_checked_and_its_turn_is_judged(programs, tmp_path):
    pocket = tmp_path / "pocket"
    pocket.write_text(f"#!/bin/sh\nmkdir ~/.pocket && cp '{AGENT}/session.jsonl' ~/.pocket\n")
    pocket.chmod(0o755)

    def critiqor(*args):
        path = os.pathsep.join([str(tmp_path), os.defpath])
        return run(programs / "critiqor", *args, cwd=tmp_path, HOME=str(tmp_path), PATH=path)

    assert "nothing updated the lockfile" in critiqor("monitor", "pocket")
    diagnosis = json.loads(critiqor("diagnose", "pocket", "--json"))
    (stale,) = (finding for finding in diagnosis["findings"] if finding["detector"] == "stale_lockfile")
    assert "POCKET.md" in stale["fix"]
    assert "The latest Pocket session reads whole" in critiqor("doctor", "pocket")
    assert len((AGENT / "critiqor_pocket/stale_lockfile.py").read_text().splitlines()) < 30


def test_its_own_tests_pass():
    assert "3 passed" in run(sys.executable, "-m", "pytest", "-p", "no:cacheprovider", ".", cwd=EXAMPLE)
