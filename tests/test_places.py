import subprocess
from pathlib import Path

import pytest

from critiqor import monitor, places
from critiqor.runs.store import RunStore
from critiqor.settings_file import load_settings
from tests.support.program import critiqor
from tests.support.stories import finalized, healthy


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CRITIQOR_HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    places.user_settings().write_text('[guard]\nmode = "on"\n')
    return tmp_path / "home"


def test_nothing_changes_for_someone_who_never_ran_setup(home):
    assert (places.runs_folder(), load_settings().guard.mode) == (Path("runs"), "off")


def test_after_setup_runs_and_settings_are_the_users_own_unless_this_directory_has_some(home, store):
    places.setup_record().touch()
    (store.root / "run_1").mkdir(parents=True)  # another program's
    with monitor("Find cats.", live=True) as recorder:
        pass
    assert RunStore(home / "runs").latest().id == recorder.run_id
    assert load_settings().guard.mode == "on"

    finalized(store, healthy())
    Path("critiqor.toml").write_text('[guard]\nmode = "dry-run"\n')
    assert (places.runs_folder(), load_settings().guard.mode) == (Path("runs"), "dry-run")


def test_the_digest_says_when_the_runs_here_hide_the_services(home, store, tmp_path):
    places.setup_record().touch()
    finalized(RunStore(home / "runs"), healthy())
    finalized(store, healthy())
    assert f"--runs-dir {home / 'runs'}" in critiqor("digest", cwd=tmp_path).stderr
    assert critiqor("digest", "--runs-dir", "runs", cwd=tmp_path).stderr == ""


def test_only_a_runs_folder_that_we_create_stays_out_of_git_status(tmp_path):
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    (tmp_path / "baseline").mkdir()
    kept = finalized(RunStore(tmp_path / "baseline"), healthy())
    assert critiqor("diagnose", kept.events_path, cwd=tmp_path).returncode == 0
    assert RunStore(tmp_path / "runs").all()
    assert subprocess.check_output(["git", "status", "--short"], cwd=tmp_path, text=True) == "?? baseline/\n"
