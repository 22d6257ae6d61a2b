"""`stored/` holds what each release wrote. Its files are never changed, and must always open."""

import json
import re
import shutil
from pathlib import Path

import jsonschema
import pytest

from critiqor import AgentReliabilityIndex, Critiqor, InsightMemory, load_evaluations
from critiqor.alerts.message import ALERT_FORMAT_VERSION, Alert
from critiqor.diagnosis import DIAGNOSIS_FORMAT_VERSION
from critiqor.errors import CritiqorError
from critiqor.fleet.days import DayBook
from critiqor.live.controls import CONTROL_FORMAT_VERSION, Controls, control_path
from critiqor.runs.evaluations import read_evaluations
from critiqor.runs.evidence import read_events
from critiqor.runs.finalize import finalize
from critiqor.runs.folder import read_stored
from critiqor.runs.store import RunStore
from critiqor.runs.summary import summarize
from critiqor.runs.verification import verify
from critiqor.settings import Settings
from critiqor.settings_file import load_settings
from scripts import schemas

RELEASES = sorted((Path(__file__).parent / "stored").iterdir())
SAMPLES = {
    "alert": "alert.json",
    "contribution": "contributions.jsonl",
    "control": "runs/run_001/control.json",
    "diagnosis": "runs/run_001/diagnosis.json",
    "evaluation-record": "evaluations.jsonl",
    "evaluations": "runs/run_001/evaluations.json",
    "event": "runs/run_001/events.jsonl",
    "index-event": "index-events.jsonl",
    "insight-memory": "memory.json",
    "run": "runs/run_001/run.json",
    "session": "runs/run_001/session.json",
    "settings": "runs/run_001/settings.json",
    "spend": "runs/.spend/*/run_001.json",
    "summary": "runs/run_001/summary.json",
}


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def is_within(old, new):
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def test_every_run_opens_whole(stored):
    folders = RunStore(stored / "runs").all()
    assert folders
    for folder in folders:
        for path, opened in ((folder.info_path, folder.info()), (folder.diagnosis_path, folder.diagnosis())):
            assert is_within(json.loads(path.read_text()), opened.model_dump(mode="json"))
        timeline = json.loads(folder.session_path.read_text())["timeline"]
        assert is_within(timeline, [{"id": event.id, **vars(event)} for event in read_events(folder)])


def test_a_run_can_be_verified_and_diagnosed_again(stored):
    folder = RunStore(stored / "runs").get("run_001")
    sealed, derived = verify(folder, Settings())
    assert sealed.passed
    assert ("earlier release" in derived.text) == (
        folder.diagnosis().schema_version < DIAGNOSIS_FORMAT_VERSION
    )
    assert summarize(folder).trust_score == folder.diagnosis().trust_score
    assert read_evaluations(folder).evaluations
    assert read_stored(control_path(folder), Controls, CONTROL_FORMAT_VERSION, "").schema_version >= 1
    again = finalize(folder, Settings())
    assert folder.diagnosis().schema_version == DIAGNOSIS_FORMAT_VERSION
    assert again.failures[0].mode == "infinite_tool_loop"
    assert again.outcome.state == summarize(folder).outcome != "unknown"


def test_the_smaller_files_open(stored):
    (day,) = (stored / "runs/.spend").iterdir()
    spent = [spend for path in day.iterdir() for spend in json.loads(path.read_text())["agents"].values()]
    (total,) = DayBook(stored / "runs").totals(day.name, without_run="").values()
    assert total.tokens == sum(spend["tokens"] for spend in spent) > 0
    assert read_stored(stored / "alert.json", Alert, ALERT_FORMAT_VERSION, "").kind == "incident"
    assert (
        InsightMemory.load(stored / "memory.json").retrieve("Convert a weight")[0].text == "State the units."
    )
    assert load_settings(stored / "critiqor.toml").budgets[0].dollars == 20
    lines = [json.loads(line) for line in (stored / "evaluations.jsonl").read_text().splitlines()]
    assert is_within(lines, [record.to_dict() for record in load_evaluations(stored / "evaluations.jsonl")])


def evaluate_again(path):
    return Critiqor().evaluate(**json.loads(path.read_text())["evidence"])


def test_a_result_opens_and_its_evidence_can_be_evaluated_again(stored):
    (record,) = load_evaluations(stored / "result.json")
    assert (record.trust_score, record.scores["tool_reliability"]) == (55, 0)
    again = evaluate_again(stored / "result.json")
    assert again.failure_causes[0].type == record.failure_causes[0].type == "redundant_tool_calls"
    assert again.diagnosis.metrics.failed_tool_calls == 6


def test_the_index_and_its_event_log_open_to_the_same_ranking(stored):
    database = AgentReliabilityIndex(database=stored / "index.db")
    replayed = AgentReliabilityIndex.from_event_log(stored / "index-events.jsonl")
    entries = database.api.get_leaderboard("coding")["entries"]
    assert [(entry["agent_id"], entry["trust_score"]) for entry in entries] == [("coder", 88)]
    assert replayed.api.get_leaderboard("coding")["entries"] == entries


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("evaluations.jsonl", load_evaluations),
        ("result.json", load_evaluations),
        ("result.json", evaluate_again),
        ("memory.json", InsightMemory.load),
        ("index-events.jsonl", AgentReliabilityIndex.from_event_log),
        (
            "runs/run_001/evaluations.json",
            lambda path: read_evaluations(RunStore(path.parent.parent).get("run_001")),
        ),
    ],
)
def test_a_file_from_a_newer_version_says_so(stored, name, read):
    path = stored / name
    path.write_text(re.sub(r'"(schema_version|v)": ?\d+', r'"\1": 99', path.read_text()))
    with pytest.raises(CritiqorError, match="Upgrade Critiqor"):
        read(path)


@pytest.mark.parametrize("name", schemas.FORMATS)
def test_the_published_schema_is_current(name):
    schema = json.loads((schemas.FOLDER / f"{name}.json").read_text())
    assert schema == schemas.schemas()[name], "run scripts/schemas.py"


@pytest.mark.parametrize("name", SAMPLES)
def test_the_schema_fits_the_stored_sample(stored, name):
    schema = schemas.schemas()[name]
    if not any(stored.glob(SAMPLES[name])):  # the format came after this release
        finalize(RunStore(stored / "runs").get("run_001"), load_settings(stored / "critiqor.toml"))
    text = next(stored.glob(SAMPLES[name])).read_text()
    for document in text.rstrip("\n").split("\n") if SAMPLES[name].endswith(".jsonl") else [text]:
        jsonschema.validate(json.loads(document), schema)
