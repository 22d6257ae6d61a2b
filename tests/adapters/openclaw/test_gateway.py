"""The relay from spool to runs, with the test in the plugin's place."""

import os
import random
import time
from contextlib import asynccontextmanager
from itertools import pairwise

import anyio
import pytest

from critiqor.errors import CritiqorError
from critiqor.events import Message, StateTransition
from critiqor.live.supervisor import supervise
from critiqor.runs.evidence import read_events
from critiqor.runs.finalize import finalize
from critiqor.runs.normalizer import event_line
from critiqor.runs.store import RunStore
from critiqor.settings import Settings
from critiqor_adapters.openclaw.gateway import (
    SCAN_SECONDS,
    GatewayFollower,
    is_watched,
    sole_reader,
    spooled_files,
)
from tests.support.listening import until
from tests.support.program import eventually, serving


@pytest.fixture
def spool(tmp_path):
    (tmp_path / "spool").mkdir()
    return tmp_path / "spool"


def state(name, at):
    return event_line(StateTransition(state=name, time=at, session="s"))


def turn(text, at=None):
    at = at or time.time()
    return (
        state("turn_start", at)
        + event_line(Message(role="user", text=text, time=at, session="s"))
        + state("turn_end", at)
    )


def append(spool, lines):
    with (spool / "s.jsonl").open("ab") as file:
        file.write(lines)


def texts(store):
    return [[event.text for event in read_events(run) if event.type == "message"] for run in store.all()]


@asynccontextmanager
async def following(store, spool, idle_seconds=900):
    async with supervise(store, Settings()) as supervisor, anyio.create_task_group() as tasks:
        tasks.start_soon(GatewayFollower(supervisor, spool, idle_seconds).follow)
        yield
        tasks.cancel_scope.cancel()


async def test_a_backlog_is_split_where_the_session_ended_or_went_idle(store, spool):
    append(spool, turn("a", 1000) + turn("b", 1100) + turn("c", 5000) + state("session_end", 5001))
    append(spool, state("session_start", 5002) + turn("d", 5003) + state("session_end", 9000))
    os.utime(spool / "s.jsonl", (9000, 9000))
    async with following(store, spool):
        await until(lambda: not spooled_files(spool))
    assert texts(store) == [["a", "b"], ["c"], ["d"]]
    assert {run.status() for run in store.all()} == {"finalized"}
    assert next(read_events(store.latest())).state == "session_start"


async def test_an_overwritten_file_ends_its_run_with_a_gap_and_is_read_again(store, spool):
    append(spool, turn("a"))
    async with following(store, spool):
        await until(lambda: texts(store) == [["a"]])
        with (spool / "s.jsonl").open("rb+") as file:
            file.write(turn("b") + turn("c"))
        await until(lambda: texts(store) == [["a"], ["b", "c"]])
    assert list(read_events(store.all()[0]))[-1].state == "capture_gap"


@pytest.mark.parametrize("drained", [False, True])
async def test_a_gap_that_the_full_spool_cannot_take_goes_to_its_run(store, spool, monkeypatch, drained):
    def refuse(event):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("critiqor_adapters.openclaw.spool.event_line", refuse)
    append(spool, turn("a", 1000) + turn("b", 5000))
    os.utime(spool / "s.jsonl", (5000, 5000))
    (spool / "s.gap").touch()
    if drained:
        async with supervise(store, Settings()) as supervisor:
            await GatewayFollower(supervisor, spool).drain()
    else:
        async with following(store, spool):
            await until(lambda: [run.status() for run in store.all()] == ["finalized"] * 2)
    assert ["capture_gap" in run.session_path.read_text() for run in store.all()] == [False, True]
    assert not (spool / "s.gap").exists()


async def test_what_a_full_disk_refused_is_relayed_once_there_is_room(store, spool, monkeypatch, caplog):
    def refuse(folder, events):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("critiqor_adapters.openclaw.gateway.RETRY_SECONDS", 0)
    append(spool, turn("a"))
    async with following(store, spool):
        await until(lambda: texts(store) == [["a"]])
        with monkeypatch.context() as disk:
            disk.setattr("critiqor.runs.folder.RunFolder.append", refuse)
            append(spool, turn("b"))
            await until(lambda: "No space left" in caplog.text)
        await until(lambda: texts(store) == [["a", "b"]])


