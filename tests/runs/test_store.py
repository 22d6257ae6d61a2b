import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from critiqor.errors import CritiqorError
from critiqor.runs.evidence import read_events
from tests.support.program import critiqor
from tests.support.stories import OPENCLAW, finalized, healthy


def test_monitors_that_share_a_folder_never_share_an_id(store):
    with ThreadPoolExecutor(8) as pool:
        ids = list(pool.map(lambda _: store.create(OPENCLAW).id, range(24)))
    assert sorted(ids) == [f"run_{number:03d}" for number in range(1, 25)]


def test_the_id_of_a_deleted_run_is_not_given_again(store):
    shutil.rmtree(store.create(OPENCLAW).path)
    assert store.create(OPENCLAW).id == "run_002"


def test_a_run_that_never_appeared_uses_up_no_id(store):
    store.root.mkdir()
    (store.root / ".keys").touch()  # a file in the place of the folder fails the creation at its last step
    with pytest.raises(OSError, match="keys"):
        store.create(OPENCLAW, key="a")
    assert store.create(OPENCLAW).id == "run_001"


@pytest.mark.parametrize("command", ["diagnose runs/run_001/events.jsonl", "prune --megabytes 0.0001"])
def test_a_folder_of_a_newer_layout_is_left_as_it_is(store, command):
    finalized(store, healthy())
    layout = store.root / ".layout"
    assert layout.read_text() == "1\n"
    layout.write_text("2\n")
    before = sorted(store.root.rglob("*"))
    done = critiqor(*command.split(), "--runs-dir", store.root, cwd=store.root.parent)
    assert (done.returncode, "Upgrade Critiqor" in done.stderr) == (2, True)
    assert sorted(store.root.rglob("*")) == before


def test_a_key_makes_one_run(store):
    assert (
        store.create(OPENCLAW, key="a") == store.create(OPENCLAW, key="a") != store.create(OPENCLAW, key="b")
    )
    assert len(store.all()) == 2


def test_a_run_is_readable_by_its_owner_only(store):
    folder = finalized(store, healthy())
    assert [path for path in (folder.path, *folder.path.iterdir()) if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize("name", ["run_7", "../runs/run_001", "run_001/..", "run_002", ""])
def test_an_unknown_run_names_the_latest(store, name):
    store.create(OPENCLAW)
    with pytest.raises(CritiqorError, match="The latest is run_001"):
        store.get(name)


def test_a_run_is_live_only_while_it_is_recorded(store):
    folder = store.create(OPENCLAW)
    with folder.recording():
        assert folder.status() == "live"
    assert folder.status() == "open"


def test_finalize_prefers_a_run_that_has_ended_and_never_guesses_between_live_ones(store):
    ended, first, second = (store.create(OPENCLAW) for _ in range(3))
    with first.recording(), second.recording():
        assert store.next_to_finalize() == ended
        shutil.rmtree(ended.path)
        with pytest.raises(CritiqorError, match="run_002, run_003"):
            store.next_to_finalize()


def test_half_a_line_from_a_killed_writer_does_not_swallow_the_next_event(store):
    folder = store.create(OPENCLAW)
    folder.events_path.write_text('{"type":"mess')
    folder.append(healthy())
    assert len(list(read_events(folder))) == len(healthy().events)
