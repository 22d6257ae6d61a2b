import json
import os

import anyio
import pytest

from critiqor.runs.evidence import read_events
from critiqor.runs.store import RunStore
from tests.importing.logs import ClaudeLines, write_lines
from tests.support.following import following


class Session:
    def __init__(self, home):
        self.path = home / "projects/-shop/s1.jsonl"
        self.transcript = ClaudeLines()
        self.written = 0

    def works(self, request, calls):
        self.transcript.user(request).loops(calls)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a") as file:
            file.writelines(json.dumps(line) + "\n" for line in self.transcript.lines[self.written :])
        self.written = len(self.transcript.lines)


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    return Session(tmp_path)


@pytest.fixture
def store(tmp_path):
    return RunStore(tmp_path / "runs")


def story(store):
    """The requests and the number of calls in the one run."""
    (folder,) = store.all()
    events = list(read_events(folder))
    requests = [event.text for event in events if getattr(event, "role", "") == "user"]
    return requests, sum(event.type == "tool_call" for event in events)


@pytest.mark.parametrize("killed", [False, True])
async def test_a_restarted_follower_goes_on_with_the_run_and_misses_nothing(session, store, killed):
    session.works("Yesterday", 1)
    async with following(store, killed=killed) as follower:
        session.works("Today", 2)
        await follower.catch_up(scan=True)
    session.works("Meanwhile", 3)
    async with following(store):
        session.works("Later", 4)
    assert story(store) == (["Today", "Meanwhile", "Later"], 9)
    assert store.latest().diagnosis().metrics.tool_calls == 9


async def test_a_run_that_was_left_open_is_completed_and_finalized(session, store):
    async with following(store, killed=True) as follower:
        session.works("Today", 2)
        await follower.catch_up(scan=True)
    session.works("Meanwhile", 3)
    async with following(store):
        pass
    assert store.latest().diagnosis().metrics.tool_calls == 5


async def test_an_idle_session_is_finalized_and_its_run_opens_again_when_it_goes_on(session, store):
    async with following(store, idle_seconds=0.01) as follower:
        session.transcript.user("Hello").says("Hi.")
        write_lines(session.path, session.transcript.lines)
        session.written = len(session.transcript.lines)
        await follower.catch_up(scan=True)
        while not store.latest().diagnosis_path.exists():  # noqa: ASYNC110
            await anyio.sleep(0.05)
        session.works("Go on", 2)
    assert story(store) == (["Hello", "Go on"], 2)


async def test_a_log_that_is_written_anew_adds_only_what_is_new(session, store):
    async with following(store) as follower:
        session.works("First", 2)
        await follower.catch_up(scan=True)
        lines = [{"type": "summary", "leafUuid": "x"}, *session.transcript.user("Second").loops(1).lines]
        os.replace(write_lines(session.path.with_suffix(".new"), lines), session.path)  # noqa: PTH105
    assert story(store) == (["First", "Second"], 3)


async def test_two_followers_record_a_session_once(session, store):
    async with following(store) as first, following(store) as second:
        session.works("Today", 2)
        await first.catch_up(scan=True)
        await second.catch_up(scan=True)
        assert [first.recording_of("s1"), second.recording_of("s1")].count(None) == 1
    assert story(store) == (["Today"], 2)


async def test_a_session_that_is_deleted_keeps_what_was_recorded_and_stops_nothing(session, store):
    async with following(store) as follower:
        session.works("Today", 2)
        await follower.catch_up(scan=True)
        session.path.unlink()
    assert story(store) == (["Today"], 2)
