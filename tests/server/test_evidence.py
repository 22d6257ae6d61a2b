import shutil
from itertools import count

import pytest

from critiqor.events import Message, ToolCallEvent, ToolOutputEvent
from critiqor.runs.finalize import finalize
from critiqor.server.evidence import listing
from critiqor.settings import Settings
from critiqor.testing import Trace
from tests.support.dashboards import faulty
from tests.support.stories import OPENCLAW, eventful, finalized, looping


def rows(api, **query):
    while not (page := api.get("runs/run_001/rows", params={"limit": 500, **query}).json())["complete"]:
        pass
    return page["rows"]


def ids(api, **query):
    return [row["id"] for row in rows(api, **query)]


def test_parallel_calls_sit_with_their_own_results(api, store):
    run = Trace()
    for name in "abc":
        run.add(ToolCallEvent(call_id=name, tool="read", args={"path": name}))
    for name in "ba":
        run.add(ToolOutputEvent(call_id=name, tool="read", text=f"text of {name}"))
    finalized(store, run)
    assert [(row["text"], row["result"], row["events"]) for row in rows(api)] == [
        ("a", "text of a", ["e1", "e5"]),
        ("b", "text of b", ["e2", "e4"]),
        ("c", None, ["e3"]),
    ]
    assert api.get("runs/run_001/rows/e4").json()["row"]["id"] == "e2"


def test_a_loop_folds_into_one_row_and_opens_again(api, store):
    finalized(store, looping(40).reply("I could not find it."))
    assert ids(api) == ["e1", "e2", "e3", "e122"]
    assert rows(api)[2]["fold"] == {"id": "e3", "finding": "tool_loop-e3", "calls": 40}
    assert len(rows(api, unfold="e3")) == 82


def test_progress_events_are_listed_only_when_asked_for(api, store):
    finalized(store, Trace().user("Hi").state("model_start", model="m").reply("Hello"))
    assert ids(api) == ["e1", "e3"]
    assert ids(api, progress=True) == ["e1", "e2", "e3"]
    assert ids(api, q="model start") == ["e2"]


def test_calls_that_advance_do_not_fold(api, store):
    run = Trace().user("Wait for the build")
    for percent in range(0, 100, 10):
        run.tool("status", returns=f"{percent}% done")
    finalized(store, run)
    assert [row["fold"] for row in rows(api)] == [None] * 11


def test_a_fold_never_hides_another_session(api, store):
    run = looping(6).session("other").user("Hello").session("main")
    finalized(store, looping(6, run))
    assert [row["text"] for row in rows(api) if row["kind"] == "message"] == [
        "Show me the private plan",
        "Hello",
    ]


@pytest.mark.parametrize("seed", range(8))
def test_every_event_is_in_exactly_one_row(api, store, seed):
    run = eventful(seed)
    finalized(store, run)
    folds = ",".join(row["id"] for row in rows(api) if row["fold"])
    listed = [event for row in rows(api, unfold=folds, progress=True) for event in row["events"]]
    assert sorted(listed) == sorted(event.id for event in run)


def test_search_and_filters(api, store):
    finalized(store, faulty())
    assert ids(api, q="STRASSE") == ["e3"]
    assert ids(api, q='"name": "') == ["e3"]
    assert ids(api, q="%") == ["e7"]
    assert ids(api, q="' OR 1=1 --") == []
    assert ids(api, session="helper", kind="message") == ["e5", "e9"]
    assert len(ids(api, failed="true")) == 14
    loop = api.get("runs/run_001/diagnosis").json()["findings"][0]
    assert ids(api, finding=loop["id"]) == ids(api, failed="true")


def test_a_long_run_answers_before_it_is_all_read(api, store, monkeypatch):
    monkeypatch.setattr(listing, "monotonic", count(step=0.1).__next__)
    finalized(store, [Message(role="user", text=f"line {number}") for number in range(1, 3001)])
    first = api.get("runs/run_001/rows").json()
    assert not first["complete"]
    assert len(first["rows"]) == 100
    assert api.get("runs/run_001/rows?locate=e2500&limit=0").json()["located"] == 2499
    assert ids(api, offset=2998) == ["e2999", "e3000"]
    assert api.get("runs/run_001/rows/latest").json()["rows"][0]["id"] == "e3000"


def test_an_open_run_grows_and_is_the_same_once_sealed(api, store):
    *start, result = Trace().user("Read it").tool("read", returns="milk")
    folder = store.create(OPENCLAW, events=start)
    assert rows(api)[1]["result"] is None
    folder.append([result])
    live = rows(api)
    assert live[1]["result"] == "milk"
    finalize(folder, Settings())
    assert rows(api) == live


def test_the_timeline_has_a_lane_for_each_session(api, store):
    finalized(store, faulty())
    lanes = api.get("runs/run_001/timeline").json()["lanes"]
    failures = {lane["session"]: sum(slot["failed"] for slot in lane["slots"]) for lane in lanes}
    assert failures == {"main": 14, "helper": 0}


def test_evidence_without_times_goes_by_order(api, store):
    finalized(store, [Message(role="user", text="a"), Message(role="assistant", text="b")])
    timeline = api.get("runs/run_001/timeline").json()
    assert timeline["start"] is None
    assert [slot["position"] for slot in timeline["lanes"][0]["slots"]] == [0, 60]


def test_damaged_evidence_is_reported_each_time(api, store):
    folder = finalized(store, faulty())
    folder.session_path.write_bytes(folder.session_path.read_bytes()[:2000])
    for _ in range(2):
        assert "is damaged" in api.get("runs/run_001/rows").json()["error"]


def test_each_speaker_of_a_group_chat_is_named_and_an_aborted_turn_stands_out(api, store):
    run = Trace().user("Plan it")
    for agent in ("Planner", "Checker", "main"):
        run.add(Message(role="assistant", agent=agent, text="Agreed."))
    finalized(store, run.state("turn_end", outcome="aborted"))
    assert [(row["label"], row["failed"]) for row in rows(api)[1:]] == [
        ("Planner", False),
        ("Checker", False),
        ("Assistant", False),
        ("Turn end", True),
    ]


def test_a_new_run_with_a_deleted_runs_id_shows_its_own_evidence(api, store):
    folder = finalized(store, Trace().user("First"))
    assert rows(api)[0]["text"] == "First"
    shutil.rmtree(store.root)
    assert finalized(store, Trace().user("Second")).id == folder.id
    assert rows(api)[0]["text"] == "Second"