async def test_a_silent_turn_keeps_its_run_open(store, spool):
    append(spool, state("turn_start", time.time() - 60))
    async with following(store, spool, idle_seconds=1):
        await until(store.all)
        append(spool, event_line(Message(role="assistant", text="late", time=time.time(), session="s")))
        await until(lambda: texts(store) == [["late"]])


async def test_a_file_that_is_found_before_its_first_line_is_waited_for(store, spool):
    async with following(store, spool):
        with (spool / "s.jsonl").open("ab") as slow_writer:
            await anyio.sleep(3 * SCAN_SECONDS)
            slow_writer.write(turn("a"))
        append(spool, turn("b"))
        await until(lambda: sum(map(len, texts(store))) == 2)
    assert texts(store) == [["a", "b"]]


async def test_restarts_at_any_byte_lose_and_double_nothing(store, spool):
    chance, now = random.Random(3), time.time()
    whole = b"".join(turn(str(n), now - 5000 * (2 - n // 10)) for n in range(30))
    cuts = [0, *sorted(chance.sample(range(len(whole)), 12)), len(whole)]
    (spool / "s.jsonl").touch()
    for start, end in pairwise(cuts):
        append(spool, whole[start:end])
        async with following(store, spool, idle_seconds=20_000):
            await anyio.sleep(chance.random() / 10)
    async with following(store, spool, idle_seconds=20_000):
        await until(lambda: texts(store) and texts(store)[-1][-1:] == ["29"])
    assert texts(store) == [[str(n) for n in range(30)]]


async def test_after_a_finalize_from_elsewhere_the_session_goes_on_in_a_new_run(store, spool):
    async with following(store, spool):
        append(spool, turn("a"))
        await until(lambda: texts(store) == [["a"]])
        finalize(store.latest(), Settings())
        append(spool, turn("b"))
        await until(lambda: texts(store) == [["a"], ["b"]])
    async with following(store, spool):
        append(spool, turn("c"))
        await until(lambda: texts(store) == [["a"], ["b", "c"]])


async def test_a_run_left_open_in_another_runs_folder_is_finalized_there(store, spool, tmp_path):
    async with following(store, spool):
        append(spool, turn("a"))
        await until(lambda: texts(store) == [["a"]])
    append(spool, turn("b"))
    other = RunStore(tmp_path / "other")
    async with following(other, spool):
        await until(lambda: not spooled_files(spool))
        append(spool, turn("c"))
        await until(lambda: texts(other) == [["c"]])
    assert (texts(store), store.latest().status()) == ([["a", "b"]], "finalized")


def test_watch_restarted_from_another_directory_takes_up_its_open_runs(store, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path))
    spool, elsewhere = tmp_path / "critiqor" / "spool", tmp_path / "elsewhere"
    spool.mkdir(parents=True)
    elsewhere.mkdir()
    with serving("watch", cwd=tmp_path):
        append(spool, turn("a"))
        eventually(lambda: texts(store) == [["a"]])
    with serving("watch", cwd=elsewhere):
        append(spool, turn("b"))
        eventually(lambda: texts(store) == [["a", "b"]])
        assert store.latest().status() == "live"
    assert list(elsewhere.iterdir()) == []


async def test_a_file_from_a_newer_plugin_is_kept_and_stops_no_other(store, spool, caplog):
    (spool / "newer.jsonl").write_text('{"v":2,"type":"message","role":"user"}\n')
    append(spool, turn("a"))
    async with following(store, spool):
        await until(lambda: texts(store) == [["a"]] and "Upgrade Critiqor" in caplog.text)
    assert (spool / "newer.jsonl").exists()


def test_there_is_one_reader_at_a_time(spool):
    with sole_reader(spool):
        assert is_watched(spool)
        with pytest.raises(CritiqorError, match="already following"), sole_reader(spool):
            pass
    assert not is_watched(spool)
