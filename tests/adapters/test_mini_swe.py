import pytest

from tests.importing.logs import events_in, format_of, of_type, story, tokens, write_json

USAGE = {"response": {"model": "gpt-5", "usage": {"prompt_tokens": 100, "completion_tokens": 10}}}


def types(thought, command):
    return {"role": "assistant", "content": f"THOUGHT: {thought}\n\n```bash\n{command}\n```", "extra": USAGE}


def told(text, **fields):
    return {"role": "user", "content": text, **fields}


def read(tmp_path, *messages, status="Submitted", submission=""):
    info = {"exit_status": status, "submission": submission}
    document = {
        "info": info,
        "messages": [told("Fix it"), *messages],
        "trajectory_format": "mini-swe-agent-1",
    }
    path = write_json(tmp_path / "a.traj.json", document)
    assert format_of(path) == "mini-swe-agent"
    return events_in(path)


def test_commands_are_calls_and_the_runtimes_replies_are_no_requests(tmp_path):
    events = read(
        tmp_path,
        types("Test.", "pytest"),
        told("<returncode>1</returncode>\n<output>\n1 failed\n</output>"),
        {"role": "assistant", "content": "```bash\nls```"},
        told("Please always provide EXACTLY ONE action"),
        types("It is fixed.", "echo SUBMIT && git diff"),
        told("diff --git"),
        submission="diff --git",
    )
    assert story(events) == [
        ("user", "Fix it"),
        ("assistant", "Test."),
        ("call", "bash", {"command": "pytest"}),
        ("result", "bash", "1 failed"),
        ("assistant", "```bash\nls```"),
        ("system", "Please always provide EXACTLY ONE action"),
        ("call", "bash", {"command": "echo SUBMIT && git diff"}),
        ("result", "bash", "diff --git"),
        ("assistant", "It is fixed."),
    ]
    assert of_type(events, "tool_output")[0].exit_code == 1
    assert [m.text for m in of_type(events, "message") if m.final and m.role == "assistant"] == [
        "It is fixed."
    ]
    assert events[-1].details == {"outcome": "ok", "submission": "diff --git"}
    assert tokens(events)[:2] == [200, 20]


@pytest.mark.parametrize(
    ("status", "outcome", "reason"),
    [("LimitsExceeded", "aborted", "step or cost limit"), ("RetryError", "error", "RetryError")],
)
def test_the_exit_status_ends_the_turn(tmp_path, status, outcome, reason):
    timed_out = told("The last command <command>sleep 99</command> timed out and has been killed.")
    events = read(tmp_path, types("Wait.", "sleep 99"), timed_out, told(""), status=status)
    assert of_type(events, "tool_output")[0].status == "error"
    assert events[-1].details == {"outcome": outcome, "reason": reason, "submission": ""}


def test_version_two_names_its_actions_and_their_results(tmp_path):
    action = {"actions": [{"command": "make", "tool_call_id": "c1"}]}
    events = read(
        tmp_path,
        {"role": "assistant", "content": None, "extra": action},
        {"role": "tool", "content": "{}", "extra": {"raw_output": "No rule", "returncode": 2}},
        told("No tool calls found", extra={"interrupt_type": "FormatError", **USAGE}),
        {"role": "exit", "content": "TimeExceeded"},
        status="TimeExceeded",
    )
    (output,) = of_type(events, "tool_output")
    assert (output.call_id, output.text, output.exit_code) == ("c1", "No rule", 2)
    assert [m.role for m in of_type(events, "message")] == ["user", "system"]
    assert (tokens(events)[0], events[-1].details["reason"]) == (100, "time limit")
