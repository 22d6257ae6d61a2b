import json
import os
import plistlib
import subprocess
import sys

import pytest
from click.testing import CliRunner

from critiqor import places
from critiqor.cli import setting_up
from critiqor.cli.main import cli
from critiqor.errors import CritiqorError
from critiqor.service import managers
from critiqor.settings_file import load_settings
from tests import parts
from tests.service.machine import files_in, stand_in, unit_in, without_a_manager

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs the folders of Linux")

THEIR_SETTINGS = """{
    // the cheap one
    "model": "haiku", "env": {"ANTHROPIC_API_KEY": "kept-out-of-sight"},
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}
}"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    """With Claude Code, and no other agent."""
    env = {"HOME": str(tmp_path / "home"), "PATH": ""}
    without_a_manager(env)
    stand_in(tmp_path / "programs", "claude")
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(setting_up, "PATIENCE_SECONDS", 0)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def theirs(home):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(THEIR_SETTINGS)
    return home / ".claude/settings.json"


def setup(*args, typed=None):
    return CliRunner().invoke(cli, ["setup", *args], input=typed, catch_exceptions=False).output


def test_it_shows_what_it_would_change_and_changes_nothing_without_a_yes(home, theirs):
    before = files_in(home)
    shown = setup(typed="n\n")
    assert f"{theirs}: the guard's hooks for Claude Code" in shown
    assert f"{unit_in(home)}: the service" in shown
    assert "critiqor_hook.py" in setup("--diff", typed="n\n")
    with pytest.raises(CritiqorError, match="--yes"):
        setup(typed="")
    assert files_in(home) == before


def test_a_second_time_changes_nothing_and_remove_gives_back_the_same_bytes(home, theirs):
    setup("--yes", "--daily-budget", "20")
    assert all(kept in theirs.read_text() for kept in ("// the cheap one", "say done", "critiqor_hook.py"))
    set_up = files_in(home)
    assert "No file needs to change" in setup("--yes")
    assert files_in(home) == set_up

    setup("--remove", "--yes")
    assert theirs.read_text() == THEIR_SETTINGS
    assert not (home / ".config/systemd").exists()
    assert str(places.runs_folder()) == "runs"
    assert "No file needs to change" in setup("--remove", "--yes")


def test_remove_keeps_what_the_user_changed_meanwhile(theirs):
    setup("--yes")
    theirs.write_text(theirs.read_text().replace("haiku", "opus"))
    setup("--yes", "--port", "8642")
    setup("--remove", "--yes")
    assert theirs.read_text() == THEIR_SETTINGS.replace("haiku", "opus")


def test_remove_finds_the_hooks_without_its_record_or_in_a_folder_that_has_moved(home, theirs, monkeypatch):
    setup("--yes")
    places.setup_record().unlink()
    setup("--remove", "--yes")
    assert (theirs.read_text(), unit_in(home).exists()) == (THEIR_SETTINGS, False)

    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "work"))
    setup("--yes")
    assert f"Environment=CLAUDE_CONFIG_DIR={home}/work" in unit_in(home).read_text()
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    setup("--remove", "--yes")
    assert not (home / "work").exists()


OTHER_AGENTS = {
    ".claude.json": '{"numStartups": 3, "mcpServers": {}}',
    ".codex/config.toml": '# mine\nmodel = "o3"\n\n[mcp_servers.docs]\ncommand = "docs"  # mine\n',
    ".gemini/settings.json": '{\r\n  // mine\r\n  "ui": {"theme": "ANSI"}\r\n}',
    ".hermes/config.yaml": "# mine\nmodel:\n  default: 'small'  # mine\n",
}


@pytest.mark.parametrize("record_is_lost", [False, True])
def test_every_agent_gets_hooks_and_the_mcp_server_and_loses_them_again(home, tmp_path, record_is_lost):
    for program in ("codex", "gemini", "hermes"):
        stand_in(tmp_path / "programs", program)
    for name, text in OTHER_AGENTS.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_bytes(text.encode())
    shown = setup("--yes", "--mcp")
    assert "Codex skips the guard's hooks until you trust them" in shown
    for name, text in OTHER_AGENTS.items():
        now = (home / name).read_text()
        assert (now.count("mine"), str(places.user_runs()) in now) == (text.count("mine"), True)
    assert "No file needs to change" in setup("--yes")

    expected = dict(OTHER_AGENTS)
    if record_is_lost:
        places.setup_record().unlink()
        expected[".claude.json"] = '{"numStartups": 3}'
        expected[".codex/config.toml"] += "\n"
    setup("--remove", "--yes")
    assert {name: (home / name).read_bytes().decode() for name in OTHER_AGENTS} == expected


def test_no_mcp_takes_the_server_out_but_never_one_that_the_user_registered(home):
    setup("--yes", "--mcp")
    setup("--yes", "--no-mcp")
    assert not (home / ".claude.json").exists()
    own = '{"mcpServers": {"critiqor": {"command": "critiqor", "args": ["mcp"]}}}'
    (home / ".claude.json").write_text(own)
    for args in (["--mcp"], ["--remove"]):
        setup("--yes", *args)
        assert (home / ".claude.json").read_text() == own


def test_linked_settings_stay_linked_and_keep_their_mode(home, theirs):
    tracked = theirs.rename(home / "dotfile.json")
    tracked.chmod(0o644)
    theirs.symlink_to(tracked)
    setup("--yes")
    assert (theirs.is_symlink(), tracked.stat().st_mode & 0o777) == (True, 0o644)
    assert "critiqor_hook.py" in tracked.read_text()


@pytest.mark.parametrize(
    ("content", "args", "message"),
    [
        (b'{"model": ', [], "settings.json is not JSON"),
        ("{}".encode("utf-16"), [], "settings.json is not UTF-8"),
        (b"{}", ["--daily-budget", "nan"], "Cannot read the daily budget"),
        (b"{}", ["--alert", "me@example.com"], "Apprise"),
        (b"{}", ["--alert", "https://"], "address"),
        (b"{}", ["--digest-at", "08:00"], "needs somewhere to go"),
        (b"{}", ["--digest-at", "8"], "give a time of day"),
    ],
)
def test_a_mistake_is_named_before_anything_is_changed(home, theirs, content, args, message):
    theirs.write_bytes(content)
    before = files_in(home)
    with pytest.raises(CritiqorError, match=message):
        setup("--yes", *args)
    assert files_in(home) == before


def test_the_budget_and_the_alert_address_join_the_users_own_settings(home):
    file = places.user_settings()
    file.parent.mkdir(parents=True)
    file.write_text('# mine\n[guard]\nmode = "dry-run"  # for a week\n\n[[budgets]]\ndollars = 2\n')
    for budget in ("20", "$7.50"):
        setup("--yes", "--daily-budget", budget, "--alert", "http://127.0.0.1:9/hook")
    settings = load_settings()
    assert list(map(str, settings.budgets)) == ["$2.00 a run", "$7.50 a day"]
    assert (settings.alerts.webhooks, settings.guard.mode) == (["http://127.0.0.1:9/hook"], "dry-run")
    setup("--yes", "--daily-budget", "0", "--guard", "on")
    assert list(map(str, load_settings().budgets)) == ["$2.00 a run"]
    assert file.read_text().startswith('# mine\n[guard]\nmode = "on"  # for a week\n')


def test_with_no_manager_it_says_how_to_run_the_service_and_that_nothing_is_protected(home):
    shown = setup("--yes")
    assert "systemd did not start the service: Failed to connect to bus" in shown
    assert "-m critiqor service &" in shown
    status = CliRunner().invoke(cli, ["status", "--json"])
    assert status.exit_code == 1
    assert [(a["name"], a["protected"]) for a in json.loads(status.output)["agents"]] == [
        ("claude-code", False)
    ]


@pytest.mark.parametrize("loaded", ["ours", "another"])
def test_systemd_is_told_to_start_and_stop_only_the_unit_that_setup_wrote(home, tmp_path, loaded):
    unit, heard = unit_in(home) if loaded == "ours" else "/elsewhere/critiqor.service", tmp_path / "heard"
    stand_in(tmp_path / "programs", "systemctl", f'[ "$2" = show ] && echo {unit} || echo "$2" >> {heard}')
    setup("--yes")
    setup("--remove", "--yes")
    orders = ["enable", "restart", "disable"] if loaded == "ours" else []
    assert heard.read_text().split() == ["daemon-reload", *orders]


def test_on_macos_the_same_command_goes_to_launchd(home, tmp_path, monkeypatch):
    monkeypatch.setattr(managers, "Systemd", managers.Launchd)
    job, heard = home / "Library/LaunchAgents/local.critiqor.service.plist", tmp_path / "heard"
    script = f'[ "$1" = print ] || echo "$1" >> {heard}; [ -e {heard} ] && echo "  path = {job}"'
    stand_in(tmp_path / "programs", "launchctl", script)
    setup("--yes", "--port", "8642")
    command = plistlib.loads(job.read_bytes())["ProgramArguments"]
    assert command == [sys.executable, "-P", "-m", "critiqor", "service", "--port", "8642"]
    setup("--remove", "--yes")
    assert (heard.read_text().split(), job.exists()) == (["bootstrap", "bootout"], False)


@pytest.mark.real("systemd")
def test_systemd_accepts_the_unit_and_reads_odd_paths_as_they_are(tmp_path):
    odd, unit = '/my runs/100% "$HOME" \\n', tmp_path / "critiqor.service"
    unit.write_text(managers.Systemd().definition([sys.executable, odd], {"CRITIQOR_HOME": odd}))
    env = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path), "SYSTEMD_LOG_LEVEL": "debug"}
    read = subprocess.check_output([parts.find("systemd"), "--user", "verify", unit], env=env, text=True)
    assert f"Environment: CRITIQOR_HOME={odd}\n" in read
