import json
import sys

import pytest

from critiqor.runs.store import RunStore
from tests.service.machine import stand_in, unit_running, without_a_manager
from tests.support.program import critiqor, eventually
from tests.support.stories import finalized, healthy

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs its folders")]


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def run(home, tmp_path):
    env = {"HOME": str(home), "PATH": "", "BROWSER": "/bin/true"}
    without_a_manager(env)
    stand_in(tmp_path / "programs", "claude")

    def run(*args, **variables):
        return critiqor(*args, cwd=tmp_path, env=env | variables)

    run("setup", "--yes")
    return run


def test_there_is_one_service_and_dashboard_opens_its_page(home, run):
    finalized(RunStore(home / ".local/share/critiqor/runs"), healthy())
    with unit_running(home) as service:
        assert "running already" in run("service").stderr
        assert service.url.replace("?", "?run_id=run_001&") in run("dashboard").stdout
        assert run("status").returncode == 0
        assert (home / ".local/share/critiqor/service.json").stat().st_mode & 0o077 == 0


def test_status_fails_for_another_folder_bad_settings_and_a_guard_that_is_off(home, run):
    settings = home / ".config/critiqor/critiqor.toml"
    with unit_running(home):
        moved = run("status", CLAUDE_CONFIG_DIR=str(home / "work"))
        assert (moved.returncode, "does not look where" in moved.stdout) == (1, True)

        settings.write_text('[alerts]\napprise = ["nowhere://x"]\n')
        mistaken = json.loads(run("status", "--json").stdout)
        assert not mistaken["protected"]
        assert [problem.split()[0] for problem in mistaken["problems"]] == ["Apprise"]
        assert mistaken["agents"][0]["protected"]  # by the settings from before

        settings.write_text('[guard]\nmode = "dry-run"\n')
        eventually(lambda: "The guard is set to dry-run" in run("status").stdout)
        assert "✗ Claude Code is not protected" in run("status").stdout
