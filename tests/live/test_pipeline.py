import socket
import tempfile
from pathlib import Path

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from critiqor.events import ToolCallEvent
from critiqor.live import run as live_run
from critiqor.live import tail, ticks
from critiqor.live.supervisor import supervise
from critiqor.runs.evidence import read_events
from critiqor.runs.finalize import finalize
from critiqor.runs.normalizer import event_line
from critiqor.runs.store import RunStore
from critiqor.server.dashboard import serve_dashboard
from critiqor.settings import Settings
from critiqor.testing import Trace
from tests.support.listening import sse_client, until
from tests.support.stories import OPENCLAW, eventful, healthy, looping


@settings(max_examples=30)
@given(seed=st.integers(), chunk_size=st.integers(40, 5000), cuts=st.lists(st.floats(0, 1), max_size=6))
def test_live_equals_finalize_however_the_bytes_were_chunked(seed, chunk_size, cuts):
    content = b"not an event\n" + b"".join(map(event_line, eventful(seed))) + b'{"type":"mess'
    edges = [0, *sorted(int(cut * len(content)) for cut in cuts), len(content)]

    async def follow(store, folder):
        async with supervise(store, Settings()) as supervisor:
            run = supervisor.record(folder)
            with folder.events_path.open("ab", buffering=0) as file:
                for start, end in zip(edges, edges[1:], strict=False):  # noqa: RUF007
                    file.write(content[start:end])
                    await anyio.sleep(0.003)
                    run.snapshot()
        return run.engine.finish()

    with tempfile.TemporaryDirectory() as root, pytest.MonkeyPatch.context() as patch:
        patch.setattr(tail, "CHUNK_SIZE", chunk_size)
        patch.setattr(tail, "BUSY_POLL_SECONDS", 0.001)
        store = RunStore(Path(root))
        folder = store.create(OPENCLAW)
        live, final = anyio.run(follow, store, folder), finalize(folder, Settings())
    only_on_disk = {"benchmark", "evidence_sha256"}
    assert live.model_dump(exclude=only_on_disk) == final.model_dump(exclude=only_on_disk)


async def read_until(messages, enough):
    seen = []
    async for message in messages:
        seen.append(message)
        if enough(message):
            return seen
    raise AssertionError(f"the stream ended after {seen}")


def event_ids(messages):
    return [event["id"] for kind, data, _ in messages if kind == "events" for event in data]


def opened(messages):
    return [data["id"] for kind, data, _ in messages if kind == "finding" and data["change"] == "opened"]


def has_seen(count):
    return lambda message: message[0] == "diagnosis" and message[1]["metrics"]["events"] == count


async def test_a_finding_reaches_a_client_while_the_run_goes_on(store):
    folder = store.create(OPENCLAW)
    async with supervise(store, Settings()) as supervisor, serve_dashboard(supervisor) as dashboard:
        supervisor.record(folder)
        async with sse_client(dashboard, folder.id) as messages:
            folder.append(looping())
            seen = await read_until(messages, lambda message: message[0] == "finding")
        assert (seen[-1][1]["mode"], folder.status()) == ("infinite_tool_loop", "live")


async def test_a_late_client_gets_everything_once_even_what_memory_no_longer_holds(store, monkeypatch):
    monkeypatch.setattr(live_run, "RECENT_EVENTS", 5)
    story = looping().events
    folder = store.create(OPENCLAW, events=story)
    async with (
        supervise(store, Settings()) as supervisor,
        serve_dashboard(supervisor) as dashboard,
        sse_client(dashboard, folder.id) as messages,
    ):
        seen = await read_until(messages, has_seen(len(story)))
    assert event_ids(seen) == [event.id for event in story]
    assert sorted(opened(seen)) == sorted(finding["id"] for finding in seen[-1][1]["findings"]) != []


