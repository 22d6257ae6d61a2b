import os
import shutil
import time

import pytest

from critiqor.importing import ending, intake
from tests.importing.logs import ClaudeLines, diagnosed, openai_chat, write_json, write_lines


@pytest.fixture
def read(monkeypatch):
    """The names of the files that have been converted."""
    names, draft_runs = [], intake.draft_runs

    def noting(file, scratch):
        names.append(file.path.name)
        return draft_runs(file, scratch)

    monkeypatch.setattr(intake, "draft_runs", noting)
    return names


@pytest.fixture
def logs(tmp_path):
    write_lines(tmp_path / "logs/s1.jsonl", ClaudeLines().user("Show it").loops().lines)
    write_json(tmp_path / "logs/talk.json", openai_chat("Task A"))
    write_json(tmp_path / "logs/package.json", {"name": "other"})
    return tmp_path / "logs"


def test_an_unchanged_folder_gives_the_same_diagnoses_without_being_read(logs, store, read):
    first = diagnosed(store, logs)
    read.clear()
    assert (diagnosed(store, logs), read) == (first, [])


def test_an_edit_that_keeps_the_size_and_the_date_is_seen(logs, store):
    diagnosed(store, logs)
    before = (logs / "talk.json").stat()
    os.utime(
        write_json(logs / "talk.json", openai_chat("Task B")), ns=(before.st_atime_ns, before.st_mtime_ns)
    )
    assert diagnosed(store, logs)[-1].title == "Task B"


def test_a_new_sub_agent_or_a_deleted_run_has_the_session_read_again(logs, store):
    diagnosed(store, logs)
    child = ClaudeLines(isSidechain=True, agentId="a7").loops(2)
    write_lines(logs / "s1/subagents/agent-a7.jsonl", child.lines)
    grown = diagnosed(store, logs)[0]
    assert (grown.run_id, grown.metrics.tool_calls) == ("run_001", 10)
    shutil.rmtree(store.get("run_001").path)
    assert diagnosed(store, logs)[0].run_id == "run_003"


def test_a_session_at_work_counts_as_stopped_once_it_has_long_been_quiet(tmp_path, store, monkeypatch):
    now = time.time()
    path = write_lines(
        tmp_path / "s1.jsonl", [line | {"timestamp": now} for line in ClaudeLines().user("Go").loops(1).lines]
    )
    assert diagnosed(store, path)[0].outcome.state == "running"
    monkeypatch.setattr(time, "time", lambda: now + ending.QUIET_SECONDS + 1)
    (later,) = diagnosed(store, path)
    assert (later.run_id, later.outcome.state) == ("run_001", "unfinished")
