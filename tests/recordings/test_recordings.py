"""Evidence from real OpenClaw 2026.9.6, driven by the scripted model of tests/openclaw/stories.py."""

import os
import subprocess
from pathlib import Path

import pytest

from critiqor.analysis.engine import diagnose_events
from critiqor.runs.evidence import read_lines
from critiqor.runs.normalizer import Normalizer
from critiqor_adapters.openclaw.program import SOURCE
from tests.openclaw.stories import FAILURES
from tests.support.program import critiqor


def diagnosis_of(name):
    lines = read_lines(Path(__file__).with_name(f"{name}.jsonl"), Normalizer())
    return diagnose_events(lines, SOURCE)


@pytest.mark.parametrize("mode", [story.__name__ for story in FAILURES])
def test_the_provoked_mode_is_the_primary_diagnosis(mode):
    assert diagnosis_of(mode).failures[0].mode == mode


def test_the_healthy_run_is_clean():
    diagnosis = diagnosis_of("healthy")
    assert (diagnosis.findings, diagnosis.trust_score, diagnosis.metrics.tool_calls) == ([], 100, 7)


def test_the_demo_plays_and_finalizes_with_no_node_about(tmp_path, store):
    without_node = {**os.environ, "PATH": str(tmp_path)}
    done = critiqor("demo", "--no-browser", cwd=tmp_path, stdin=subprocess.DEVNULL, env=without_node)
    assert done.returncode == 0, done.stderr
    assert "scripted model" in done.stdout
    modes = {finding.mode for finding in store.latest().diagnosis().findings}
    assert modes == {"infinite_tool_loop", "ignoring_tool_outputs"}
