"""Real `openclaw chat`, in a pseudo-terminal, through `critiqor monitor openclaw`."""

import json
import os
import re
import signal
import threading
from types import SimpleNamespace

import httpx
import pytest

from critiqor.runs.evidence import read_events
from tests.openclaw import loops, stories
from tests.openclaw.home import Home, findings, recorded_calls, recorded_tokens, states, until
from tests.openclaw.model import PATIENCE_SECONDS, ScriptedModel, say, shell, text_of
from tests.openclaw.pacing import paced
from tests.openclaw.terminal import Chat

pytestmark = pytest.mark.real("openclaw")

SECRET = "ghp_" + "a1B2" * 9


def with_a_plugin_of_their_own(path, model):
    """A config as people keep it: JSON5, behind a link, with a list of allowed plugins."""
    theirs = path / "their-plugin"
    home = Home(path, model, plugins={"allow": ["memory-core", "theirs"], "load": {"paths": [str(theirs)]}})
    theirs.mkdir()
    (theirs / "package.json").write_text('{"type": "module", "openclaw": {"extensions": ["./index.js"]}}')
    manifest = {"id": "theirs", "activation": {"onStartup": True}, "configSchema": {"type": "object"}}
    (theirs / "openclaw.plugin.json").write_text(json.dumps(manifest))
    (theirs / "index.js").write_text(
        'import { writeFileSync } from "node:fs";\n'
        'export default { id: "theirs", register() { writeFileSync(`${process.env.HOME}/loaded`, ""); } };'
    )
    kept = path / "dotfiles" / "openclaw.json5"
    kept.parent.mkdir()
    kept.write_text(
        "// my settings\n" + home.config_path.read_text().replace('"update"', "update")[:-1] + ",}"
    )
    home.config_path.unlink()
    home.config_path.symlink_to(kept)
    return home


def first_loop_finding(url):
    with httpx.stream("GET", url, timeout=PATIENCE_SECONDS, trust_env=False) as stream:
        lines = stream.iter_lines()
        for line in lines:
            if line == "event: finding":
                finding = json.loads(next(x for x in lines if x.startswith("data: ")).removeprefix("data: "))
                if finding.get("mode") == "infinite_tool_loop":
                    return finding
    return None


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    """One launch: a healthy turn, a loop, a resize, and Ctrl-C."""
    with ScriptedModel() as model:
        home = with_a_plugin_of_their_own(tmp_path_factory.mktemp("home"), model)
        seen = SimpleNamespace(home=home, model=model, config=home.config_path.read_bytes())
        with Chat(home, "--live", "--no-browser") as chat:
            chat.ask(*stories.healthy(home))
            seen.findings_while_healthy = findings(chat.folder)

            may_stop = threading.Event()
            replies = [
                shell(f"echo {SECRET}"),
                *loops.identical(12)[:-1],
                say("I failed.", wait_for=may_stop),
            ]
            chat.type(model.script("Read the missing file.", replies))
            origin = chat.expect(r"Critiqor dashboard: (http://[^/]+)")[1]
            seen.streamed = first_loop_finding(f"{origin}/api/runs/{chat.folder.id}/stream")
            seen.turns_ended_by_then = len(chat.states("turn_end"))
            shown = len(chat.text)
            may_stop.set()
            chat.await_turn(2, shown)

            chat.process.setwinsize(40, 150)
            seen.widest_rule = len(chat.expect("─{121,}")[0])
            chat.press("\x03")
            chat.expect("ctrl\\+c again")
            seen.alive_after_one_ctrl_c = chat.process.isalive()
            seen.exit_code = chat.leave()
        seen.screen, seen.folder = chat.text, chat.folder
        home.critiqor("finalize", "--no-dashboard")
        return seen


def test_a_healthy_turn_has_no_finding(visit):
    assert visit.findings_while_healthy == []


def test_the_finding_reaches_a_client_before_the_agent_stops(visit):
    assert visit.turns_ended_by_then == 1
    assert visit.streamed["id"] in [finding.id for finding in visit.folder.diagnosis().findings]


