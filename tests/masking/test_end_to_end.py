"""Every kind of secret in every wrapping, from where it enters to all that is stored, shown and sent."""

import json

import pytest

from critiqor.live.supervisor import supervise
from critiqor.live.watchers import add_watchers
from critiqor.runs.evidence import read_events
from critiqor.server.report.export import export
from critiqor.settings import Alerts, Settings
from tests.importing.logs import ClaudeLines, openai_call, write_json, write_lines
from tests.masking.planted import planted
from tests.openclaw.home import Home
from tests.openclaw.model import ScriptedModel, say, shell
from tests.support.listening import until, webhook
from tests.support.program import critiqor

SECRETS = planted(seed=16)
PAGES = ["\n\n".join(one.text for one in SECRETS[start::12]) for start in range(12)]
QUOTED = next(one for one in SECRETS if one.text.startswith("mysql -u"))
"""The command of a loop, which its finding and its alert quote."""
LOOP = f"ls /missing && {QUOTED.text}"


async def assert_nothing_leaks(store):
    folder = store.latest()
    diagnosis = folder.diagnosis()
    assert diagnosis.metrics.masked_secrets >= len(SECRETS) * 0.9
    settings = Settings()
    with webhook() as hook:
        alerts = Alerts(webhooks=[hook.url], include_text=True)
        async with supervise(store, Settings(alerts=alerts)) as supervisor:
            add_watchers(supervisor)
            again = store.create(diagnosis.source)
            await supervisor.record(again).caught_up.wait()
            again.append(read_events(folder))
            await until(lambda: "mysql" in json.dumps(hook.received))
    kept = [path.read_text(errors="replace") for path in store.root.rglob("*") if path.is_file()]
    reports = [export(folder, settings, form) for form in ("html", "markdown", "json")]
    everything = "\n".join([*kept, *reports, json.dumps(hook.received)])
    lines = "\n".join(set(everything.replace("\\n", "\n").split("\n")))
    assert [one.text for one in SECRETS if one.leaks(lines)] == []


def as_claude_code(path):
    session = ClaudeLines().user("Query the shop.")
    for _ in range(12):
        session.tool("Bash", {"command": LOOP}, "Exit code 2\nls: /missing: No such file", error=True)
    session.says("I could not.").user(PAGES[0])
    for page in PAGES[1:6]:
        session.tool("Bash", {"command": "cat settings"}, page)
    for page in PAGES[6:-1]:
        session.tool("Write", {"file_path": "settings", "content": page}, "Written")
    return write_lines(path / "s1.jsonl", session.says(PAGES[-1]).lines)


def as_chat(path):
    messages = [{"role": "system", "content": PAGES[0]}, {"role": "user", "content": PAGES[1]}]
    steps = [*(("cat settings", page) for page in PAGES[2:]), *[(LOOP, "Error: No such file")] * 12]
    for number, (command, result) in enumerate(steps):
        call = openai_call(f"call_{number}", "shell", command=command)
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return write_json(path / "chat.json", messages)


@pytest.mark.slow
@pytest.mark.parametrize("written", [as_claude_code, as_chat])
async def test_through_an_importer(tmp_path, store, written):
    done = critiqor("diagnose", written(tmp_path), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert not QUOTED.leaks(done.stdout)
    await assert_nothing_leaks(store)


@pytest.mark.real("openclaw")
async def test_through_the_plugin_in_real_openclaw(tmp_path):
    """The model writes them, since OpenClaw hides some of a tool's secrets by itself."""
    with ScriptedModel() as model:
        home = Home(tmp_path, model)
        thirds = ("\n\n".join(PAGES[start:-1:3]) for start in range(3))
        writing = [shell(f"cat <<'EOF'\n{third}\nEOF") for third in thirds]
        replies = [*[shell(LOOP)] * 8, *writing, say(PAGES[-1])]
        turn = ("agent", "--local", "--agent", "main", "-m", model.script("Copy the settings.", replies))
        home.critiqor("monitor", "openclaw", "--", *turn)
        home.critiqor("finalize", "--no-dashboard")
    await assert_nothing_leaks(home.store)
