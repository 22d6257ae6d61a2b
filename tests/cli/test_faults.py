import ctypes
import itertools
import os
import resource
import shutil
import signal
import socket
import subprocess
import sys

import pytest

from critiqor.runs.finalize import finalize
from critiqor.runs.store import RunStore
from critiqor.runs.summary import summarize
from critiqor.settings import Settings
from tests.support.program import critiqor
from tests.support.stories import OPENCLAW, finalized, healthy, looping

KILLED_AT_NTH_FILE_OPERATION = """
import os, signal, sys
remaining = int(sys.argv.pop(1))
def count(event, args):
    global remaining
    writes = event in ("os.rename", "os.remove") or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR))
    if writes and "run_001" in str(args[0]):
        remaining -= 1
        if remaining < 0:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
from critiqor.cli.main import main
main()
"""


@pytest.mark.slow
def test_finalize_killed_before_any_of_its_writes_leaves_a_run_that_finalizes(store, tmp_path):
    store.create(OPENCLAW, events=looping())
    expected = finalize(RunStore(shutil.copytree(store.root, tmp_path / "calm")).latest(), Settings())
    for point in itertools.count():
        runs = RunStore(shutil.copytree(store.root, tmp_path / str(point)))
        arguments = [str(point), "finalize", "--no-dashboard", "--runs-dir", runs.root]
        ended = subprocess.run(
            [sys.executable, "-c", KILLED_AT_NTH_FILE_OPERATION, *arguments], capture_output=True
        )
        folder = runs.latest()
        assert summarize(folder).problem is None
        assert finalize(folder, Settings()) == expected
        assert list(folder.path.glob(".*.part")) == []
        if ended.returncode != -signal.SIGKILL:
            break
    assert (ended.returncode, point > 8) == (0, True)


def test_a_full_disk_leaves_no_half_file_and_says_what_to_do(store, tmp_path):
    folder = store.create(OPENCLAW, events=looping(50))

    def room_for_a_few_lines():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    without_bytecode = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}  # a cut .pyc would outlive the test
    result = critiqor("finalize", cwd=tmp_path, preexec_fn=room_for_a_few_lines, env=without_bytecode)
    assert result.returncode == 2
    assert "Free some disk space" in result.stderr
    assert {path.name for path in folder.path.iterdir()} == {"run.json", "events.jsonl", ".writing"}
    assert finalize(folder, Settings()).metrics.tool_calls == 50


def bound_by_permissions():
    if os.geteuid() == 0:
        drop_from_bounding_set, override_permissions = 24, 1
        assert ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions, 0, 0, 0) == 0


def test_a_read_only_folder_can_be_read_and_refuses_to_finalize_clearly(store, tmp_path):
    finalized(store, healthy())
    store.create(OPENCLAW, events=looping())
    for path in (store.root, *store.root.rglob("*")):
        path.chmod(0o500 if path.is_dir() else 0o400)
    for command in (["runs"], ["verify", "run_001"], ["cost"]):
        assert critiqor(*command, cwd=tmp_path, preexec_fn=bound_by_permissions).returncode == 0
    result = critiqor("finalize", "--no-dashboard", cwd=tmp_path, preexec_fn=bound_by_permissions)
    assert result.returncode == 2
    assert "Check its permissions" in result.stderr


def test_a_deleted_evidence_file_is_not_an_empty_run(store, tmp_path):
    folder = store.create(OPENCLAW, events=healthy())
    folder.events_path.unlink()
    result = critiqor("finalize", cwd=tmp_path)
    assert (result.returncode, folder.sealed) == (2, False)
    assert "events.jsonl is gone" in result.stderr


@pytest.mark.parametrize("command", ["finalize", "dashboard"])
def test_a_taken_port_is_named(store, tmp_path, command):
    finalized(store, healthy())
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = critiqor(command, "--port", port, "--no-browser", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (
        2,
        f"Error: Port {port} is taken. Choose another with --port.\n",
    )
