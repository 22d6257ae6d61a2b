import json
import sqlite3
import time

import pytest

from critiqor.importing.formats import read_file
from critiqor.runs.evidence import read_events
from critiqor.runs.store import RunStore
from tests.agents.record import restored
from tests.importing.logs import diagnosed, events_in, of_type, tokens
from tests.support.following import following
from tests.support.program import critiqor


class State:
    """A recorded database with the session that it held taken out."""

    def __init__(self, folder):
        self.path = restored("hermes", "healthy", folder)[0].rename(folder / "state.db")
        self.database = sqlite3.connect(self.path, isolation_level=None)
        self.database.executescript(
            "DELETE FROM sessions; DELETE FROM messages; DELETE FROM session_model_usage"
        )
        self.now, self.rows = 1_800_000_000, 0

    def add(self, table, **row):
        self.database.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)

    def session(self, name, parent=None, config=None, **row):
        self.name = name
        config = json.dumps(config)
        self.add(
            "sessions", id=name, parent_session_id=parent, model_config=config, started_at=self.now, **row
        )

    def says(self, role, content, after=10, **row):
        self.now, self.rows = self.now + after, self.rows + 1
        self.add(
            "messages",
            id=self.rows,
            session_id=self.name,
            role=role,
            content=content,
            timestamp=self.now,
            **row,
        )

    def runs(self, call_id, result, after=10):
        call = {"id": call_id, "function": {"name": "terminal", "arguments": '{"command": "make"}'}}
        self.says("assistant", "", after, tool_calls=json.dumps([call]))
        self.says("tool", result, after, tool_call_id=call_id)

    def has_spent(self, total):
        self.database.execute("UPDATE sessions SET input_tokens = ? WHERE id = ?", (total, self.name))


@pytest.fixture
def state(tmp_path):
    state = State(tmp_path)
    yield state
    state.database.close()


def requests(events):
    return [message.text for message in of_type(events, "message") if message.role == "user"]


@pytest.mark.parametrize("in_a_new_session", [False, True])
def test_what_a_compaction_inserts_again_is_left_out_but_a_repeated_request_is_not(state, in_a_new_session):
    state.session("a", end_reason="compression" if in_a_new_session else None)
    state.says("user", "Go on")
    state.runs("c1", "a long result")
    state.now += 10
    if in_a_new_session:
        state.session("b", parent="a")
    state.says("user", "Go on", after=0)
    state.says("user", "[CONTEXT COMPACTION] So far", after=0)
    state.runs("c1", "[shortened]", after=0)
    state.says("user", "Go on")
    events = events_in(state.path)
    assert (requests(events), {event.session for event in events}) == (["Go on", "Go on"], {"a"})
    assert [len(of_type(events, kind)) for kind in ("tool_call", "tool_output", "context_event")] == [1, 1, 1]


def test_a_sub_agent_is_in_its_parents_run_and_a_branch_is_a_run_without_the_copied_history(state):
    state.session("a")
    state.says("user", "First")
    state.session("child", parent="a", config={"_delegate_from": "a"})
    state.says("user", "The task")
    state.session("branch", parent="a", config={"_branched_from": "a"})
    state.says("user", "First", after=0)
    state.says("user", "Otherwise")
    first, branch = read_file(state.path)
    assert [(m.text, m.parent) for m in of_type(first, "message")] == [("First", None), ("The task", "a")]
    assert requests(branch) == ["Otherwise"]


def test_the_two_tables_of_usage_are_not_added_but_a_side_task_is(state):
    state.session("a", model="big", input_tokens=100)
    state.says("user", "Hi")
    state.add(
        "session_model_usage", session_id="a", model="big", task="", input_tokens=100, actual_cost_usd=0.5
    )
    state.add("session_model_usage", session_id="a", model="small", task="compression", input_tokens=7)
    spent = [(u.model, u.input, u.cost, u.summed) for u in of_type(events_in(state.path), "token_usage")]
    assert spent == [("big", 100, 0.5, True), ("small", 7, None, True)]


def test_its_own_loop_warning_hides_no_exit_code_and_the_step_limit_ends_the_turn(state):
    state.session("a")
    state.runs("c1", '{"output": "boom", "exit_code": 2, "error": null}\n\n[Tool loop warning: count=3]')
    state.says("user", "You've reached the maximum number of tool-calling iterations allowed.")
    state.says("assistant", "So far...")
    events = events_in(state.path)
    assert [(output.text, output.exit_code) for output in of_type(events, "tool_output")] == [("boom", 2)]
    assert (requests(events), events[-1].details) == ([], {"outcome": "aborted", "reason": "step limit"})


async def test_followed_totals_count_once_across_a_restart_and_an_import(state, tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path))
    store, state.now = RunStore(tmp_path / "runs"), time.time() - 100
    state.session("a", model="big")
    state.says("user", "Yesterday")
    state.has_spent(1000)
    async with following(store, "hermes") as follower:
        state.says("user", "Today", after=200)
        for total in (1010, 1030):
            state.has_spent(total)
            await follower.catch_up()
    async with following(store, "hermes"):
        state.says("user", "Later")
        state.has_spent(1070)
    (run,) = store.all()
    assert (requests(events := list(read_events(run))), tokens(events)[0]) == (["Today", "Later"], 70)
    diagnosed(store, state.path)
    (run,) = store.all()
    assert requests(read_events(run)) == ["Yesterday", "Today", "Later"]
    days = json.loads(critiqor("cost", "--json", cwd=tmp_path).stdout)
    assert sum(day["tokens"] for day in days) == 1070
