import sqlite3
from contextlib import closing

from critiqor.runs.evidence import read_events
from critiqor.runs.store import RunStore
from tests.agents.record import restored
from tests.importing.logs import diagnosed, events_in, of_type, tokens, write_json

FORK = """
INSERT INTO session (id, time_created, time_updated) VALUES ('fork', 4e12, 4e12);
INSERT INTO message (id, session_id, time_created, data)
    SELECT id || 'f', 'fork', time_created, data FROM message;
INSERT INTO part (id, message_id, session_id, data)
    SELECT id || 'f', message_id || 'f', 'fork', data FROM part;
INSERT INTO message (id, session_id, time_created, data)
    VALUES ('z', 'fork', 4e12, '{"role": "user", "time": {"created": 4e12}}');
INSERT INTO part (id, message_id, session_id, data)
    VALUES ('z', 'z', 'fork', '{"type": "text", "text": "Anew"}');
"""


def exported(folder, *messages):
    listed = [{"info": info, "parts": list(parts)} for info, *parts in messages]
    return events_in(write_json(folder / "export.json", {"info": {"id": "s"}, "messages": listed}))


def assistant(**info):
    return {"role": "assistant", "time": {"created": 1.8e12, "completed": 1.8e12}, "finish": "stop", **info}


def test_a_fork_neither_pays_for_its_parents_calls_nor_inherits_its_loop(tmp_path):
    path, served = restored("opencode", "looping", tmp_path)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(FORK)
    diagnosed(store := RunStore(tmp_path / "runs"), path)
    parent, fork = store.all()
    assert tokens([*read_events(parent), *read_events(fork)]) == served
    assert [finding.detector for finding in parent.diagnosis().findings] == ["tool_loop"]
    assert [event.text for event in read_events(fork)] == ["Anew"]


def test_reasoning_is_output_once_whichever_way_a_version_counts_it(tmp_path):
    beside, within = ({"input": 100, "output": output, "reasoning": 5, "total": 120} for output in (15, 20))
    events = exported(tmp_path, [assistant(tokens=beside)], [assistant(tokens=within, cost=0.25)])
    assert [(usage.output, usage.cost) for usage in of_type(events, "token_usage")] == [
        (20, None),
        (20, 0.25),
    ]


def test_a_summary_is_a_compaction_and_what_the_program_says_for_the_user_is_no_request(tmp_path):
    events = exported(
        tmp_path,
        [{"role": "user"}, {"type": "compaction"}],
        [assistant(summary=True), {"type": "text", "text": "So far"}],
        [{"role": "user"}, {"type": "text", "text": "Continue", "synthetic": True}],
        [assistant(error={"name": "MessageAbortedError"})],
    )
    assert [events[0].summary, events[1].details] == [
        "So far",
        {"outcome": "aborted", "reason": "interrupted"},
    ]
    assert len(events) == 2