async def test_a_client_that_reconnects_to_a_restarted_server_gets_nothing_twice(store):
    story = looping(20).events
    folder = store.create(OPENCLAW)
    seen = []
    for start, end in ((0, 31), (31, len(story))):
        folder.append(story[start:end])
        async with (
            supervise(store, Settings()) as supervisor,
            serve_dashboard(supervisor) as dashboard,
            sse_client(dashboard, folder.id, seen[-1][2] if seen else None) as messages,
        ):
            seen += await read_until(messages, has_seen(end))
    assert event_ids(seen) == [event.id for event in story]
    assert len(opened(seen)) == len(set(opened(seen))) > 0
    assert "updated" in [data["change"] for kind, data, _ in seen if kind == "finding"]


async def test_a_stalled_client_holds_up_neither_the_pipeline_nor_other_clients_nor_shutdown(store):
    story = Trace().user("Read them all")
    for number in range(1200):
        story.tool("read", {"path": f"{number}.txt"}, returns=f"file {number} " * 1000)
    folder = store.create(OPENCLAW)
    with socket.socket() as stalled:
        async with supervise(store, Settings()) as supervisor, serve_dashboard(supervisor) as dashboard:
            stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            stalled.connect(("127.0.0.1", dashboard.port))
            request = f"GET /api/runs/{folder.id}/stream HTTP/1.1\r\nHost: 127.0.0.1:{dashboard.port}\r\n\r\n"
            stalled.sendall(request.encode())
            async with sse_client(dashboard, folder.id) as messages:
                folder.append(story)
                seen = await read_until(messages, has_seen(len(story.events)))
        assert stalled.recv(15) == b"HTTP/1.1 200 OK"
    assert event_ids(seen) == [event.id for event in story]


async def test_finalizing_from_elsewhere_ends_the_stream_with_the_final_diagnosis(store):
    folder = store.create(OPENCLAW, events=looping())
    async with supervise(store, Settings()) as supervisor, serve_dashboard(supervisor) as dashboard:
        run = supervisor.record(folder)
        async with sse_client(dashboard, folder.id) as messages:
            await read_until(messages, lambda message: message[0] == "diagnosis")
            await anyio.to_thread.run_sync(finalize, folder, Settings())
            seen = await read_until(messages, lambda message: message[0] == "end")
    assert (seen[-2][1]["final"], seen[-1][1]["status"], run.ended.is_set()) == (True, "finalized", True)


def replace(path):
    path.with_name("new").write_bytes(path.read_bytes())
    path.with_name("new").replace(path)


@pytest.mark.parametrize(
    ("damage", "word"),
    [(lambda path: path.write_text(""), "truncated"), (replace, "replaced"), (Path.unlink, "deleted")],
)
async def test_damage_to_the_evidence_file_is_named_loses_nothing_read_and_spares_other_runs(
    store, damage, word
):
    damaged, other = store.create(OPENCLAW, events=looping()), store.create(OPENCLAW)
    async with supervise(store, Settings()) as supervisor:
        run, other_run = supervisor.record(damaged), supervisor.record(other)
        await run.caught_up.wait()
        damage(damaged.events_path)
        await run.ended.wait()
        other.append(healthy())
    assert word in run.problem
    assert other_run.snapshot().trust_score == 100
    diagnosis = finalize(damaged, Settings())
    assert word in next(finding.summary for finding in diagnosis.findings if finding.id == "evidence_gap")
    assert diagnosis.metrics.tool_calls == (0 if word == "truncated" else 12)


async def test_silence_is_written_into_the_evidence_as_ticks(store, monkeypatch):
    monkeypatch.setattr(ticks, "FIRST_TICK_SECONDS", 0.02)
    folder = store.create(OPENCLAW, events=Trace().user("Build it").add(ToolCallEvent(tool="exec")))
    async with supervise(store, Settings()) as supervisor:
        run = supervisor.record(folder)
        await until(lambda: run.seq >= 5)
    assert {event.state for event in list(read_events(folder))[2:]} == {"tick"}
