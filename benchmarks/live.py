"""The live pipeline in a process of its own: delay to SSE clients under load, idle cost, and start-up."""

import re
import selectors
import socket
import subprocess
import sys
import tempfile
import threading
import time
from itertools import islice
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median

import anyio

from benchmarks.figures import p95, report
from benchmarks.workload import Workload, recorded_run
from critiqor.live.supervisor import supervise
from critiqor.live.watchers import add_watchers
from critiqor.runs.folder import RunFolder
from critiqor.runs.store import RunStore
from critiqor.server.dashboard import serve_dashboard
from critiqor.settings import Settings

EVENTS_PER_SECOND = 1000
SECONDS = 15
CLIENTS = 20
IDLE_SECONDS = 20
WARM_UP_EVENTS = 10

_CURSOR = re.compile(rb"id: (\d+)\.\d+\r\nevent: events")


def monitor(folder: RunFolder, pipe: Connection) -> None:
    """What `critiqor monitor --live` runs beside the agent. It answers each message with its CPU time."""

    async def serve() -> None:
        async with supervise(RunStore(folder.path.parent), Settings()) as supervisor:
            add_watchers(supervisor)
            await supervisor.record(folder).caught_up.wait()
            async with serve_dashboard(supervisor) as dashboard:
                pipe.send(dashboard.port)
                while await anyio.to_thread.run_sync(pipe.recv):
                    pipe.send(time.process_time())

    anyio.run(serve)


def connect(port: int, run_id: str) -> socket.socket:
    client = socket.create_connection(("127.0.0.1", port))
    client.sendall(f"GET /api/runs/{run_id}/stream HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n".encode())
    return client


def append_steadily(path: Path, lines: list[bytes], appended_at: list[float]) -> None:
    with path.open("ab", buffering=0) as file:
        started = time.perf_counter()
        for number, line in enumerate(lines):
            time.sleep(max(0, started + number / EVENTS_PER_SECOND - time.perf_counter()))
            appended_at.append(time.perf_counter())
            file.write(line)


def delays(folder: RunFolder, readers: list[socket.socket]) -> list[float]:
    """For each event and each reading client, the seconds from its append to its message arriving whole."""
    lines = list(islice(Workload().lines(), WARM_UP_EVENTS, WARM_UP_EVENTS + EVENTS_PER_SECOND * SECONDS))
    appended_at: list[float] = []
    threading.Thread(target=append_steadily, args=(folder.events_path, lines, appended_at)).start()
    received = dict.fromkeys(readers, 0)
    pending = dict.fromkeys(readers, b"")
    measured: list[float] = []
    with selectors.DefaultSelector() as selector:
        for reader in readers:
            selector.register(reader, selectors.EVENT_READ, reader)
        while min(received.values()) < len(lines):
            if not (ready := selector.select(30)):
                raise SystemExit("A client stopped receiving events.")
            for key, _ in ready:
                whole, _, pending[key.data] = (pending[key.data] + key.data.recv(2**20)).rpartition(
                    b"\r\n\r\n"
                )
                if cursors := _CURSOR.findall(whole):
                    now, count = time.perf_counter(), int(cursors[-1]) - WARM_UP_EVENTS
                    measured += [now - moment for moment in appended_at[received[key.data] : count]]
                    received[key.data] = count
    return measured


def help_seconds() -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "critiqor", "--help"], capture_output=True, check=True)
    return time.perf_counter() - started


def main() -> None:
    report("critiqor --help", 1000 * median(help_seconds() for _ in range(11)), "ms", at_most=150)
    with tempfile.TemporaryDirectory() as root:
        folder = recorded_run(RunStore(Path(root)), WARM_UP_EVENTS)
        ours, theirs = get_context("spawn").Pipe()
        process = get_context("spawn").Process(target=monitor, args=(folder, theirs), daemon=True)
        process.start()
        port = ours.recv()
        stalled, *readers = (connect(port, folder.id) for _ in range(CLIENTS))
        time.sleep(1)
        report("line appended to SSE client, p95", 1000 * p95(delays(folder, readers)), "ms", at_most=100)
        for client in (stalled, *readers[1:]):
            client.close()
        ours.send(True)
        before = ours.recv()
        time.sleep(IDLE_SECONDS)
        ours.send(True)
        report(
            "idle monitor with a page open",
            100 * (ours.recv() - before) / IDLE_SECONDS,
            "% of a core",
            at_most=1,
        )
        ours.send(False)
        process.join()


if __name__ == "__main__":
    main()
