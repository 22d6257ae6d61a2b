import asyncio
import inspect
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from critiqor import Critiqor, CritiqorError, monitor, wrap_tool
from critiqor.diagnosis import Source
from critiqor.events import Message
from critiqor.runs.evidence import read_events
from critiqor.runs.finalize import finalize
from critiqor.runs.folder import RunFolder
from critiqor.sdk import stored_run, transcript
from critiqor.settings import Settings
from tests.support.program import critiqor, eventually


def search(query: str, limit: int = 3) -> list:
    """Finds things."""
    if query == "missing":
        raise LookupError("no such page")
    return [query] * limit


def called(recorder):
    return [call.args["query"] for call in recorder.evidence().tool_calls]


def test_a_wrapped_tool_keeps_its_signature_result_and_exception():
    with monitor("Find it.") as recorder:
        tool = recorder.wrap_tool("search", search)
        assert tool("cats", limit=1) == ["cats"]
        with pytest.raises(LookupError, match="no such page"):
            tool("missing")
        evidence = recorder.finish(response="Cats.")
    assert (inspect.signature(tool), tool.__doc__) == (inspect.signature(search), search.__doc__)
    assert evidence.tool_calls[0].args == {"query": "cats", "limit": 1}
    assert [(o.output, o.error) for o in evidence.tool_outputs] == [
        (["cats"], None),
        (None, "LookupError: no such page"),
    ]
    result = Critiqor().evaluate(**json.loads(json.dumps(evidence.to_dict())))
    assert (result.evidence_level, result.answer) == ("fully_instrumented", "Cats.")
    assert result.diagnosis.metrics.tool_calls == 2


async def test_every_kind_of_function_stays_its_kind():
    async def coroutine():
        return 1

    def generator():
        yield (yield 1)
        return 3

    async def stream():
        yield 1
        yield 2

    with monitor() as recorder:
        a, b, c, d = (recorder.wrap_tool("t", f) for f in (coroutine, generator, stream, lambda: coroutine()))
        assert [
            inspect.iscoroutinefunction(a),
            inspect.isgeneratorfunction(b),
            inspect.isasyncgenfunction(c),
        ] == [True] * 3
        assert await a() == await d() == 1
        running = b()
        assert (next(running), running.send(2)) == (1, 2)
        with pytest.raises(StopIteration, match="3"):
            next(running)
        assert [item async for item in c()] == [1, 2]
        abandoned = b()
        next(abandoned)
        abandoned.close()
    assert [o.output for o in recorder.evidence().tool_outputs] == [1, 1, [1, 2], [1, 2], [1]]


def test_values_are_copied_and_never_disturbed():
    class Hostile:
        def __str__(self):
            raise RuntimeError

    cycle, rows = [], [1]
    cycle += [cycle, cycle]
    with monitor() as recorder:
        echo = recorder.wrap_tool("echo", lambda value: value)
        assert list(echo(iter([1, 2]))) == [1, 2]
        for value in (Hostile(), cycle, float("nan"), "\ud800", 10**5000, rows):
            assert echo(value) is value
        rows.append(2)
    evidence = recorder.finish("Done.")
    assert evidence.tool_calls[-1].args == {"value": [1]}
    assert Critiqor().evaluate(**evidence.to_dict()).diagnosis.metrics.tool_calls == 7


def test_threads_share_a_recorder_without_losing_or_crossing_calls():
    with monitor() as recorder, ThreadPoolExecutor(8) as pool:
        list(pool.map(recorder.wrap_tool("search", search), map(str, range(500))))
    evidence = recorder.finish()
    asked = {call.call_id: [call.args["query"]] * 3 for call in evidence.tool_calls}
    assert len(asked) == 500
    assert {output.call_id: output.output for output in evidence.tool_outputs} == asked


async def test_tasks_and_nested_blocks_keep_their_own_evidence():
    tool = wrap_tool("search", search)

    async def work(name):
        async with monitor() as recorder:
            for _ in range(2):
                tool(name)
                await asyncio.sleep(0)
        return called(recorder)

    with monitor() as outer:
        tool("before")
        assert await asyncio.gather(work("a"), work("b")) == [["a", "a"], ["b", "b"]]
        tool("after")
    assert called(outer) == ["before", "after"]
    assert tool("unwatched", 1) == ["unwatched"]


def test_a_tool_that_outlives_its_run_reports_to_the_next():
    with monitor() as first:
        tool = first.wrap_tool("search", search)
    with monitor() as second:
        tool("later")
    assert (called(first), called(second)) == ([], ["later"])


def test_a_fault_of_ours_spares_the_agent_and_is_not_health(monkeypatch):
    with monitor("Find cats.") as recorder:
        tool = recorder.wrap_tool("search", search)
        tool("dogs")
        with monkeypatch.context() as broken:
            broken.setattr("critiqor.sdk.recording.plain", lambda value: 1 / 0)
            assert tool("cats", 1) == ["cats"]
    result = Critiqor().evaluate(**recorder.finish("Cats and dogs.").to_dict())
    assert result.confidence <= 40
    assert "missed events" in result.critique.summary


def test_a_disk_that_stays_full_leaves_a_run_that_says_so(store, monkeypatch):
    def refuse(*args, **kwargs):
        raise OSError(28, "No space left on device")

    run = stored_run.StoredRun(store.root)
    run.add(Message(role="assistant", text="Written"))
    eventually(lambda: list(read_events(run.folder)))
    with monkeypatch.context() as disk:
        for write in ("append", "write_info"):
            disk.setattr(RunFolder, write, refuse)
        run.add(Message(role="assistant", text="Lost"))
        with pytest.raises(OSError, match="No space"):
            run.close(Source(), None)
    assert finalize(run.folder, Settings()).readiness == "insufficient_evidence"


