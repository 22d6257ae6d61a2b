"""Sessions that count their ids alike, at the same times, are copies only if they were asked the same."""

import pytest

from critiqor.runs.evidence import read_events
from tests.adapters.test_codex import Rollout
from tests.adapters.test_gemini import TOKENS, command, message
from tests.adapters.test_opencode import assistant
from tests.importing.logs import ClaudeLines, diagnosed, of_type, write_json, write_lines


def claude_code(folder, session, request):
    lines = ClaudeLines(session).user(request).tool("Bash", {"command": "make"}, "Made").says("Done").lines
    for number, line in enumerate(lines):
        line |= {"uuid": f"u{number}", "requestId": f"req_{number:024}"}
    return write_lines(folder / f"{session}.jsonl", lines)


def gemini(folder, session, request):
    reply = message("g1", "gemini", "Done", 1, tokens=TOKENS, toolCalls=command("success", "Made"))
    lines = [{"sessionId": session, "projectHash": "p"}, message("u1", "user", request), reply]
    return write_lines(folder / f"{session}.jsonl", lines)


def opencode(folder, session, request):
    asked = {
        "info": {"role": "user", "time": {"created": 1.7e12}},
        "parts": [{"type": "text", "text": request}],
    }
    reply = {"info": assistant(tokens={"input": 9, "output": 1}), "parts": [{"type": "text", "text": "Done"}]}
    return write_json(folder / f"{session}.json", {"info": {"id": session}, "messages": [asked, reply]})


def codex(folder, session, request):
    return (
        Rollout(session).message("user", request).runs({"command": ["make"]}, "Made").counted().save(folder)
    )


@pytest.mark.parametrize("write", [claude_code, gemini, opencode, codex])
@pytest.mark.parametrize("together", [False, True])
def test_unrelated_sessions_keep_all_their_events(tmp_path, store, write, together):
    logs = [write(tmp_path, name, f"Build the {name}") for name in ("one", "other")]
    for batch in [logs] if together else zip(logs):
        diagnosed(store, *batch)
    one, other = (list(read_events(run)) for run in store.all())
    assert [event.type for event in one] == [event.type for event in other]
    assert of_type(other, "token_usage")


@pytest.mark.parametrize("write", [claude_code, gemini, opencode])
def test_a_copy_under_another_session_id_is_still_kept_once(tmp_path, store, write):
    diagnosed(store, *(write(tmp_path, name, "Build it") for name in ("one", "other")))
    assert len(store.all()) == 1
