"""`monitor openclaw -- ARGS` and `doctor`, with real OpenClaw and with the ways it can be amiss."""

import json
import shutil

import pytest

from critiqor_adapters.openclaw.program import plugin_folder
from tests.openclaw import stories
from tests.openclaw.home import Home, states, until
from tests.openclaw.model import ScriptedModel, say, shell
from tests.parts import find

ONE_TURN = ["agent", "--local", "--agent", "main", "--session-id", "one", "-m"]


@pytest.fixture
def home(tmp_path):
    with ScriptedModel() as model:
        yield Home(tmp_path, model, plugins={"allow": ["memory-core"]})


def put_on_path(home, script):
    program = home.path / "bin" / "openclaw"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    home.env["PATH"] = f"{program.parent}:{home.env['PATH']}"


@pytest.mark.real("openclaw")
def test_a_healthy_run_in_another_profile_is_clean(home):
    [prompt] = stories.healthy(home)
    config = json.loads(home.config_path.read_text())
    config["agents"]["defaults"]["workspace"] = str(home.workspace)
    (home.path / ".openclaw-work").mkdir()
    (home.path / ".openclaw-work" / "openclaw.json").write_text(json.dumps(config))
    home.config_path.write_text("{ this profile is not the one in use")
    # As for someone who also watches a Gateway: that copy of the plugin must not record as well.
    shutil.copytree(plugin_folder(), home.path / ".openclaw-work" / "extensions" / "critiqor")

    home.critiqor("monitor", "openclaw", "--", "--profile", "work", *ONE_TURN, prompt)
    home.critiqor("finalize", "--no-dashboard")

    diagnosis = home.store.latest().diagnosis()
    assert (diagnosis.findings, diagnosis.trust_score, diagnosis.metrics.tool_calls) == ([], 100, 7)
    assert (home.path / ".openclaw-work" / "agents").is_dir()
    assert not (home.path / ".openclaw-work" / "critiqor").exists()


@pytest.mark.real("openclaw")
def test_it_says_that_it_stopped_the_agent_and_why(home):
    def once_stopped(request):
        until(lambda: states(home.store.latest(), "guard_stopped"))
        return say("Done.")

    prompt = home.model.script("Spend.", [shell("echo one", prompt_tokens=100_000), once_stopped])
    done = home.critiqor(
        "monitor", "openclaw", "--guard", "--budget", "0.2", "--", *ONE_TURN, prompt, check=False
    )
    assert "run_001: Critiqor stopped the agent. This run has spent $0.30 and used up" in done.stdout


@pytest.mark.real("openclaw")
def test_it_is_loud_when_the_agent_worked_unrecorded(home):
    put_on_path(home, f'unset OPENCLAW_CONFIG_PATH; exec "{find("openclaw")}" "$@"')
    done = home.critiqor("monitor", "openclaw", "--", *ONE_TURN, "Hello")
    assert "NO EVENTS WERE RECORDED" in done.stderr
    assert "attached" not in done.stdout


@pytest.mark.real("openclaw")
def test_a_config_write_is_refused_and_the_exit_code_passed_on(home):
    before = home.config_path.read_bytes()
    done = home.critiqor("monitor", "openclaw", "--", "config", "set", "gateway.port", "1234", check=False)
    assert done.returncode == 1, done.stdout + done.stderr
    assert home.config_path.read_bytes() == before


@pytest.mark.real("openclaw")
def test_doctor_loads_the_plugin_even_without_a_config(home):
    shutil.rmtree(home.state)
    checks = json.loads(home.critiqor("doctor", "openclaw", "--json").stdout)
    found = {check["name"]: check["status"] for check in checks}
    assert found == {"openclaw": "ok", "version": "ok", "config": "warning", "plugin": "ok"}
    assert not home.config_path.exists()


def test_without_openclaw_both_say_how_to_get_it(home):
    home.env["PATH"] = str(home.path)
    monitor, doctor = home.critiqor("monitor", "openclaw", check=False), home.critiqor("doctor", check=False)
    assert (monitor.returncode, doctor.returncode) == (2, 1)
    assert "npm install -g openclaw" in monitor.stderr
    assert "npm install -g openclaw" in doctor.stdout
    assert home.store.all() == []


def test_doctor_names_an_unknown_version_and_passes_on_the_complaint(home):
    put_on_path(
        home, '[ "$1" = --version ] && echo "OpenClaw 2025.1.2" && exit\necho "unknown command" >&2; exit 1'
    )
    done = home.critiqor("doctor", check=False)
    assert done.returncode == 1
    assert "! This is version 2025.1.2" in done.stdout
    assert "unknown command" in done.stdout


def test_a_launch_that_cannot_serve_its_page_leaves_no_run(home):
    put_on_path(home, "exit 0")
    taken = home.model.url.split(":")[2].removesuffix("/v1")
    done = home.critiqor("monitor", "openclaw", "--live", "--no-browser", "--port", taken, check=False)
    assert (done.returncode, home.store.all()) == (2, [])
    assert "is taken" in done.stderr
