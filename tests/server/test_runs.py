import os
import shutil

import httpx

from critiqor.settings import Guard, Price, Settings, Silence
from critiqor.settings_file import add_silence, load_settings
from critiqor.testing import Trace
from tests.support.dashboards import faulty, served
from tests.support.program import eventually
from tests.support.stories import OPENCLAW, finalized, healthy, looping


def listed(api, **query):
    return [int(run["run_id"][4:]) for run in api.get("runs", params=query).json()["runs"]]


def test_history_sorts_filters_searches_and_pages(api, store):
    for run in (healthy(), looping(), Trace(), faulty()):
        finalized(store, run)
    assert listed(api) == [4, 3, 2, 1]
    assert listed(api, sort="cost") == [4, 2, 1, 3]
    assert listed(api, sort="cost", order="asc") == [1, 2, 4, 3]
    assert listed(api, readiness="safe_to_deploy") == [1]
    assert listed(api, q="CHECKOUT stripe") == [4]
    assert listed(api, before=4, offset=1, limit=1) == [2]
    shutil.rmtree(store.root / "run_002")
    assert listed(api) == [4, 3, 1]


def test_history_scores_a_run_that_another_process_records(api, store):
    with store.create(OPENCLAW, events=looping()).recording():
        assert eventually(lambda: api.get("runs?status=live").json()["runs"][0]["incidents"]) == 1


def test_a_damaged_run_is_listed_and_explained(api, store):
    folder = finalized(store, healthy())
    folder.diagnosis_path.write_text("{")
    (folder.path / "summary.json").unlink()
    assert "not valid JSON" in api.get("runs").json()["runs"][0]["problem"]
    assert "critiqor finalize run_001" in api.get("runs/run_001/diagnosis").json()["error"]


def test_damaged_evaluations_do_not_hide_the_run(api, store):
    (finalized(store, healthy()).path / "evaluations.json").write_text("[")
    assert "critiqor eval run_001" in api.get("runs/run_001").json()["problems"][0]


def test_silencing_rebuilds_a_finalized_run_and_its_history_row(api, store, tmp_path):
    folder = finalized(store, looping())
    os.utime(folder.path, (0, 0))  # long settled, so its summary is remembered
    assert api.get("runs").json()["runs"][0]["trust_score"] < 100
    rule = {"finding": folder.diagnosis().findings[0].id, "by": ["tool"], "reason": 'A "probe"\n[guard]'}
    assert api.post("runs/run_001/silence", json=rule).status_code == 200
    assert api.get("runs/run_001/diagnosis").json()["findings"][0]["silenced"] == rule["reason"]
    assert api.get("runs").json()["runs"][0]["trust_score"] == 100
    assert 'tool = "exec"' in (tmp_path / "critiqor.toml").read_text()


def test_silencing_keeps_settings_given_on_the_command_line(store):
    finding = finalized(store, looping()).diagnosis().findings[0].id
    with served(store, Settings(guard=Guard(mode="on"))) as server, httpx.Client(trust_env=False) as client:
        token = client.get(f"{server.origin}/api/session").json()["token"]
        rule = {"finding": finding, "by": ["detector"]}
        client.post(
            f"{server.origin}/api/runs/run_001/silence", json=rule, headers={"x-critiqor-token": token}
        )
        assert server.supervisor.settings.silence[0].detector == "tool_loop"
        assert server.supervisor.settings.guard.mode == "on"


def test_a_rule_that_would_break_the_settings_is_not_written(api, store, tmp_path):
    finalized(store, Trace())
    loop = finalized(store, looping()).diagnosis().findings[0].id
    refused = [
        api.post("runs/run_001/silence", json={"finding": "evidence_gap", "by": ["detector"]}),
        api.post("runs/run_002/silence", json={"finding": loop, "by": ["agent"]}),
        api.post("runs/run_002/silence", json={"finding": loop, "by": []}),
        api.post("runs/run_002/silence", json={"finding": "gone", "by": ["tool"]}),
    ]
    assert [response.status_code for response in refused] == [400, 400, 400, 404]
    assert not (tmp_path / "critiqor.toml").exists()


def test_a_finished_run_cannot_be_stopped(api, store):
    finalized(store, healthy())
    assert "cannot be stopped" in api.post("runs/run_001/stop").json()["error"]


def diagnosed(api):
    return api.get("runs/run_001/diagnosis").json()


def test_a_rule_that_is_reworded_still_holds_and_one_that_is_deleted_does_not(api, store, tmp_path):
    file = tmp_path / "critiqor.toml"
    file.write_text('[[silence]]\ntool = "EXEC"\n')
    finalized(store, looping(), load_settings(file))
    file.write_text('[[silence]]\ndetector = "tool_loop"\nreason = "It polls."\n')
    assert diagnosed(api)["findings"][0]["silenced"] == "It polls."
    file.write_text("[[silence")
    assert diagnosed(api)["findings"][0]["silenced"] == "It polls."
    assert "not valid TOML" in api.get("runs/run_001").json()["problems"][0]
    file.unlink()
    assert diagnosed(api)["findings"][0]["silenced"] is None


def test_a_rule_from_another_settings_file_is_left_alone(api, store, tmp_path):
    (other := tmp_path / "other.toml").write_text('[[silence]]\ntool = "exec"\n')
    finalized(store, looping(), load_settings(other))
    assert diagnosed(api)["findings"][0]["silenced"]


def test_a_run_whose_prices_are_not_on_record_keeps_its_cost(api, store, tmp_path):
    priced = Settings(prices={"home-made": Price(input=1, output=1)})
    folder = finalized(store, looping().usage(model="home-made"), priced)
    (folder.path / "settings.json").unlink()
    before = diagnosed(api)
    refused = api.post("runs/run_001/silence", json={"finding": before["findings"][0]["id"], "by": ["tool"]})
    assert "would lose the cost of home-made" in refused.json()["error"]
    assert diagnosed(api) == before
    assert not (tmp_path / "critiqor.toml").exists()


def test_a_recorder_takes_up_a_rule_that_another_process_adds(server, store, tmp_path):
    run = server.record(store.create(OPENCLAW, events=looping()))
    add_silence(tmp_path / "critiqor.toml", Silence(tool="exec"))
    eventually(lambda: any(finding.silenced for finding in server.portal.call(run.snapshot).findings))
