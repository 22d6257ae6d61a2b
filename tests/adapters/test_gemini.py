import json

from critiqor.importer import Log
from critiqor_adapters.gemini.importer import Gemini
from tests.importing.logs import events_in, of_type, story, tokens, write_json, write_lines

HEADER = {"sessionId": "s1", "projectHash": "p"}
TOKENS = {"input": 100, "cached": 40, "output": 10, "thoughts": 5, "tool": 3}


def message(name, kind, content, at=0, **fields):
    return {"id": name, "type": kind, "content": content, "timestamp": f"2026-03-01T10:00:{at:02}Z", **fields}


def command(status, output=None):
    result = output and [{"functionResponse": {"response": {"output": output}}}]
    return [
        {
            "id": "c1",
            "name": "run_shell_command",
            "args": {"command": "make"},
            "status": status,
            "result": result,
        }
    ]


def test_a_message_that_is_written_again_counts_once_and_a_rewind_refunds_nothing(tmp_path):
    reply = message("g1", "gemini", "Building.", tokens=TOKENS, model="gemini-2.5-flash")
    ended = reply | {"toolCalls": command("success", "Output: Exit Code: 9 is no rule\nExit Code: 2")}
    lines = [HEADER, reply, reply | {"toolCalls": command("scheduled")}, ended, {"$rewindTo": "g1"}]
    events = events_in(write_lines(tmp_path / "s.jsonl", [*lines, {"$set": {"messages": [ended]}}]))
    assert tokens(events) == [63, 15, 40, 0]
    assert [(m.text, m.final) for m in of_type(events, "message")] == [("Building.", False)]
    assert [(o.text, o.exit_code) for o in of_type(events, "tool_output")] == [("Exit Code: 9 is no rule", 2)]
    assert story(events_in(write_json(tmp_path / "s.json", HEADER | {"messages": [ended]}))) == story(events)


def test_the_history_that_a_compression_writes_again_is_left_out_but_a_repeated_request_is_not(tmp_path):
    lines = [
        HEADER,
        message("u0", "user", [{"text": "<session_context>Today is...</session_context>"}]),
        message("u1", "user", [{"text": "Go on"}]),
        message("u2", "user", [{"text": "<state_snapshot>So far</state_snapshot>"}], at=5),
        message("g2", "gemini", [{"text": "Got it."}], at=5, tokens=None),
        message("u3", "user", [{"text": "Go on"}], at=5),
        message("u4", "user", [{"text": "Go on"}], at=30),
    ]
    events = events_in(write_lines(tmp_path / "s.jsonl", lines))
    assert [event.source_ref for event in events if event.type != "state_transition"] == [3, 4, 7]
    assert len(of_type(events, "context_event")) == 1


def test_a_sub_agent_goes_into_its_parents_run_and_replies_through_a_call(tmp_path):
    done = {
        "id": "c",
        "name": "complete_task",
        "args": {"result": {"response": "Found it."}},
        "status": "success",
    }
    child = [
        {"sessionId": "s2", "projectHash": "p", "kind": "subagent"},
        message("g", "gemini", "", toolCalls=[done]),
    ]
    write_lines(tmp_path / "chats/s1/s2.jsonl", child)
    events = events_in(
        write_lines(tmp_path / "chats/session-1.jsonl", [HEADER, message("u", "user", "Look")])
    )
    said = [(m.session, m.parent, m.text) for m in of_type(events, "message")]
    assert said == [("s1", None, "Look"), ("s2", "s1", "Found it.")]


def test_an_error_of_the_provider_ends_the_turn(tmp_path):
    error = message("e", "error", f"[API Error: {json.dumps({'error': {'code': 429}})}]")
    _, failure, end = events_in(
        write_lines(tmp_path / "s.jsonl", [HEADER, message("u", "user", "Hi"), error])
    )
    assert (failure.status_code, end.details["outcome"]) == (429, "error")


def test_a_count_that_is_no_number_is_named_and_not_taken_for_zero(tmp_path):
    reply = message("g", "gemini", "Hi.", tokens=TOKENS | {"input": "n/a"})
    log = Log(write_lines(tmp_path / "s.jsonl", [HEADER, reply]))
    assert [list(run.events) for run in Gemini().read(log)] == [[]]
    assert log.omissions.first == "line 2: its count of input, 'n/a', is no number"
