"""The package as users get it: built, installed outside the checkout, and run with no Node on the PATH."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.openclaw.home import Home, recorded_calls
from tests.openclaw.model import ScriptedModel, say, shell
from tests.support.program import PROGRAM, critiqor

ROOT = Path(__file__).parent.parent.parent


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The programs of a new environment. The wheel is built from the sdist, which proves both."""
    place = tmp_path_factory.mktemp("installed")
    uv = (sys.executable, "-m", "uv", "--quiet")
    run(*uv, "build", "--out-dir", place, ROOT)
    run(*uv, "venv", "--python", sys.executable, place / "venv")
    run(*uv, "pip", "install", "--link-mode=hardlink", "--python", place / "venv", *place.glob("*.whl"))
    return place / "venv" / "bin"


@pytest.mark.slow
def test_the_demo_runs_from_the_wheel_without_node(installed, tmp_path):
    bare = {"PATH": str(installed), "HOME": str(tmp_path)}
    printed = run(installed / "critiqor", "demo", "--no-browser", cwd=tmp_path, env=bare)
    assert "Critiqor dashboard: http://127.0.0.1:" in printed
    diagnosis = json.loads((tmp_path / "runs" / "run_001" / "diagnosis.json").read_text())
    assert diagnosis["failures"][0]["mode"] == "infinite_tool_loop"
    assert [detector for detector in diagnosis["detectors"] if detector["error"]] == []


@pytest.mark.slow
def test_the_wheel_holds_the_page_and_the_plugin(installed):
    packages = next(installed.parent.glob("lib/python*/site-packages"))
    assert (packages / "critiqor_web" / "static" / "app.js").is_file()
    assert (packages / "critiqor_adapters" / "openclaw" / "plugin" / "openclaw.plugin.json").is_file()


@pytest.mark.real("openclaw")
def test_real_openclaw_is_recorded_by_the_plugin_in_the_wheel(installed, tmp_path):
    with ScriptedModel() as model:
        home = Home(tmp_path, model)
        prompt = model.script("Say hello.", [shell("echo hello"), say("It said hello.")])
        turn = ("agent", "--local", "--agent", "main", "-m", prompt)
        home.run(installed / "critiqor", "monitor", "openclaw", "--", *turn)
    assert recorded_calls(home.store.latest()) == model.calls() != []


def test_version_and_shell_completion(tmp_path):
    assert "version 0." in critiqor("--version", cwd=tmp_path).stdout
    typed = {"_CRITIQOR_COMPLETE": "bash_complete", "COMP_WORDS": "critiqor monitor op", "COMP_CWORD": "2"}
    assert run(*PROGRAM, env={**os.environ, **typed}) == "plain,openclaw\nplain,opencode\n"


def test_help_and_import_load_nothing_heavy():
    program = """
import sys, critiqor
from critiqor.cli.main import cli
cli(["--help"], standalone_mode=False)
print(sorted({"pydantic", "anyio", "rich", "sqlalchemy", "starlette"} & set(sys.modules)))
"""
    assert run(sys.executable, "-c", program).splitlines()[-1] == "[]"
