import copy
import shutil

import pytest

from critiqor.runs.evidence import read_events
from tests.importing.logs import ClaudeLines, diagnosed, events_in, of_type, tokens, write_lines


def fork_of(parent, session="a-fork", own_ids=False):
    fork = ClaudeLines(session)
    fork.second = parent.second + 100
    if own_ids:
        fork.add("queue-operation")
    fork.lines += [line | {"sessionId": session} if own_ids else line for line in copy.deepcopy(parent.lines)]
    return fork.user("Another way").says("Here is one.")


def paid(store):
    return len(of_type([event for run in store.all() for event in read_events(run)], "token_usage"))


@pytest.fixture
def parent():
    return ClaudeLines("parent").user("Show it").loops().says("It is not there.")


@pytest.mark.parametrize("own_ids", [False, True])
def test_the_parent_keeps_its_loop_and_its_bill_whichever_is_read_first(tmp_path, store, parent, own_ids):
    write_lines(tmp_path / "logs/a-fork.jsonl", fork_of(parent, own_ids=own_ids).lines)
    parent.second += 500
    write_lines(tmp_path / "logs/parent.jsonl", parent.user("Thanks").says("Welcome").lines)
    for _ in range(2):
        found = diagnosed(store, tmp_path / "logs")
        assert [(d.title, d.metrics.tool_calls) for d in found] == [("Another way", 0), ("Show it", 8)]
        assert (len(store.all()), paid(store), found[0].findings) == (2, 11, [])


def test_sessions_that_only_count_and_date_their_entries_alike_are_no_forks(tmp_path, store):
    call = {"type": "toolCall", "id": "call_1", "name": "exec", "arguments": {"command": "git status"}}
    for name in ("one", "other"):
        messages = [{"role": "user", "content": name}, {"role": "assistant", "content": [call]}]
        entries = [
            {"type": "message", "id": str(at), "timestamp": f"2026-09-21T14:13:2{at}Z", "message": message}
            for at, message in enumerate(messages)
        ]
        write_lines(
            tmp_path / f"logs/{name}.jsonl", [{"type": "session", "version": 3, "id": name}, *entries]
        )
    assert [found.metrics.tool_calls for found in diagnosed(store, tmp_path / "logs")] == [1, 1]


def test_a_fork_alone_keeps_the_history_and_its_parent_then_adds_nothing(tmp_path, store, parent):
    diagnosed(store, write_lines(tmp_path / "a-fork.jsonl", fork_of(parent).lines))
    (again,) = diagnosed(store, write_lines(tmp_path / "parent.jsonl", parent.lines))
    assert (again.run_id, len(store.all()), paid(store)) == ("run_001", 1, 10)


def test_a_fork_that_grows_keeps_its_run_and_gets_the_history_once_its_parents_run_is_gone(
    tmp_path, store, parent
):
    fork = fork_of(parent)
    logs = [
        write_lines(tmp_path / "parent.jsonl", parent.lines),
        write_lines(tmp_path / "a-fork.jsonl", fork.lines),
    ]
    diagnosed(store, *logs)
    diagnosed(store, write_lines(logs[1], fork.user("More").says("More.").lines))
    assert (len(store.all()), paid(store)) == (2, 11)
    shutil.rmtree(store.get("run_001").path)
    diagnosed(store, write_lines(logs[1], fork.user("More").says("More.").lines))
    assert (len(store.all()), paid(store)) == (1, 12)


def test_a_side_question_does_not_pay_for_the_replies_that_it_replays(tmp_path, store, parent):
    for number, line in enumerate(parent.lines):
        line["requestId"] = f"req_011CTxWq7Zr4bKmP9dLs{number}"
        line["message"]["id"] = f"msg_01XFDUDYJgAACzvnptvV{number}"
    aside = ClaudeLines("parent", isSidechain=True, agentId="aside")
    replayed = {"isSidechain": True, "agentId": "aside"}
    aside.lines = [line | replayed | {"requestId": f"new-{line['requestId']}"} for line in parent.lines]
    aside.second = 100
    write_lines(tmp_path / "parent/subagents/agent-aside.jsonl", aside.user("By the way").says("Yes").lines)
    (diagnosis,) = diagnosed(store, write_lines(tmp_path / "parent.jsonl", parent.lines))
    assert (diagnosis.metrics.tool_calls, diagnosis.metrics.model_calls) == (8, 10)


@pytest.mark.parametrize("has_own_file", [False, True])
def test_a_sub_agent_that_is_quoted_in_progress_lines_is_paid_for_once(tmp_path, has_own_file):
    child = ClaudeLines(isSidechain=True, agentId="a7").says("Three")
    main = ClaudeLines().user("Delegate").add("progress", data={"agentId": "a7", "message": child.lines[0]})
    if has_own_file:
        write_lines(tmp_path / "s1/subagents/agent-a7.jsonl", child.lines)
    assert tokens(events_in(write_lines(tmp_path / "s1.jsonl", main.lines))) == [100, 50, 1000, 10]


def test_a_growing_session_beside_the_runs_folder_keeps_one_run(tmp_path, store, parent):
    for turn in range(3):
        write_lines(tmp_path / "session.jsonl", parent.user(f"Turn {turn}").says("Yes").lines)
        assert [diagnosis.run_id for diagnosis in diagnosed(store, tmp_path)] == ["run_001"]
    assert paid(store) == 12


@pytest.mark.parametrize("named", [False, True])
def test_sessions_are_found_in_each_of_claude_codes_homes(tmp_path, store, monkeypatch, named):
    homes = [tmp_path / name for name in (("work", "play") if named else (".claude", ".config/claude"))]
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", "")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", ", ".join(map(str, homes)) if named else "")
    for number, home in enumerate(homes):
        write_lines(home / f"projects/p/s{number}.jsonl", ClaudeLines(f"s{number}").says("Hello").lines)
    assert len(diagnosed(store, "claude-code")) == 2
