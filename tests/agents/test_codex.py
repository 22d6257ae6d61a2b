import re

import pytest

from critiqor.runs.evidence import read_events
from critiqor.runs.store import RunStore
from tests.agents.codex import Codex
from tests.agents.model import call, say, shell
from tests.importing.logs import diagnosed, events_in, of_type, tokens

pytestmark = pytest.mark.real("codex")

DIRECT = ("-m", "gpt-5.2")


@pytest.fixture
def codex(tmp_path):
    with Codex(tmp_path) as agent:
        yield agent


def steps(events):
    results = of_type(events, "tool_output")
    return [
        (made.tool, made.args.get("cmd") or made.args.get("code"), result.status, result.exit_code)
        for made, result in zip(of_type(events, "tool_call"), results, strict=True)
    ]


def in_two_threads(parent, child):
    """The two ask at once, so each has a script of its own."""
    scripts = {}

    def step(request):
        thread = request["client_metadata"]["thread_id"]
        return next(scripts.setdefault(thread, iter(child if scripts else parent)))

    return [step] * (len(parent) + len(child))


def test_scripts_are_shown_as_the_calls_that_they_make(codex):
    add = r'await tools.apply_patch("*** Begin Patch\n*** Add File: a.py\n+x = 1\n*** End Patch");'
    miss = r'await tools.apply_patch("*** Begin Patch\n*** Update File: no.py\n@@\n-a\n+b\n*** End Patch");'
    codex.turn(
        "Go",
        call("exec", add + 'for (const n of [0, 3]) await tools.exec_command({cmd: "exit " + n});'),
        call("exec", 'await tools.exec_command({cmd: "true"});' + miss),
        call("exec", "throw new Error('boom')"),
        say("It broke."),
    )
    events = events_in(codex.rollouts()[0])
    assert {message.cwd for message in of_type(events, "message")} == {str(codex.project)}
    assert steps(events) == [
        ("apply_patch", None, "ok", None),
        ("exec_command", "exit 0", "ok", 0),
        ("exec_command", "exit 3", "error", 3),
        ("exec_command", "true", "ok", 0),
        ("apply_patch", None, "error", None),
        ("exec", "throw new Error('boom')", "error", None),
    ]
    assert "/a.py\n+x = 1\n" in of_type(events, "tool_call")[0].args["input"]


def test_a_command_that_outlasts_its_call_gets_its_exit_code_from_the_poll(codex):
    command = "echo started; read line; exit 3"

    def poll(request):
        process = re.findall(r"running with session ID (\d+)", str(request["input"]))[-1]
        return call("write_stdin", {"session_id": int(process), "chars": "\n", "yield_time_ms": 30000})

    start = call("exec_command", {"cmd": command, "tty": True, "yield_time_ms": 250})
    codex.turn("Go", start, poll, say("It failed."), flags=DIRECT)
    events = events_in(codex.rollouts()[0])
    assert steps(events) == [
        ("exec_command", command, "running", None),
        ("exec_command", command, "error", 3),
    ]
    assert "started" in of_type(events, "tool_output")[1].text


def test_a_sub_agent_a_resume_and_a_fork_are_paid_for_once_live_and_afterwards(codex, tmp_path):
    live, stored = RunStore(tmp_path / "live"), RunStore(tmp_path / "stored")

    def monitored(prompt, *script, flags=()):
        codex.model.script(*script)
        done = codex.critiqor(
            "monitor", "codex", "--runs-dir", live.root, "--", *codex.arguments(prompt, *flags)
        )
        assert done.returncode == 0, done.stderr

    spawn = call("collaboration.spawn_agent", {"task_name": "look", "message": "List the files"})
    parent = [shell("echo parent"), spawn, call("collaboration.wait_agent", {}), say("Delegated.")]
    monitored("Delegate", *in_two_threads(parent, [shell("echo child"), say("Listed.")]))
    thread = codex.rollouts()[0].stem[-36:]
    monitored("Go on", shell("echo resumed"), say("Resumed."), flags=["resume", thread])
    monitored("Try it differently", shell("echo fork"), say("Forked."), flags=["fork", thread])
    diagnosed(stored, codex.home / ".codex/sessions")
    for store in (live, stored):
        first, fork = (list(read_events(run)) for run in store.all())
        assert tokens(first + fork) == codex.model.tokens
        commands = {
            (c.args["cmd"], c.parent) for c in of_type(first, "tool_call") if c.tool == "exec_command"
        }
        assert commands == {("echo parent", None), ("echo child", thread), ("echo resumed", None)}
        assert [message.text for message in of_type(fork, "message")] == ["Try it differently", "Forked."]


def test_a_compaction_is_paid_for_and_its_summary_is_no_reply(codex):
    full = {"input_tokens": 900_000, "total_tokens": 900_000}
    codex.turn("Go", shell("true", **full), say("The summary."), say("Done."))
    events = events_in(codex.rollouts()[0])
    (compaction,) = of_type(events, "context_event")
    assert compaction.summary.endswith("The summary.")
    assert [message.text for message in of_type(events, "message")] == ["Go", "Done."]
    assert len(of_type(events, "token_usage")) == 3
