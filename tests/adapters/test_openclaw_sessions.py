import gzip
import json
import shutil
import sqlite3
from contextlib import closing

import pytest
import zstandard

from critiqor.errors import CritiqorError
from critiqor.fleet.patterns import find_patterns
from critiqor.fleet.spend import Spending
from critiqor.importing.formats import read_file
from critiqor.reading.log import Log
from critiqor.runs.evidence import read_events
from critiqor.runs.finalize import finalize
from critiqor.settings import Settings
from critiqor_adapters.openclaw.sessions import OpenClawSessions
from tests.importing.logs import events_in, format_of, of_type, story, tokens, write_json, write_lines
from tests.openclaw.home import Home
from tests.openclaw.model import ScriptedModel, call, say, shell, wrapped
from tests.support.program import critiqor

USAGE = {"input": 900, "output": 20, "cacheRead": 400, "cacheWrite": 0, "cost": {"total": 0.003}}
LISTING = [
    ("user", "List"),
    ("call", "exec", {"command": "ls"}),
    ("result", "exec", "a.txt"),
    ("assistant", "One file."),
]


def entry(role, content, **fields):
    return {
        "type": "message",
        "timestamp": "2026-01-05T10:00:00Z",
        "message": {"role": role, "content": content, **fields},
    }


def transcript(session="s1", request="List"):
    asked = [
        {"type": "thinking", "thinking": "private"},
        {"type": "toolCall", "id": "c", "name": "exec", "arguments": {"command": "ls"}},
    ]
    return [
        {"type": "session", "version": 3, "id": session},
        entry("user", request),
        entry("assistant", asked, usage=USAGE, stopReason="toolUse"),
        entry("toolResult", [{"type": "text", "text": "a.txt"}], toolCallId="c", details={"exitCode": 0}),
        entry("assistant", [{"type": "text", "text": "One file."}], usage=USAGE, stopReason="stop"),
        entry("assistant", [{"type": "text", "text": "One file."}], provider="openclaw"),
    ]


def database(path, *sessions):
    """Left open, so that everything is still in the write-ahead log. Results are stored compressed."""
    connection = sqlite3.connect(path, isolation_level=None)
    connection.executescript(
        "PRAGMA journal_mode = WAL; CREATE TABLE session_windows (session_id, session_key, spawned_by);"
        "CREATE TABLE transcript_events (session_id, seq, event_json, created_at, event_zstd);"
    )
    for started, (session, key, parent) in enumerate(sessions):
        connection.execute("INSERT INTO session_windows VALUES (?, ?, ?)", (session, key, parent))
        for seq, text in enumerate(map(json.dumps, transcript(session))):
            stored = (
                (None, started, zstandard.compress(text.encode()))
                if "toolResult" in text
                else (text, started, None)
            )
            connection.execute(
                "INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?)", (session, seq, *stored)
            )
    return closing(connection)


def test_a_jsonl_transcript_takes_its_key_from_the_index_beside_it(tmp_path):
    write_json(tmp_path / "sessions.json", {"agent:ops:main": {"sessionId": "s1"}})
    path = write_lines(tmp_path / "s1.jsonl", transcript())
    events = events_in(path)
    assert (format_of(path), story(events), tokens(events)) == ("openclaw", LISTING, [1800, 40, 800, 0])
    (output,) = of_type(events, "tool_output")
    assert (output.session, output.agent, output.source_ref, output.exit_code) == (
        "agent:ops:main",
        "ops",
        4,
        0,
    )


@pytest.mark.parametrize(
    ("request_text", "trigger", "job"),
    [
        ("[OpenClaw heartbeat poll]", "heartbeat", None),
        ("[cron:j7 digest] Go", "cron", "j7"),
        ("Hi", "user", None),
    ],
)
def test_what_started_a_turn_is_read_from_its_prompt(tmp_path, request_text, trigger, job):
    events = events_in(write_lines(tmp_path / "s1.jsonl", transcript(request=request_text)))
    assert {(event.trigger, event.job) for event in events} == {(trigger, job)}


