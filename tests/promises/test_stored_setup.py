"""What `critiqor setup` and the service left in the user's folders, from release 0.3.0 on."""

import json
import shutil
import sys
from pathlib import Path

import jsonschema
import pytest

from critiqor.runs.folder import read_stored
from critiqor.runs.store import RunStore
from critiqor.service.presence import SERVICE_FORMAT_VERSION, Presence
from scripts import schemas
from tests.importing.logs import ClaudeLines, write_lines
from tests.service.machine import unit_in, without_a_manager
from tests.support.program import critiqor

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("stored/*/setup.json"))
MADE_IN = "/srv/example"


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def stored(request, tmp_path):
    """The folder that `CRITIQOR_HOME` named, with the agent's settings and the unit in `home`."""
    return shutil.copytree(request.param, tmp_path / "stored")


def run_there(stored, *args):
    env = {"HOME": str(stored / "home"), "CRITIQOR_HOME": str(stored), "PATH": ""}
    without_a_manager(env)
    done = critiqor(*args, cwd=stored / "home", env=env)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", ["service", "setup"])
def test_the_schema_fits_the_stored_sample(stored, name):
    jsonschema.validate(json.loads((stored / f"{name}.json").read_text()), schemas.schemas()[name])


def test_an_earlier_service_is_understood(stored):
    service = read_stored(stored / "service.json", Presence, SERVICE_FORMAT_VERSION, "")
    assert (service.guard.mode, service.budgets[0].dollars) == ("on", 20)
    assert service.agents["claude-code"].problems == []


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs the folders of Linux")
def test_an_earlier_setup_can_be_removed(stored):
    record, settings = stored / "setup.json", stored / "home/.claude/settings.json"
    record.write_text(record.read_text().replace(MADE_IN, str(stored)))
    original = json.loads(record.read_text())["files"][str(settings)]["original"]
    assert "critiqor_hook.py" in settings.read_text()
    run_there(stored, "setup", "--remove", "--yes")
    assert json.loads(settings.read_text()) == json.loads(original)
    assert not unit_in(stored / "home").exists()
    assert not record.exists()


@pytest.mark.slow
def test_a_fork_of_a_stored_session_leaves_out_its_history_and_masks_a_secret_alike(stored):
    history = [json.loads(line) for line in (stored / "logs/s1.jsonl").read_text().splitlines()]
    fork = ClaudeLines("s2")
    fork.lines, fork.second = [line | {"sessionId": "s2"} for line in history], 60
    fork.user("And the backup?").tool("Bash", {"command": "cat .env.bak"}, "DB_PASS=made-up-sample-1")
    run_there(stored, "diagnose", write_lines(stored / "logs/s2.jsonl", fork.says("The same.").lines))

    store = RunStore(stored / "runs")
    parent, child = (store.get(name).events_path.read_text() for name in ("run_003", "run_004"))
    assert "Show the settings." in parent
    assert "Show the settings." not in child
    mask = parent.partition("DB_PASS=")[2].partition('"')[0]
    assert mask.startswith("[masked:assignment]#")
    assert mask in child
