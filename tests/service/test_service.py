import json
import signal
import sys

import pytest

from critiqor.runs.store import RunStore
from tests.importing.logs import ClaudeLines, write_lines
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


def test_remove_finalizes_an_open_run_with_no_gap(home, run):
    store, log = RunStore(home / ".local/share/critiqor/runs"), home / ".claude/projects/shop/s1.jsonl"
    session = ClaudeLines().user("Which folder is this?").tool("Bash", {"command": "pwd"}, "/shop")
    with unit_running(home) as service:
        write_lines(log, session.lines)
        eventually(lambda: store.all() and "/shop" in store.latest().events_path.read_text())
        assert run("setup", "--remove", "--yes").returncode == service.wait(60) == 0
    (diagnosis,) = (folder.diagnosis() for folder in store.all())
    assert diagnosis.metrics.tool_calls == 1
    assert "evidence_gap" not in [finding.detector for finding in diagnosis.findings]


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


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_run_finalized_by_hand_has_a_gap_only_if_the_service_was_killed(home, run, ending):
    store, log = RunStore(home / ".local/share/critiqor/runs"), home / ".claude/projects/shop/s1.jsonl"
    session = ClaudeLines().user("Which folder is this?").tool("Bash", {"command": "pwd"}, "/shop")
    with unit_running(home) as service:
        write_lines(log, session.lines)
        eventually(lambda: store.all() and "/shop" in store.latest().events_path.read_text())
        write_lines(log, session.says("It is /shop.").lines[-1:], "a")
        service.send_signal(ending)
        service.wait(60)
    said = run("finalize", "--no-dashboard").stdout
    assert ("cut off" if ending == signal.SIGKILL else "answered, trust 100") in said