def test_calls_and_tokens_equal_what_the_model_served(visit):
    served = json.dumps(visit.model.calls()).replace(SECRET, "[masked:github_token]")
    # The tag after a mask comes from the key in the visit's own home.
    assert re.sub(r"(?<=\])#[a-z]{8}", "", json.dumps(recorded_calls(visit.folder))) == served
    assert recorded_tokens(visit.folder) == visit.model.tokens()
    diagnosis = visit.folder.diagnosis()
    assert (diagnosis.metrics.tool_calls, diagnosis.metrics.model_calls) == (20, len(visit.model.served))
    assert diagnosis.cost_analysis.tokens.total == visit.model.tokens().total()


def test_memory_and_skills_are_seen(visit):
    uses = [
        (e.type, e.action, e.status) for e in read_events(visit.folder) if e.type[:5] in ("memor", "skill")
    ]
    assert {("skill_event", "read", "ok"), ("memory_event", "get", "not_found")} < set(uses)


def test_the_folder_is_private_and_holds_no_secret_or_thought(visit):
    for path in (visit.folder.path, *visit.folder.path.iterdir()):
        assert path.stat().st_mode & 0o077 == 0, path
        if path.is_file():
            assert SECRET not in path.read_text()
            assert "private reasoning" not in path.read_text()


def test_the_users_config_and_plugins_are_as_before(visit):
    assert visit.home.config_path.read_bytes() == visit.config
    assert visit.home.config_path.is_symlink()
    assert (visit.home.path / "loaded").exists()


def test_the_terminal_is_openclaws(visit):
    assert (visit.widest_rule, visit.alive_after_one_ctrl_c, visit.exit_code) == (150, True, 0)
    assert states(visit.folder, "run_end")[0].details == {"exit_code": 0}


def test_it_says_what_is_true_and_what_comes_next(visit):
    for line in ("✓ OpenClaw detected", "✓ Runtime observer attached", "✓ Event collection active"):
        assert visit.screen.count(line) == 1
    assert "WARNING" not in visit.screen
    assert visit.screen.rstrip().endswith("Next: critiqor finalize run_001")


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with ScriptedModel() as model:
        home = Home(tmp_path_factory.mktemp("home"), model, plugins={"allow": ["memory-core"]})
        # As under a user's shell, the terminal outlives the monitor.
        shell_around = ["sh", "-c", """sh -c 'echo $$ > monitor.pid; exec "$@"' - "$@"; sleep 600""", "-"]
        with Chat(home, "--guard", "--live", "--no-browser", prefix=shell_around) as chat:
            yield chat


def test_the_guard_ends_a_loop_in_chat(guarded):
    model = guarded.home.model
    replies = paced(loops.identical(), guarded.text, guarded.home.store.all)
    guarded.ask(prompt := model.script("Keep trying.", replies))

    assert len(model.calls(prompt)) <= 10
    assert guarded.states("turn_end")[-1].details == {"outcome": "aborted"}
    assert len(guarded.states("guard_stopped")) == 1
    told = [text_of(m) for m in model.served[-1].request["messages"] if m["role"] == "tool"][-1]
    assert "repeating" in told
    assert "cat missing.txt" in told


def test_killing_the_monitor_loses_nothing(guarded):
    home, killed = guarded.home, threading.Event()
    replies = [shell("echo before"), shell("echo after", wait_for=killed), say("I printed both.")]
    turns, calls = len(guarded.states("turn_end")), len(recorded_calls(guarded.folder))
    guarded.type(prompt := home.model.script("Print two words.", replies))
    until(lambda: len(home.model.served_for(prompt)) == 2)

    os.kill(int((home.path / "monitor.pid").read_text()), signal.SIGKILL)
    killed.set()
    until(lambda: len(guarded.states("turn_end")) > turns)

    assert guarded.folder.status() == "open"
    home.critiqor("finalize", "--no-dashboard")
    assert recorded_calls(guarded.folder)[calls:] == home.model.calls(prompt)
    assert guarded.folder.diagnosis().metrics.unreadable_lines == 0
