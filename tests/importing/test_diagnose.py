import gzip
import json
import os

import pytest

from critiqor.runs.store import RunStore
from tests.importing.logs import ClaudeLines, openai_chat, write_json, write_lines
from tests.support.packages import with_package
from tests.support.program import critiqor


@pytest.fixture
def diagnose(tmp_path):
    def run(*args, code=0, **options):
        done = critiqor("diagnose", "--json", *args, cwd=tmp_path, **options)
        assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stderr
        run.stderr = done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    run.runs = lambda: [folder.id for folder in RunStore(tmp_path / "runs").all()]
    return run


def test_it_goes_on_past_bad_files_and_points_into_the_good_one(tmp_path, diagnose):
    write_json(tmp_path / "unknown.json", {"hello": "world"})
    (tmp_path / "cut.json").write_text('{\n"messages": [')
    write_json(tmp_path / "loop.json", openai_chat(failures=8))
    (diagnosis,) = diagnose("unknown.json", "absent.json", "cut.json", "loop.json", code=2)
    assert (diagnosis["source"]["path"], diagnosis["source"]["format"]) == ("loop.json", "openai-chat")
    assert diagnosis["findings"][0]["mode"] == "infinite_tool_loop"
    assert diagnosis["root_cause"]["source_ref"] in (1, 2)
    unknown, absent, cut = diagnose.stderr.splitlines()[:3]
    assert "unknown.json is in no format" in unknown
    assert "multi-agent-chat, openai-chat, openclaw" in unknown
    assert "Cannot read absent.json" in absent
    assert "cut.json is not valid JSON" in cut


def test_the_same_log_as_a_file_in_a_folder_gzipped_or_piped_is_one_run(tmp_path, diagnose):
    path = write_json(tmp_path / "logs" / "a.json", openai_chat(failures=2))
    (tmp_path / "logs" / "b.json.gz").write_bytes(gzip.compress(path.read_bytes()))
    (tmp_path / "logs" / "README.md").write_text("# Logs")
    printed = diagnose("logs", "-", input=path.read_text())
    assert [d["source"]["path"] for d in printed] == ["logs/a.json", "logs/b.json.gz", "-"]
    assert "Passed over 1 file" in diagnose.stderr
    assert diagnose("logs/a.json") == printed[:1]
    assert diagnose.runs() == ["run_001"]


def test_unreadable_lines_are_counted_and_secrets_never_stored(tmp_path, diagnose):
    secret = "sk-" + "a1B2" * 8
    path = write_lines(tmp_path / "chat.jsonl", openai_chat(f"Use {secret}"))
    path.write_text(path.read_text() + 'oops\n{"role": "us')
    (diagnosis,) = diagnose("chat.jsonl")
    assert "chat.jsonl: 2 unreadable lines" in diagnose.stderr
    assert diagnosis["metrics"]["unreadable_lines"] == 2
    stored = "".join(file.read_text() for file in (tmp_path / "runs").rglob("*") if file.is_file())
    assert "[masked:api_key]" in stored
    assert secret not in stored


def test_a_log_that_has_grown_keeps_its_run_and_one_that_was_overwritten_does_not(tmp_path, diagnose):
    transcript = ClaudeLines().user("Show it").loops(1)
    write_lines(tmp_path / "s1.jsonl", transcript.lines)
    write_lines(tmp_path / "chat.jsonl", openai_chat(failures=3)[:3])
    diagnose("s1.jsonl", "chat.jsonl")
    write_lines(tmp_path / "s1.jsonl", transcript.loops(7).lines)
    write_lines(tmp_path / "chat.jsonl", openai_chat(failures=3))
    grown = diagnose("s1.jsonl", "chat.jsonl")
    assert [(d["run_id"], d["metrics"]["tool_calls"]) for d in grown] == [("run_001", 8), ("run_002", 3)]
    write_lines(tmp_path / "chat.jsonl", openai_chat("Another task", failures=4))
    assert diagnose("chat.jsonl")[0]["run_id"] == "run_003"


def test_our_own_files_give_the_findings_of_the_run_that_they_came_from(tmp_path, diagnose):
    write_lines(tmp_path / "s1.jsonl", ClaudeLines().user("Show it").loops().lines)
    (original,) = diagnose("s1.jsonl", "--runs-dir", "theirs")
    write_json(tmp_path / "indented.json", json.loads((tmp_path / "theirs/run_001/session.json").read_text()))
    copies = diagnose("theirs", "theirs/run_001/events.jsonl", "indented.json")
    expected = [(f["summary"], f["evidence"], f["fix"]) for f in original["findings"]]
    assert expected
    assert [[(f["summary"], f["evidence"], f["fix"]) for f in d["findings"]] for d in copies] == [
        expected
    ] * 3


def test_evidence_from_a_newer_critiqor_is_refused(tmp_path, diagnose):
    write_lines(tmp_path / "events.jsonl", [{"v": 99, "type": "message", "role": "user"}])
    assert diagnose("events.jsonl", code=2) == []
    assert "Upgrade Critiqor" in diagnose.stderr


