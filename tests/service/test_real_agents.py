import json
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

from critiqor.runs.store import RunStore
from tests import parts
from tests.agents.claude import ClaudeCode
from tests.agents.codex import Codex
from tests.agents.gemini import Gemini
from tests.agents.hermes import Hermes
from tests.agents.model import call, say, shell
from tests.agents.stories import FALSELY_CLAIMING, HEALTHY, LOOPING, REQUEST, broken_cart
from tests.service.machine import stand_in, unit_in, unit_running, without_a_manager
from tests.support.program import critiqor, eventually
from tests.support.stories import finalized, looping

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs the folders of Linux")

THEIR_SETTINGS = '{\n\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch finished"}]}]}\n}'


@contextmanager
def alone_on_the_path(agent):
    tools = agent.home.with_name("tools")
    agent.env |= {"CRITIQOR_HOOK_SECONDS": "20", "PATH": f"{tools}:/usr/bin:/bin"}
    without_a_manager(agent.env)
    stand_in(tools, "python", f'exec {sys.executable} "$@"')
    for program in filter(None, [agent.program, parts.find("node")]):
        (tools / program.name).symlink_to(program)
    broken_cart(agent.project)
    with agent:
        yield agent


@pytest.fixture
def claude(tmp_path):
    with alone_on_the_path(ClaudeCode(tmp_path)) as claude:
        (claude.home / ".claude").mkdir(exist_ok=True)
        (claude.home / ".claude/settings.json").write_text(THEIR_SETTINGS)
        yield claude


def from_elsewhere(agent, *args):
    return critiqor(*args, cwd=agent.home.with_name("tmp"), env=agent.env, stdin=subprocess.DEVNULL)


def status(agent):
    return json.loads(from_elsewhere(agent, "status", "--json").stdout)


def is_protected(agent, name="claude-code"):
    return next(found["protected"] for found in status(agent)["agents"] if found["name"] == name)


@pytest.mark.real("claude", "systemd")
def test_after_setup_plain_claude_is_guarded_anywhere_and_remove_undoes_it(claude, tmp_path):
    done = from_elsewhere(claude, "setup", "--yes")
    assert done.returncode == 0, done.stderr
    verify = [parts.find("systemd"), "--user", "verify", unit_in(claude.home)]
    env = {"HOME": str(claude.home), "XDG_RUNTIME_DIR": str(tmp_path)}
    verified = subprocess.run(verify, env=env, capture_output=True, text=True)
    assert (verified.returncode, verified.stderr) == (0, "")

    with unit_running(claude.home) as service:
        assert is_protected(claude)
        claude.turn(REQUEST, *[LOOPING[0]] * 30, say("I gave up."))
        assert claude.model.was_told("[Critiqor]")
        assert len(claude.model.requests) <= 10
        claude.turn(REQUEST, *HEALTHY)
        assert (claude.project / "finished").exists()  # their own hook

        runs = json.loads(from_elsewhere(claude, "runs", "--json").stdout)
        assert [(run["run_id"], run["status"]) for run in runs] == [("run_001", "live"), ("run_002", "live")]
        assert status(claude)["today"]["dollars"] > 0
        origin, _, token = service.url.partition("/?token=")
        with httpx.Client(base_url=f"{origin}/api/runs/run_001", trust_env=False, timeout=60) as page:
            assert page.get("diagnosis").status_code == 403
            assert "tool_loop" in page.get("diagnosis", params={"token": token}).text

        done = from_elsewhere(claude, "setup", "--remove", "--yes")
        assert (done.returncode, service.wait(60)) == (0, 0), done.stderr
    assert (claude.home / ".claude/settings.json").read_text() == THEIR_SETTINGS
    assert not unit_in(claude.home).exists()
    assert len(list(claude.home.glob(".local/share/critiqor/runs/*/diagnosis.json"))) == 2
    assert not (claude.project / "runs").exists()