def test_a_runs_folder_that_cannot_be_written_spares_the_agent(tmp_path, caplog):
    (tmp_path / "taken").touch()
    with monitor(runs_dir=tmp_path / "taken") as recorder:
        recorder.wrap_tool("search", search)("cats")
    assert (recorder.run_id, called(recorder)) == (None, ["cats"])
    assert "cannot store this run" in caplog.text


def test_a_failed_write_leaves_a_gap_in_the_stored_run(store, monkeypatch, caplog):
    with monitor("Find cats.", live=True) as recorder:
        with monkeypatch.context() as full:
            full.setattr(RunFolder, "append", lambda *_: open("/", "w"))  # noqa: PTH123, SIM115
            recorder.wrap_tool("search", search)("cats")
            eventually(lambda: "cannot write" in caplog.text)
        recorder.finish("Cats.")
    assert recorder.diagnosis.readiness == "insufficient_evidence"


def test_a_live_run_is_listed_while_it_runs_and_stored_without_secrets(store, tmp_path):
    with monitor("Find cats.", live=True, agent="finder") as recorder:
        recorder.wrap_tool("search", lambda api_key: "cats")("hunter2hunter2")
        recorder.record("memory_event", action="search", hits=1)
        eventually(lambda: '"type":"memory_event"' in store.latest().events_path.read_text())
        assert json.loads(critiqor("runs", "--json", cwd=tmp_path).stdout)[0]["status"] == "live"
        recorder.finish("Cats.")
    folder = store.get(recorder.run_id)
    assert (folder.status(), folder.diagnosis().agent) == ("finalized", "finder")
    assert "hunter2" not in folder.session_path.read_text()


def test_silence_is_recorded_as_ticks(store, monkeypatch):
    monkeypatch.setattr(stored_run, "FIRST_TICK_SECONDS", 0.01)
    with monitor(live=True):
        assert eventually(lambda: "tick" in store.latest().events_path.read_text())


def test_an_exception_ends_the_run_and_counts_once(store):
    with pytest.raises(LookupError), monitor("Find it.", live=True) as recorder:
        recorder.wrap_tool("search", search)("missing")
    assert recorder.evidence().metrics.errors == ["LookupError: no such page"]
    assert list(read_events(store.latest()))[-1].details == {"outcome": "error"}


def test_memory_is_bounded_and_the_stored_run_is_whole(store, monkeypatch):
    monkeypatch.setattr(transcript, "MOST_EVENTS", 20)
    with monitor("Find them.", live=True) as recorder:
        for number in range(50):
            recorder.wrap_tool("search", search)(f"page {number}")
        evidence = recorder.finish("Found.")
    assert len(evidence.trace) == 21
    assert "too long to hold in memory" in Critiqor().evaluate(**evidence.to_dict()).critique.summary
    assert recorder.diagnosis.metrics.tool_calls == 50


def test_evaluate_monitor_and_diagnose_give_the_same_findings(tmp_path):
    prompt, reply, error = "Publish the page.", "I have published the page.", "Error: permission denied"
    args = {"page": "index"}
    plain = Critiqor().evaluate(
        prompt, reply, [{"tool": "publish", "args": args}] * 6, [{"tool": "publish", "output": error}] * 6
    )
    with monitor(prompt, runs_dir=tmp_path / "sdk") as recorder:
        for _ in range(6):
            recorder.wrap_tool("publish", lambda page: error)(**args)
        recorded = Critiqor().evaluate(**recorder.finish(response=reply).to_dict())
    chat = [{"role": "user", "content": prompt}]
    for call_id in "abcdef":
        call = {
            "id": call_id,
            "type": "function",
            "function": {"name": "publish", "arguments": json.dumps(args)},
        }
        chat += [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call_id, "content": error},
        ]
    (tmp_path / "chat.json").write_text(json.dumps([*chat, {"role": "assistant", "content": reply}]))
    diagnosed = critiqor("diagnose", "chat.json", "sdk/run_001/session.json", "--json", cwd=tmp_path)
    diagnoses = [d.model_dump() for d in (plain.diagnosis, recorded.diagnosis, recorder.diagnosis)]
    diagnoses += map(json.loads, diagnosed.stdout.splitlines())
    findings = [
        [(f["detector"], f["severity"], f["summary"], f["fix"]) for f in d["findings"]] for d in diagnoses
    ]
    assert findings == [findings[0]] * 5
    assert {"tool_loop", "false_success"} <= {finding[0] for finding in findings[0]}


def test_what_was_recorded_reaches_the_engine_without_being_read_back(monkeypatch):
    def agent(prompt):
        for _ in range(8):
            wrap_tool("search", search)("the same")
        return "Found it."

    with monkeypatch.context() as patch:
        patch.delattr("critiqor.sdk.assembly.events_of")
        direct = Critiqor(agent).run("Find it.")
    assert direct.diagnosis.findings
    assert Critiqor().evaluate(**direct.evidence.to_dict()).diagnosis == direct.diagnosis


def test_an_agent_given_in_place_of_its_name_is_refused():
    with pytest.raises(CritiqorError, match="takes a name"):
        monitor("Find it.", agent=search)
