"""However the work is spread or interrupted, the output is that of one undisturbed process."""

import json
import os
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from critiqor.diagnosis import Diagnosis
from critiqor.importing.batch import Batch
from critiqor.importing.executors import Workers
from critiqor.importing.inputs import list_inputs
from critiqor.importing.scratch import scratch_folder
from critiqor.runs.store import RunStore
from critiqor.settings import Settings
from tests.importing.logs import openai_chat, write_json
from tests.support.program import PROGRAM, critiqor

FILES = 60


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    for number in range(FILES):
        write_json(folder / f"{number}.json", openai_chat(f"Task {number}", failures=number * 7 % 12))
    return folder


@pytest.fixture(scope="module")
def expected(logs, tmp_path_factory):
    output = unsealed(critiqor("diagnose", logs, "--json", cwd=tmp_path_factory.mktemp("alone")).stdout)
    diagnoses = [json.loads(line) for line in output.splitlines()]
    assert [d["run_id"] for d in diagnoses] == [f"run_{number + 1:03d}" for number in range(FILES)]
    assert len({d["benchmark"]["percentile"] for d in diagnoses}) > 3
    return output


def unsealed(output):
    """A run's seal also covers the time at which it was made."""
    return re.sub('"evidence_sha256":"[0-9a-f]*",', "", output)


def started(logs, cwd, *options):
    command = [*PROGRAM, "diagnose", str(logs), "--json", *options]
    return subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, text=True)


@pytest.mark.slow
def test_two_processes(logs, expected, tmp_path):
    done = critiqor("diagnose", logs, "--json", "--jobs", 2, cwd=tmp_path)
    assert unsealed(done.stdout) == expected
    assert f"{FILES} of {FILES} done" in done.stderr
    for stored in (tmp_path / "runs").glob("*/diagnosis.json"):
        stored.unlink()
    assert critiqor("diagnose", "runs", "--json", "--jobs", 2, cwd=tmp_path).stdout == done.stdout


@pytest.mark.slow
def test_any_executor(logs, expected, store):
    with scratch_folder(store) as scratch, ThreadPoolExecutor(3) as threads:
        batch = Batch(store, Settings(), Workers(threads, 3), scratch)
        reports = list(batch.diagnose(list_inputs([str(logs)], store, scratch, 1)))
    diagnoses = [
        report.model_dump(mode="json", exclude={"evidence_sha256"})
        for report in reports
        if isinstance(report, Diagnosis)
    ]
    assert diagnoses == [json.loads(line) for line in expected.splitlines()]


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.slow
def test_an_import_that_is_killed_resumes(logs, expected, tmp_path, jobs):
    for lines_before_the_kill in (3, 15):
        with started(logs, tmp_path, "--jobs", jobs) as process:
            for _ in range(lines_before_the_kill):
                process.stdout.readline()
            process.kill()
            # The pipe closes only when the workers have gone, too.
            assert len(process.stdout.readlines()) < FILES - lines_before_the_kill
    first = RunStore(tmp_path / "runs").get("run_001").diagnosis_path
    written = first.stat().st_ino
    assert unsealed(critiqor("diagnose", logs, "--json", cwd=tmp_path).stdout) == expected
    assert first.stat().st_ino == written
    assert not list((tmp_path / "runs").glob(".import-*"))


@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker(logs, expected, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(**options, local_directory=str(tmp_path)) as cluster,
        distributed.Client(cluster) as client,
    ):
        workers = client.run(os.getpid)
        with started(logs, tmp_path, "--scheduler", cluster.scheduler_address) as process:
            output = process.stdout.readline()
            os.kill(victim := next(iter(workers.values())), signal.SIGKILL)
            output += process.stdout.read()
        assert victim not in client.run(os.getpid).values()
    assert (process.returncode, unsealed(output)) == (0, expected)