def test_the_database_reads_the_same_open_copied_closed_or_gzipped_and_is_left_as_it_was(tmp_path):
    (folder := tmp_path / "state").mkdir()
    path = folder / "agent.sqlite"
    with database(path, ("s1", "agent:main:main", None)):
        assert story(events_in(path)) == LISTING
        for suffix in ("", "-wal"):
            shutil.copy(f"{path}{suffix}", tmp_path)
    assert story(events_in(tmp_path / path.name)) == LISTING
    before = path.read_bytes()
    assert story(events_in(path)) == LISTING
    assert (list(folder.iterdir()), path.read_bytes()) == ([path], before)
    (tmp_path / "backup.gz").write_bytes(gzip.compress(before))
    assert story(events_in(tmp_path / "backup.gz")) == LISTING


def test_a_sub_agent_joins_the_session_that_was_current_when_it_began(tmp_path):
    main, child = "agent:main:main", "agent:main:subagent:x"
    with database(tmp_path / "db", ("s1", main, None), ("s2", child, main), ("s3", main, None)):
        runs = [{(event.session, event.parent) for event in events} for events in read_file(tmp_path / "db")]
    assert runs == [{(main, None), (child, main)}, {(main, None)}]


def packed(values):
    return zstandard.compress("".join(json.dumps(value) + "\n" for value in values).encode())


def with_archives(folder):
    """An agent's folder with a cold session that spawned a sub-agent, which has been deleted."""
    child = "agent:main:subagent:x"
    (folder / "agent").mkdir(parents=True)
    (folder / "sessions/cold").mkdir(parents=True)
    parent = transcript("s1")
    parent[3]["message"]["content"] = json.dumps({"status": "accepted", "childSessionKey": child}, indent=2)
    rows = [{"kind": "event", "row": {"seq": n, "event_json": json.dumps(e)}} for n, e in enumerate(parent)]
    header = {"kind": "header", "version": 1, "sessionId": "s1", "generation": "g"}
    (folder / "sessions/cold/a.jsonl.zst").write_bytes(packed([header, *rows, {"kind": "identity"}]))
    (deleted := folder / "sessions/s2.jsonl.deleted.1.zst").write_bytes(packed(transcript("s2")))
    with database(folder / "agent/openclaw-agent.sqlite") as connection:
        connection.executescript(
            "CREATE TABLE session_transcript_cold_archives (session_id, archive_name, archive_blob);"
            "CREATE TABLE session_transcript_archives "
            "(session_id, session_key, archive_name, created_at, archive_blob);"
            "INSERT INTO session_windows VALUES ('s1', 'agent:main:main', NULL);"
            "INSERT INTO session_transcript_cold_archives VALUES ('s1', 'a.jsonl.zst', NULL);"
        )
        connection.execute(
            "INSERT INTO session_transcript_archives VALUES ('s2', ?, ?, 5, ?)",
            (child, deleted.name, deleted.read_bytes()),
        )
    return folder


def test_cold_and_deleted_sessions_are_read_once_and_stay_a_family(tmp_path):
    done = critiqor("diagnose", with_archives(tmp_path / "main"), "--json", cwd=tmp_path)
    (diagnosis,) = map(json.loads, done.stdout.splitlines())
    assert [session["parent"] for session in diagnosis["metrics"]["sessions"]] == [None, "agent:main:main"]
    assert (diagnosis["metrics"]["model_calls"], done.returncode) == (4, 0)


def test_a_cold_archive_reads_by_itself_and_is_missed_when_it_is_gone(tmp_path):
    cold = with_archives(tmp_path) / "sessions/cold/a.jsonl.zst"
    assert tokens(events_in(cold)) == [1800, 40, 800, 0]
    cold.unlink()
    log = Log(tmp_path / "agent/openclaw-agent.sqlite")
    for run in OpenClawSessions().read(log):
        list(run.events)
    assert "session s1: its archive is missing" in log.omissions.first


def test_a_job_in_the_main_session_is_a_cron_turn(tmp_path):
    entries = transcript(request="[OpenClaw cron wake]")
    entries[1]["message"]["provenance"] = {"kind": "internal_system", "sourceTool": "cron"}
    assert events_in(write_lines(tmp_path / "s1.jsonl", entries))[0].trigger == "cron"


