import pytest
from click.testing import CliRunner

from critiqor import places
from critiqor.cli.main import cli
from critiqor.diagnosis import Source
from critiqor.errors import CritiqorError
from critiqor.live.controls import control_state
from critiqor.runs.store import RunStore
from tests.support.dashboards import served
from tests.support.stories import finalized, healthy


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*args):
    return CliRunner().invoke(cli, args, catch_exceptions=False).output


def live(server):
    return server.record(server.supervisor.store.create(Source())).folder


def test_one_live_run_needs_no_name_and_several_do(store):
    with served(store) as server:
        first = live(server)
        assert "run_001 is stopped" in run("stop")
        assert control_state(first) == "stopped"
        run("resume")
        second = live(server)
        with pytest.raises(CritiqorError, match=r"(?s)2 runs are running.*--all.*run_001.*run_002"):
            run("stop")
        run("stop", "--all")
        run("resume", "run_002")
        assert [control_state(first), control_state(second)] == ["stopped", "running"]


def test_a_run_that_nobody_records_cannot_be_stopped(store):
    finalized(store, healthy())
    with pytest.raises(CritiqorError, match="No agent that Critiqor can stop is running"):
        run("stop")
    with pytest.raises(CritiqorError, match="run_001 cannot be stopped"):
        run("stop", "run_001")


def test_an_old_runs_folder_here_does_not_hide_the_agents_of_the_service(store, tmp_path, monkeypatch):
    monkeypatch.setenv("CRITIQOR_HOME", str(tmp_path / "home"))
    finalized(store, healthy())
    with served(RunStore(places.user_runs())) as server:
        guarded = live(server)
        places.setup_record().touch()
        run("stop", "run_001")
        assert control_state(guarded) == "stopped"
