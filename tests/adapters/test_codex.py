"""Rollouts as older versions wrote them. tests/agents has the current one, from the real program."""

import json

import pytest
import zstandard

from critiqor.runs.evidence import read_events
from critiqor.runs.store import RunStore
from tests.importing.logs import diagnosed, events_in, of_type, tokens, write_json, write_lines


class Rollout:
    def __init__(self, thread="t1", at=0, **meta):
        self.lines, self.at, self.total, self.thread = [], at, 0, thread
        self.add("session_meta", id=thread, **meta).add("turn_context", model="gpt-5.2")

    def add(self, kind, **payload):
        stamp = f"2026-03-01T10:{self.at // 60:02}:{self.at % 60:02}.000Z"
        self.lines.append({"timestamp": stamp, "type": kind, "payload": payload})
        return self

    def message(self, role, *texts):
        self.at += 2 * (role == "assistant")
        content = [{"type": "input_text", "text": text} for text in texts]
        return self.add("response_item", type="message", role=role, content=content)

    def runs(self, command, output):
        self.at += 2
        named = {"call_id": f"c{len(self.lines)}"}
        self.add("response_item", type="function_call", name="shell", arguments=json.dumps(command), **named)
        return self.add("response_item", type="function_call_output", output=output, **named)

    def counted(self, more=100):
        self.total += more
        total = {"input_tokens": self.total, "cached_input_tokens": self.total // 4, "output_tokens": 0}
        return self.add("event_msg", type="token_count", info={"total_token_usage": total})

    def save(self, folder):
        return write_lines(folder / f"rollout-2026-03-01T10-00-00-{self.thread}.jsonl", self.lines)


@pytest.mark.parametrize(
    "output",
    [
        '{"output": "no such file", "metadata": {"exit_code": 2}}',
        "Exit code: 2\nWall time: 0.1 seconds\nOutput:\nno such file",
        "Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code 2\nOutput:\nno such file",
    ],
)
def test_the_exit_code_is_read_from_each_wrapper(tmp_path, output):
    rollout = Rollout().runs({"command": ["ls", "x"]}, output)
    (result,) = of_type(events_in(rollout.save(tmp_path)), "tool_output")
    assert (result.text, result.exit_code, result.status) == ("no such file", 2, "error")


def test_only_what_the_user_typed_is_a_request_and_words_before_a_call_are_no_reply(tmp_path):
    rollout = Rollout().message(
        "user", "# AGENTS.md instructions for x", "<environment_context>y</environment_context>"
    )
    rollout.message("user", "Fix it").message("assistant", "Looking.").runs(
        {"command": ["ls"]}, "a"
    ).counted()
    rollout.message("assistant", "Done.").counted()
    rollout.message("user", '<hook_prompt hook_run_id="1">Not yet.</hook_prompt>')
    said = [(m.role, m.text, m.final) for m in of_type(events_in(rollout.save(tmp_path)), "message")]
    assert said == [
        ("user", "Fix it", True),
        ("assistant", "Looking.", False),
        ("assistant", "Done.", True),
        ("system", "Not yet.", True),
    ]


def test_a_running_total_that_is_repeated_is_no_model_call(tmp_path):
    rollout = Rollout().message("assistant", "A").counted(100).counted(0).add("event_msg", type="token_count")
    events = events_in(rollout.message("assistant", "B").counted(300).save(tmp_path))
    assert [usage.prompt_tokens for usage in of_type(events, "token_usage")] == [100, 300]


def test_a_sub_agents_replay_of_its_parent_is_neither_paid_for_nor_blamed(tmp_path):
    parent = Rollout().message("user", "Delegate").runs({"command": ["ls"]}, "a").counted(400)
    child = Rollout("t2", at=30, source={"subagent": {"thread_spawn": {"parent_thread_id": "t1"}}})
    child.lines += [line | {"timestamp": child.lines[0]["timestamp"]} for line in parent.lines]
    child.total = parent.total
    child.message("user", "The task").runs({"command": ["pwd"]}, "/").counted(100)
    parent.save(tmp_path / "logs")
    path = child.save(tmp_path / "logs")
    path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(path.read_bytes()))
    diagnosed(store := RunStore(tmp_path / "runs"), tmp_path / "logs")
    (run,) = store.all()
    events = list(read_events(run))
    assert tokens(events) == [375, 0, 125, 0]
    assert [(m.text, m.parent) for m in of_type(events, "message")] == [
        ("Delegate", None),
        ("The task", "t1"),
    ]
    assert len(of_type(events, "tool_call")) == 2


def test_a_rollout_that_was_saved_as_one_array_reads_the_same(tmp_path):
    lines = Rollout().message("user", "Fix it").lines
    assert events_in(write_json(tmp_path / "rollout.json", lines))[0].session == "t1"
