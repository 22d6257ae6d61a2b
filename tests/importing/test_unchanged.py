import os
import shutil
import time

import pytest

from critiqor.importing import ending, intake, writing
from critiqor.reading import log
from critiqor.runs.store import RunStore
from tests.importing.logs import ClaudeLines, diagnosed, openai_chat, write_json, write_lines


@pytest.fixture
def read(monkeypatch):
    """The names of the files that have been converted."""
    names, draft_runs = [], intake.draft_runs

    def noting(job, scratch):
        names.append(job.file.path.name)
        return draft_runs(job, scratch)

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


def long_session():
    transcript = ClaudeLines()
    for turn in range(20):
        transcript.user(f"Turn {turn}").loops(2).says("Done")
    return transcript


def as_a_first_import_would(path, store):
    fresh = RunStore(store.root.with_name("fresh"))
    shutil.rmtree(fresh.root, ignore_errors=True)
    diagnosed(store, path), diagnosed(fresh, path)
    return store.latest().events_path.read_bytes() == fresh.latest().events_path.read_bytes()


def test_only_the_end_of_a_log_that_has_grown_is_parsed(tmp_path, store, monkeypatch):
    transcript = long_session()
    diagnosed(store, write_lines(tmp_path / "s1.jsonl", transcript.lines))
    parsed, read_line = set(), log.read_line
    monkeypatch.setattr(log, "read_line", lambda line, number: parsed.add(number) or read_line(line, number))
    (grown,) = diagnosed(store, write_lines(tmp_path / "s1.jsonl", transcript.user("More").loops(1).lines))
    assert (grown.run_id, grown.metrics.tool_calls) == ("run_001", 41)
    assert parsed - set(range(log.SAMPLE_SIZE + 1)) == {120, 121, 122, 123}


def test_wherever_a_log_is_cut_reading_on_gives_what_reading_it_whole_does(tmp_path, store):
    transcript = ClaudeLines().user("Go").loops(1).block("m", {"type": "thinking"}, output=1)
    for call in "ab":
        transcript.block("m", {"type": "tool_use", "id": call, "name": "Read", "input": {}}).result(call, "x")
    lines = transcript.says("Done").user("Again").loops(1).lines
    for end in range(2, len(lines) + 1):
        assert as_a_first_import_would(write_lines(tmp_path / "s1.jsonl", lines[:end]), store), end
    assert len(store.all()) == 1


@pytest.mark.parametrize("change", ["edited", "repeated", "sub-agent"])
def test_a_log_that_has_changed_in_another_way_is_read_whole(tmp_path, store, change):
    transcript = long_session()
    diagnosed(store, write_lines(tmp_path / "s1.jsonl", transcript.lines))
    if change == "edited":
        transcript.lines[60]["message"]["content"] = "Turn XX"
    elif change == "repeated":
        transcript.lines += transcript.lines[:10]
    else:
        child = ClaudeLines(isSidechain=True, agentId="a7").loops(2)
        write_lines(tmp_path / "s1/subagents/agent-a7.jsonl", child.lines)
    assert as_a_first_import_would(write_lines(tmp_path / "s1.jsonl", transcript.user("More").lines), store)


@pytest.mark.parametrize("by_0_2_0", [False, True])
def test_a_file_that_reads_differently_after_an_upgrade_keeps_its_run(tmp_path, store, monkeypatch, by_0_2_0):
    talk = write_json(tmp_path / "talk.json", openai_chat("Log in with DB_PASS=hunter2hunter2"))
    with monkeypatch.context() as earlier:
        earlier.setattr(writing, "protect", lambda event: event)
        diagnosed(store, talk)
    shutil.rmtree(store.root / ".receipts")
    for pointer in (store.root / ".lineages").glob("[!.]*") if by_0_2_0 else ():
        pointer.write_text("run_001")

    assert [diagnosis.run_id for diagnosis in diagnosed(store, talk)] == ["run_001"]
    assert not any(b"hunter2" in file.read_bytes() for file in store.latest().path.iterdir())


def test_another_log_in_the_place_of_one_that_0_2_0_imported_gets_a_run_of_its_own(tmp_path, store):
    talk = write_json(tmp_path / "talk.json", openai_chat("Task A"))
    diagnosed(store, talk)
    next((store.root / ".lineages").glob("[!.]*")).write_text("run_001")
    write_json(talk, openai_chat("Task B"))
    assert [diagnosis.run_id for diagnosis in diagnosed(store, talk)] == ["run_002"]