@pytest.mark.real("claude")
def test_a_new_budget_holds_with_no_restart_and_stop_and_resume_reach_the_agent(claude):
    from_elsewhere(claude, "setup", "--yes")
    with unit_running(claude.home) as service:

        def stop_meanwhile(request):
            eventually(lambda: from_elsewhere(claude, "stop").returncode == 0)
            return shell("touch too-late")

        claude.turn("Look around.", shell("ls"), stop_meanwhile, say("Done."))
        assert not (claude.project / "too-late").exists()
        assert from_elsewhere(claude, "resume").returncode == 0
        claude.turn("Go on.", shell("touch resumed"), say("Done."), flags=["--continue"])
        assert (claude.project / "resumed").exists()

        from_elsewhere(claude, "setup", "--yes", "--daily-budget", "0.01")
        eventually(lambda: (now := status(claude))["budgets"] and now["dashboard"] == service.url)
        claude.turn("One more.", shell("touch overspent"), say("Done."))
        assert not (claude.project / "overspent").exists()


@pytest.mark.real("claude")
def test_status_sees_hooks_that_cannot_run_and_the_agent_tells_once_of_a_dead_service(claude):
    from_elsewhere(claude, "setup", "--yes")
    settings = claude.home / ".claude/settings.json"
    with unit_running(claude.home):
        hooked = settings.read_text()
        settings.write_text(hooked.replace(sys.executable, "/gone/python"))
        assert not is_protected(claude)
        settings.write_text(hooked)
        assert is_protected(claude)
    dead = from_elsewhere(claude, "status")
    assert (dead.returncode, "The service is not running" in dead.stdout) == (1, True)
    done = claude.turn(REQUEST, *HEALTHY, flags=["--output-format", "stream-json", "--verbose"])
    assert "the tests pass" in done.stdout
    assert claude.transcripts()[-1].read_text().count('"type":"hook_system_message"') == 1


@pytest.mark.real("claude")
def test_claude_can_ask_the_mcp_server_that_setup_registered(claude):
    from_elsewhere(claude, "setup", "--yes", "--mcp")
    finalized(RunStore(claude.home / ".local/share/critiqor/runs"), looping())
    claude.env |= {"MCP_TIMEOUT": "300000", "MCP_CONNECTION_NONBLOCKING": "false"}
    asking = call("mcp__critiqor__diagnosis", {"run_id": "run_001"})
    claude.turn("Why did it fail?", asking, say("It looped."), flags=["--allowedTools", "mcp__critiqor"])
    assert claude.model.was_told("plan.txt: No such file")
    from_elsewhere(claude, "setup", "--remove", "--yes")
    assert "critiqor" not in json.loads((claude.home / ".claude.json").read_text()).get("mcpServers", {})


@pytest.mark.real("codex")
def test_codex_is_protected_only_once_its_user_has_trusted_the_hooks(tmp_path):
    with alone_on_the_path(Codex(tmp_path)) as codex:
        from_elsewhere(codex, "setup", "--yes", "--mcp")
        assert "critiqor mcp --runs-dir" in codex.run(codex.program, "mcp", "get", "critiqor").stdout
        from_elsewhere(codex, "setup", "--yes", "--no-mcp")
        with unit_running(codex.home):
            untrusted = from_elsewhere(codex, "status")
            assert (untrusted.returncode, "until you trust them" in untrusted.stdout) == (1, True)
            with (codex.home / ".codex/config.toml").open("a") as config:
                for hook in codex.hooks_listed(["app-server"]):
                    config.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
            from_elsewhere(codex, "setup", "--yes")
            assert is_protected(codex, "codex")
            codex.turn(REQUEST, *FALSELY_CLAIMING, say("The test still fails."))
            assert codex.model.was_told("[Critiqor]")


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, id=kind.part, marks=pytest.mark.real(kind.part)) for kind in (Gemini, Hermes)]
)
def test_the_slow_agents_take_their_hooks_and_the_mcp_server_from_setup(kind, tmp_path):
    with alone_on_the_path(kind(tmp_path)) as agent:
        from_elsewhere(agent, "setup", "--yes", "--mcp")
        listed = agent.run(agent.program, "mcp", "list")
        assert "critiqor" in listed.stdout + listed.stderr
        from_elsewhere(agent, "setup", "--yes", "--no-mcp")
        with unit_running(agent.home):
            approval = ["--accept-hooks"] if kind is Hermes else []
            agent.turn(REQUEST, *LOOPING, flags=approval)
            assert agent.model.was_told("[Critiqor]")
            assert is_protected(agent, kind.part)
