"""A monitor and the service share a runs folder. Whichever of them a hook asks, the session is guarded."""

import json
from contextlib import AsyncExitStack
from pathlib import Path

import anyio

from critiqor.guard.hookup import hook_command
from critiqor.importing.agents import agent_named
from critiqor.live.following.follower import Follower
from critiqor.live.following.session import Runs
from critiqor.live.peers import Peer, announced, peers
from critiqor.live.supervisor import supervise
from critiqor.live.watchers import guarding
from critiqor.settings import Settings
from tests.importing.logs import ClaudeLines, write_lines


async def test_a_launch_records_its_directory_and_answers_for_it(store, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    transcript = ClaudeLines().user("Read the plan").loops(6)

    async def start(stack, directory=None):
        supervisor = await stack.enter_async_context(supervise(store, Settings(guard={"mode": "on"})))
        guard = await stack.enter_async_context(guarding(supervisor))
        guard.followers.append(Follower(agent_named("claude-code"), Runs.of(supervisor), directory=directory))
        return guard

    async with AsyncExitStack() as stack:
        service, launch = await start(stack), await start(stack, Path("/shop"))
        stack.enter_context(announced(store, Peer(agent="claude-code", directory=Path("/shop"))))
        session = transcript.lines[0]["sessionId"]
        (tmp_path / "projects/-shop").mkdir(parents=True)
        write_lines(tmp_path / f"projects/-shop/{session}.jsonl", transcript.lines)
        call = transcript.lines[-2]["message"]["content"][-1]
        said = {"hook_event_name": "PreToolUse", "session_id": session}
        said |= {"tool_name": call["name"], "tool_input": call["input"]}
        command, env = hook_command("claude-code", service.address), {"CRITIQOR_HOOK_SECONDS": "120"}
        answer = await anyio.run_process(command, input=json.dumps(said).encode(), env=env)
        assert b"you are repeating yourself" in answer.stdout
        assert [bool(guard.followers[0].recording_of(session)) for guard in (service, launch)] == [
            False,
            True,
        ]
    assert peers(store) == []
