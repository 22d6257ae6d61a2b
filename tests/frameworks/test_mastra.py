"""Real Mastra, exporting OTLP to `critiqor monitor otlp`."""

import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests import parts
from tests.frameworks import shop
from tests.support.program import PROGRAM, critiqor

# The first test's time includes installing Mastra.
pytestmark = [pytest.mark.real("node"), pytest.mark.timeout(1800)]

AGENT = Path(__file__).parent / "mastra" / "agent.mjs"


@pytest.fixture(scope="module")
def mastra():
    subprocess.run(
        ["npm", "install", "--no-audit", "--no-fund", "--no-package-lock"], cwd=AGENT.parent, check=True
    )


@pytest.fixture
def diagnosis_of(mastra, model_url, store, tmp_path):
    def run(prompt):
        command = [*PROGRAM, "monitor", "otlp", "--otlp-port", "0"]
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as receiver:
            try:
                endpoints = (re.search(r"OTLP_ENDPOINT=(\S+)", line) for line in receiver.stdout)
                endpoint = next(filter(None, endpoints))[1]
                subprocess.run([parts.find("node"), AGENT, model_url, endpoint, prompt], check=True)
            finally:
                receiver.send_signal(signal.SIGINT)
                receiver.communicate()
        assert critiqor("finalize", "--no-dashboard", cwd=tmp_path).returncode == 0
        return store.latest().diagnosis()

    return run


def test_a_healthy_run_is_clean(diagnosis_of):
    shop.assert_healthy(diagnosis_of(shop.HEALTHY), messages=3)  # spans hold the system prompt too


def test_a_loop_is_found(diagnosis_of):
    shop.assert_looping(diagnosis_of(shop.LOOPING))
