"""The hook as an agent runs it: whatever is wrong with Critiqor, it exits 0 and objects to nothing."""

import json
import os
import socket
import stat

import anyio
import pytest

from critiqor.agent import Answer
from critiqor.errors import CritiqorError
from critiqor.guard.hookup import SCRIPT, hook_command, is_answering, short_path
from critiqor.live.hook_server import answering

CALL = {"hook_event_name": "PreToolUse", "session_id": "s1", "tool_name": "Bash", "tool_input": {}}
PATIENT = {"CRITIQOR_HOOK_SECONDS": "120"}


@pytest.fixture
def address(tmp_path):
    return tmp_path / "it's a $HOME with a name too long for a socket's address" / ("x" * 80) / "hooks.sock"


async def hook(command, said=CALL, env=PATIENT):
    given = said if isinstance(said, bytes) else json.dumps(said).encode()
    done = await anyio.run_process(command, input=given, env=env, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout or "{}")


async def refuse(agent, question, deadline):
    return Answer("refuse", "No.")


async def test_the_answer_comes_back_in_the_agents_own_words(address):
    async with answering(address, refuse):
        reply = await hook(hook_command("claude-code", address))
        assert await anyio.to_thread.run_sync(is_answering, address)
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert not is_answering(address)


async def test_a_launchs_own_socket_comes_before_the_installed_one(address, tmp_path):
    async with answering(address, refuse):
        command = hook_command("claude-code", tmp_path / "dead.sock")
        reply = await hook(command, env={**PATIENT, "CRITIQOR_HOOK_SOCKET": str(address)})
    assert "hookSpecificOutput" in reply


async def test_only_its_owner_can_open_the_socket_and_only_one_critiqor_answers(address):
    async with answering(address, refuse):
        assert [stat.S_IMODE(path.stat().st_mode) for path in (address, address.parent)] == [0o600, 0o700]
        with pytest.raises(CritiqorError, match="Another Critiqor is answering"):
            async with answering(address, refuse):
                pass


@pytest.mark.parametrize(
    "said",
    [b" ", b"not json", b"\xff\xfe\0", b"[]", b"[" * 10**5, b'{"hook_event_name": "New"}', b"x" * 17 * 2**20],
    ids=lambda said: repr(said[:10]),
)
async def test_bad_input_is_let_through_and_the_next_question_is_answered(address, said, caplog):
    async with answering(address, refuse):
        assert await hook(hook_command("claude-code", address), said) == {}
        assert await hook(hook_command("claude-code", address)) != {}
    assert "Traceback" not in caplog.text


async def test_a_fault_in_deciding_lets_the_call_through(address, caplog):
    async def break_down(agent, question, deadline):
        raise RuntimeError

    async with answering(address, break_down):
        assert await hook(hook_command("claude-code", address)) == {}
    assert "Traceback" in caplog.text


async def test_the_user_hears_of_a_dead_critiqor_once_in_each_session_and_each_outage(address):
    command = hook_command("claude-code", address)
    for _ in range(2):
        async with answering(address, refuse):
            pass
        assert "critiqor status" in (await hook(command))["systemMessage"]
        assert await hook(command) == {}
        assert "systemMessage" in await hook(command, {**CALL, "session_id": "s2"})


async def test_a_stuck_critiqor_is_not_waited_for(address):
    address.parent.mkdir(parents=True)
    with socket.socket(socket.AF_UNIX) as stuck, short_path(address) as path:
        stuck.bind(os.fspath(path))
        stuck.listen()
        assert set(await hook(hook_command("claude-code", address), env={})) <= {"systemMessage"}


async def test_a_hook_whose_script_has_gone_does_not_refuse_the_call(address):
    assert await hook(hook_command("claude-code", address).replace(SCRIPT.name, "gone.py")) == {}