def test_the_runs_folder_is_diagnosed_again_only_where_something_changed(tmp_path, diagnose):
    write_json(tmp_path / "loop.json", openai_chat(failures=8))
    (before,) = diagnose("loop.json")
    stored = tmp_path / "runs/run_001/diagnosis.json"
    written = stored.stat().st_ino
    assert diagnose("runs") == [before]
    assert stored.stat().st_ino == written
    off = "".join(f"[detectors.{finding['detector']}]\nenabled = false\n" for finding in before["findings"])
    (tmp_path / "critiqor.toml").write_text(off)
    (after,) = diagnose("runs")
    assert before["findings"][0]["detector"] not in [finding["detector"] for finding in after["findings"]]
    assert diagnose.runs() == ["run_001"]


def test_it_finds_recent_claude_code_sessions_and_prints_the_worst_first(tmp_path, diagnose):
    env = {**os.environ, "HOME": str(tmp_path), "CLAUDE_CONFIG_DIR": ""}
    assert diagnose("claude-code", env=env, code=2) == []
    assert "There are no Claude Code sessions in" in diagnose.stderr
    project = tmp_path / ".claude/projects/-app"
    for age, (name, loops) in enumerate([("looping", 8), ("calm", 0), ("old", 8)]):
        path = write_lines(
            project / f"{name}.jsonl", ClaudeLines(name).user(name).loops(loops).says("Bye").lines
        )
        os.utime(path, (0, 10_000 - age))
    child = ClaudeLines("calm", isSidechain=True, agentId="a").user("Help").tool("Read", {}, "text")
    write_lines(project / "calm/subagents/agent-a.jsonl", child.lines)
    write_json(project / "calm/subagents/agent-a.meta.json", {"agentType": "helper"})
    found = diagnose("claude-code", "--recent", "2", env=env)
    assert [(d["title"], d["metrics"]["tool_calls"]) for d in found] == [("looping", 8), ("calm", 1)]
    assert len(diagnose(".claude/projects")) == len(diagnose.runs()) == 3


def test_a_strangers_importer_is_found_by_entry_point_and_a_broken_one_stops_nothing(tmp_path, diagnose):
    env = with_package(
        tmp_path,
        "from critiqor.importer import Importer, Message, Transcript\n"
        "class Diary(Importer):\n"
        "    def recognizes(self, log): return log.head.startswith(b'Dear diary')\n"
        "    def read(self, log):\n"
        "        yield Transcript([Message(role='user', text=list(log.lines())[2].decode())])\n",
        importers={"diary": "Diary", "broken": "absent"},
    )
    (tmp_path / "good.txt").write_text("Dear diary\n\nToday\n")
    (tmp_path / "short.txt").write_text("Dear diary")
    (tmp_path / "other.txt").write_text("Hello")
    (found,) = diagnose("short.txt", "other.txt", "good.txt", code=2, env=env)
    assert (found["source"]["format"], found["title"]) == ("diary", "Today")
    assert "The importer diary failed on short.txt: IndexError" in diagnose.stderr
    assert "The importer broken failed" in diagnose.stderr


def test_other_json_in_a_folder_is_named_and_skipped_but_is_an_error_when_asked_for(tmp_path, diagnose):
    write_json(tmp_path / "logs/chat.json", openai_chat())
    write_json(tmp_path / "logs/package.json", {"name": "app", "scripts": {"test": "jest"}})
    write_json(tmp_path / "logs/ids.json", ["a", "b"])
    write_lines(tmp_path / "logs/labels.jsonl", [{"file": "chat.json", "failed": False}] * 2)
    assert len(diagnose("logs")) == 1
    assert all(f"Skipped logs/{name}" in diagnose.stderr for name in ("package", "ids", "labels"))
    assert diagnose("logs/package.json", code=2) == []


def test_a_damaged_log_in_a_folder_is_an_error(tmp_path, diagnose):
    write_json(tmp_path / "logs/chat.json", openai_chat())
    damaged = {
        "cut.json": b'{\n"messages": [',
        "emptied.jsonl": b"",
        "hollow.json": b'{"messages": "lost"}',
        "noise.jsonl": b'{"id": 1}\n{"type": "us\n',
        "torn.sqlite": b"SQLite format 3\0" + b"x" * 200,
    }
    for name, content in damaged.items():
        (tmp_path / "logs" / name).write_bytes(content)
    assert len(diagnose("logs", code=2)) == 1
    errors = [line for line in diagnose.stderr.splitlines() if line.startswith("Error")]
    assert [name for name in damaged if not any(name in line for line in errors)] == []


def test_calls_whose_count_of_prompt_tokens_is_no_number_are_told(tmp_path, diagnose):
    replies = [
        {"role": "assistant", "content": "Hi.", "usage": {"prompt_tokens": prompt, "completion_tokens": 5}}
        for prompt in (100, None, float("nan"))
    ]
    diagnose(write_json(tmp_path / "talk.json", [{"role": "user", "content": "Hello"}, *replies]))
    assert "2 model calls without a count of prompt tokens" in diagnose.stderr
