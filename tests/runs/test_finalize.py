import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from critiqor.errors import CritiqorError
from critiqor.runs.finalize import finalize
from critiqor.runs.summary import summarize
from critiqor.runs.verification import verify
from critiqor.settings import Settings
from tests.support.stories import OPENCLAW, finalized, healthy, looping


def passes(folder):
    return [check.passed for check in verify(folder, Settings())]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_the_session_file_is_plain_json_with_the_whole_evidence(store):
    session = json.loads(finalized(store, healthy()).session_path.read_text())
    assert [event["id"] for event in session["timeline"]] == ["e1", "e2", "e3", "e4", "e5", "e6"]
    assert session["tool_activity"] == {"read": {"calls": 1, "results": 1}}
    assert session["metrics"]["tokens"] == {"input": 2000, "output": 100}


def test_an_empty_run_seals_to_valid_json(store):
    folder = finalized(store, [])
    assert json.loads(folder.session_path.read_text())["timeline"] == []
    assert passes(folder) == [True, True]


def test_finalizing_again_changes_nothing_even_if_more_was_appended(store):
    folder = finalized(store, looping())
    before = folder.session_path.read_bytes(), folder.diagnosis_path.read_bytes()
    folder.append(healthy())
    finalize(folder, Settings())
    assert (folder.session_path.read_bytes(), folder.diagnosis_path.read_bytes()) == before


def test_two_finalizers_at_once_agree(store):
    folder = store.create(OPENCLAW, events=looping(200))
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: finalize(folder, Settings()), range(2))
    assert first == second == folder.diagnosis()


def test_a_lost_diagnosis_is_rebuilt_from_the_sealed_evidence_alone(store):
    folder = finalized(store, looping())
    before = folder.diagnosis()
    folder.diagnosis_path.unlink()
    folder.events_path.unlink()
    assert summarize(folder).status == "open"
    assert finalize(folder, Settings()) == before


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: json.dumps(json.loads(text), indent=2),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\n\n"),
    ],
    ids=["indented", "BOM and CRLF", "blank lines"],
)
def test_a_session_file_saved_by_an_editor_is_still_the_same_evidence(store, resave):
    folder = finalized(store, looping())
    folder.session_path.write_text(resave(folder.session_path.read_text()))
    assert passes(folder) == [True, True]


@pytest.mark.parametrize(
    ("old", "new"), [("No such file", "fine"), ('"calls": 12', '"calls": 1'), ("openclaw", "x")]
)
def test_changed_evidence_fails_verify_and_is_not_diagnosed_again(store, old, new):
    folder = finalized(store, looping())
    edit(folder.session_path, old, new)
    assert passes(folder) == [False]
    with pytest.raises(CritiqorError, match="changed after it was sealed"):
        finalize(folder, Settings())


def test_another_runs_evidence_fails_verify(store):
    folder, other = finalized(store, looping()), finalized(store, healthy())
    folder.session_path.write_bytes(other.session_path.read_bytes())
    assert passes(folder) == [False]


def test_an_edited_diagnosis_fails_verify(store):
    folder = finalized(store, looping())
    edit(folder.diagnosis_path, "unsafe_for_production", "safe_to_deploy")
    assert passes(folder) == [True, False]


def test_a_truncated_session_file_is_not_taken_for_a_whole_one(store):
    folder = finalized(store, looping())
    lines = folder.session_path.read_text().splitlines(keepends=True)
    folder.session_path.write_text("".join(lines[:5]))
    with pytest.raises(CritiqorError, match="ends too early"):
        finalize(folder, Settings())


@pytest.mark.parametrize("name", ["run.json", "session.json", "diagnosis.json"])
def test_a_file_from_a_newer_version_says_so_and_is_left_alone(store, name):
    folder = finalized(store, healthy())
    edit(folder.path / name, '"schema_version": ', '"schema_version": 9')
    newer = (folder.path / name).read_bytes()
    with pytest.raises(CritiqorError, match="Upgrade Critiqor"):
        finalize(folder, Settings())
    assert (folder.path / name).read_bytes() == newer


def test_a_run_is_ranked_against_earlier_runs_only(store):
    folders = [finalized(store, looping()) for _ in range(5)] + [finalized(store, healthy())]
    assert folders[-1].diagnosis().benchmark.percentile == 100
    assert finalize(folders[0], Settings()).benchmark.percentile is None
