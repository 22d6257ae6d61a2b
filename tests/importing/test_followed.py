"""A session that is both followed and imported is one run."""

from contextlib import nullcontext

import pytest

from critiqor.events import StateTransition
from critiqor.runs.evidence import read_events
from critiqor.runs.finalize import replay
from critiqor.runs.store import RunStore
from critiqor.settings import Settings
from tests.agents.record import restored
from tests.importing.logs import ClaudeLines, diagnosed, of_type, story, tokens, write_lines
from tests.support.following import following


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "home"))
    return tmp_path / "home/projects/p/s1.jsonl"


def add(log, transcript):
    written = len(log.read_text().splitlines()) if log.exists() else 0
    return write_lines(log, transcript.lines[written:], "a")


def is_whole(store, log):
    """Whether the only run holds what an import alone makes of the log."""
    diagnosed(alone := RunStore(store.root.with_name("alone")), log)
    ((*events,), (*expected,)) = (read_events(run) for run in (*store.all(), alone.latest()))
    return (story(events), tokens(events)) == (story(expected), tokens(expected))


async def test_an_import_adds_the_earlier_turns_and_keeps_the_guards_acts(store, log):
    add(log, transcript := ClaudeLines().user("First").tool("Read", {"file_path": "a"}, "A").says("Read."))
    async with following(store) as follower:
        add(log, transcript.user("Show it").loops())
        await follower.catch_up(scan=True)
        (loop,) = replay(store.latest(), Settings(), finish=False).snapshot().findings
        stop = StateTransition(state="guard_stopped", session="s1", details={"finding": loop.id})
        follower.recording_of("s1").add([stop])
    for _ in range(2):
        (diagnosis,) = diagnosed(store, log)
        assert (diagnosis.run_id, diagnosis.title, len(diagnosis.guard)) == ("run_001", "First", 1)
        assert diagnosis.guard[0].finding == diagnosis.findings[0].id != loop.id
    assert is_whole(store, log)
    add(log, transcript.user("Unwatched").says("Yes."))
    async with following(store):
        add(log, transcript.user("Watched again").says("Yes."))
    assert is_whole(store, log)


@pytest.mark.parametrize("killed", [False, True])
async def test_an_import_leaves_a_recording_alone_and_completes_it_later(store, log, killed):
    add(log, transcript := ClaudeLines().user("First").says("Yes."))
    async with following(store, killed=killed) as follower:
        add(log, transcript.user("Show it").loops())
        await follower.catch_up(scan=True)
        (diagnosis,) = diagnosed(store, log)
        assert (diagnosis.metrics.tool_calls, diagnosis.final, store.latest().sealed) == (8, False, False)
    (diagnosis,) = diagnosed(store, log)
    assert (diagnosis.final, is_whole(store, log)) == (True, True)
    assert "capture_gap" not in str(list(read_events(store.latest())))


@pytest.mark.parametrize("followed", [False, True])
async def test_half_a_last_line_counts_only_until_it_is_finished(store, log, followed):
    async with following(store) if followed else nullcontext():
        add(log, ClaudeLines().user("First").says("Yes."))
    counts = []
    for text in ("", '{"type": "summary", "leaf', 'Uuid": "x"}\n'):
        with log.open("a") as file:
            file.write(text)
        counts += [(found.run_id, found.metrics.unreadable_lines) for found in diagnosed(store, log)]
    assert counts == [("run_001", 0), ("run_001", 1), ("run_001", 0)]


@pytest.mark.parametrize("killed", [False, True])
async def test_a_line_damaged_while_nobody_followed_counts_once(store, log, killed):
    async with following(store, killed=killed) as follower:
        add(log, transcript := ClaudeLines().user("First").says("Yes."))
        await follower.catch_up(scan=True)
    add(log, transcript.user("Test it").tool("Bash", {"command": "pytest"}, "1 failed").says("Done."))
    log.write_text(log.read_text().replace('"1 failed"', "1 failed"))
    for request in ("Again", "Once more"):
        async with following(store):
            add(log, transcript.user(request).says("Yes."))
        assert store.latest().diagnosis().metrics.unreadable_lines == 1
        add(log, transcript.user("Unwatched").says("Yes."))


async def test_the_follower_goes_on_with_an_imported_run(store, log):
    diagnosed(store, add(log, transcript := ClaudeLines().user("Show it").loops()))
    add(log, transcript.user("Unwatched").says("Yes."))
    async with following(store):
        add(log, transcript.user("Watched").says("Yes."))
    assert is_whole(store, log)
    assert [diagnosis.run_id for diagnosis in diagnosed(store, log)] == ["run_001"]
    assert is_whole(store, log)


async def test_a_followed_fork_of_an_imported_session_is_not_blamed_for_its_loop(store, log):
    diagnosed(store, add(log, parent := ClaudeLines().user("Show it").loops().says("No.")))
    fork = ClaudeLines("s2")
    fork.second, fork.lines = 100, [line | {"sessionId": "s2"} for line in parent.lines]
    async with following(store):
        add(log.with_name("s2.jsonl"), fork.user("Another way").says("Yes."))
    diagnosed(store, log.parent)
    assert [len(of_type(read_events(run), "tool_call")) for run in store.all()] == [8, 0]


async def test_an_imported_fork_of_a_followed_session_is_not_blamed_for_its_loop(store, log):
    async with following(store):
        add(log, parent := ClaudeLines().user("Show it").loops().says("No."))
    fork = ClaudeLines("s2")
    fork.second, fork.lines = 100, [line | {"sessionId": "s2"} for line in parent.lines]
    diagnosed(store, add(log.with_name("s2.jsonl"), fork.user("Another way").says("Yes.")))
    assert [len(of_type(read_events(run), "tool_call")) for run in store.all()] == [8, 0]


async def test_another_session_with_the_same_id_is_not_added(store, log, tmp_path):
    async with following(store):
        add(log, ClaudeLines().user("Mine").says("Yes."))
    other = ClaudeLines()
    other.second = 100
    diagnosed(store, add(tmp_path / "other.jsonl", other.user("Theirs").says("No.")))
    assert [run.diagnosis().title for run in store.all()] == ["Mine", "Theirs"]


@pytest.mark.parametrize("agent", ["gemini", "hermes", "opencode"])
async def test_a_run_of_any_agent_is_completed_to_the_tokens_served(store, tmp_path, agent):
    path, _ = restored(agent, "looping", tmp_path)
    diagnosed(store, path)
    run = store.latest()
    (session,) = {event.session for event in read_events(run)}
    store.amend(run, f"followed:{agent}:{session}")
    run.unseal()
    run.events_path.write_bytes(b"".join(run.events_path.read_bytes().splitlines(keepends=True)[5:]))
    diagnosed(store, path)
    assert is_whole(store, path)