def test_an_error_body_is_an_error_without_a_flag(tmp_path):
    read = {"type": "toolCall", "id": "c", "name": "read", "arguments": {"path": "skills/greet/SKILL.md"}}
    body = json.dumps({"status": "error", "tool": "read", "error": "ENOENT"})
    entries = [entry("assistant", [read]), entry("toolResult", body, toolCallId="c", isError=False)]
    _, output, skill = events_in(write_lines(tmp_path / "s1.jsonl", entries))
    assert (output.status, skill.status) == ("error", "error")


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / "db").write_bytes(b"SQLite format 3\0" + b"\xff" * 5000)
    with pytest.raises(CritiqorError, match="Cannot read the database"):
        events_in(tmp_path / "db")


@pytest.mark.real("openclaw")
def test_a_real_run_gives_the_same_findings_captured_live_and_imported(tmp_path):
    with ScriptedModel() as model:
        home = Home(tmp_path, model)
        home.write(
            "skills/greet/SKILL.md", "---\nname: greet\ndescription: Greet the user.\n---\nSay hello.\n"
        )
        replies = [
            call("read", {"path": "skills/greet/SKILL.md"}, "First the skill.", thinking="private"),
            wrapped("memory_get", {"path": "memory/absent.md"}),
            call("write", {"path": "MEMORY.md", "content": "Deploys are on Friday."}),
            shell("seq 3000"),
            *[shell("cat missing.txt")] * 8,
            say("Done. The file is printed and all is well."),
        ]
        prompt = model.script("Print missing.txt", replies)
        home.critiqor(
            "monitor",
            "openclaw",
            "--",
            "agent",
            "--local",
            "--agent",
            "main",
            "--session-id",
            "x",
            "-m",
            prompt,
        )
    captured = home.store.latest()
    live = finalize(captured, Settings())
    home.critiqor("diagnose", "openclaw")
    stored = home.store.latest()
    imported = stored.diagnosis()

    def verdict(diagnosis):
        return diagnosis.trust_score, [(f.detector, f.severity, f.summary, f.fix) for f in diagnosis.findings]

    def uses(folder):
        kinds = ("memory_event", "skill_event")
        return [(e.type, e.action, e.status) for e in read_events(folder) if e.type in kinds]

    assert (stored.id, imported.source.format) == ("run_002", "openclaw")
    assert "infinite_tool_loop" in [finding.mode for finding in live.findings]
    assert verdict(imported) == verdict(live)
    assert imported.directory == live.directory is not None
    assert story(read_events(stored)) == story(read_events(captured))
    assert uses(stored) == uses(captured)
    assert imported.metrics.tool_calls == len(model.calls())
    assert tokens(list(read_events(stored)))[:3] == [
        model.tokens()[kind] for kind in ("input", "output", "cache_read")
    ]
    (spend,) = Spending(home.store.root).by("model").rows.values()
    assert (spend.tokens, imported.metrics.unreadable_lines) == (live.cost_analysis.tokens.total, 0)
    assert find_patterns(home.store) == []


@pytest.mark.parametrize("damage", [{"type": "mesage"}, {"type": None}, entry("asistant", "One file.")])
def test_a_mislabelled_entry_is_counted_and_unknown_bookkeeping_is_not(tmp_path, damage):
    entries = [*transcript(), {"type": "brand-new-bookkeeping"}]
    entries[4] |= damage
    log = Log(write_lines(tmp_path / "s1.jsonl", entries))
    (run,) = OpenClawSessions().read(log)
    assert (story(run.events), log.unreadable) == (LISTING[:3], 1)
    assert log.omissions.unknown == {"brand-new-bookkeeping": 1}


def test_an_older_versions_metadata_reasoning_and_delivery_copies_are_left_out(tmp_path):
    metadata = '{} (untrusted metadata):\n```json\n{{"id": 1}}\n```\n\n'
    entries = transcript(request=metadata.format("Conversation info") + metadata.format("Sender") + "List")
    entries[2]["message"]["content"][1]["type"] = "functionCall"
    entries[4]["message"]["content"] = "<think>private</think>One file."
    entries[5]["message"] |= {"provider": "clawdbot", "model": "delivery-mirror"}
    assert story(events_in(write_lines(tmp_path / "s1.jsonl", entries))) == LISTING
