import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from critiqor.detector import Step, ToolCallEvent, ToolOutputEvent

RUN = {"command": "./job.sh"}
READ = {"path": "app.log"}
LOOKUP = {"name": "ada"}
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\n    raise KeyError(k)\nKeyError: 7'


def step(args=None, text="", tool="any", **output):
    text = text if isinstance(text, str) else json.dumps(text)
    return Step(ToolCallEvent(tool=tool, args=args), ToolOutputEvent(text=text, **output))


@pytest.mark.parametrize(
    ("args", "text", "output", "reason"),
    [
        (RUN, "boom", {"exit_code": 1, "status": "ok"}, "exit 1: boom"),
        (RUN, "starting\nboom\n\n(Command exited with code 2)", {"status": "ok"}, "exit 2: starting"),
        (RUN, "Exit code 127\nsh: jq: not found", {"status": "error"}, "exit 127: sh: jq: not found"),
        (RUN, {"exit_code": 3, "stderr": "disk full"}, {}, "exit 3: disk full"),
        (RUN, TRACEBACK, {"exit_code": 0}, "KeyError: 7"),
        (RUN, "", {"status": "blocked"}, "blocked"),
        ({"command": "grep x gone.txt"}, "", {"exit_code": 2}, "exit 2"),
        ({"command": "grep -q x a && make"}, "", {"exit_code": 1}, "exit 1"),
        (READ, "ENOENT: no such file", {}, "ENOENT: no such file"),
        (READ, {"status": "error", "error": "ENOENT"}, {"status": "ok"}, "ENOENT"),
        (LOOKUP, "Error: user not found", {}, "Error: user not found"),
        (LOOKUP, "<tool_use_error>Bad input</tool_use_error>", {}, "Bad input"),
        (LOOKUP, "ERREUR: droit refusé", {}, "ERREUR: droit refusé"),
        (RUN, "boom\n[The command completed with exit code 2.]\n[In /app]", {}, "exit 2: boom"),
        (LOOKUP, "HTTP 503 Service Unavailable", {}, "HTTP 503 Service Unavailable"),
        (LOOKUP, {"results": [], "disabled": True, "error": "no key"}, {"status": "ok"}, "no key"),
        (LOOKUP, {"ok": False, "message": "channel archived"}, {}, "channel archived"),
        (LOOKUP, {"error": {"code": 401, "message": "bad token"}}, {}, "bad token"),
    ],
)
def test_a_failure_is_seen_whatever_the_flag_says(args, text, output, reason):
    assert step(args, text, **output).failure == reason


@pytest.mark.parametrize(
    ("args", "text", "output"),
    [
        (RUN, "built", {"exit_code": 0, "status": "error"}),
        (RUN, "built\n(Command exited with code 0)", {"status": "error"}),
        (RUN, "ERROR: resolver complained\nSuccessfully installed x", {"exit_code": 0}),
        (RUN, "Error: so far", {"status": "running"}),
        ({"command": "cd src && grep -rn 'a|b' ."}, "", {"exit_code": 1}),
        ({"command": "grep x a"}, "Exit code 1", {"status": "error"}),
        ({"command": "diff a b"}, "< one\n> two", {"exit_code": 1}),
        ({"command": "which jq"}, "", {"exit_code": 1}),
        ({"command": "tail -n 1 app.log"}, "Error: disk full", {"exit_code": 0}),
        ({"command": "cat crash.txt"}, TRACEBACK, {"exit_code": 0}),
        (READ, "ERROR: disk full\nERROR: disk full", {}),
        (READ, TRACEBACK, {"status": "ok"}),
        (READ, {"error": "Something went wrong", "retry": "Try again"}, {"status": "ok"}),
        (LOOKUP, "Error handling in Rust is explicit.", {}),
        (LOOKUP, "No errors found", {}),
        (LOOKUP, {"error": None, "errors": [], "rows": 3}, {}),
        (LOOKUP, {"id": 7, "status": "failed", "error": "card declined"}, {}),
        (LOOKUP, {"ok": True}, {"status": "error"}),
    ],
)
def test_what_only_looks_like_a_failure_is_none(args, text, output):
    assert not step(args, text, **output).failed


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("down at 2026-01-02T03:04:05Z", "down at 2026-01-02T03:04:59.120+01:00"),
        ("[09:59:58] idle", "[10:00:01] idle"),
        ("1 failed in 0.52s", "1 failed in 12.3s"),
        ("running for 59s", "running for 1m 2s"),
        ("still running (pid 99)", "still running (pid 1204)"),
        ("refused, attempt 9/20", "refused, attempt 10/20"),
        ('{"ok":true,"messageId":"41"}', '{"ok":true,"messageId":"42"}'),
        ('{"durationMs": 3, "ts": 1800000000123}', '{"durationMs": 41, "ts": 1800000004999}'),
        ("trace 0b8f4c2e-7a10-4b6f-9a55-5d0c1a527c1e", "trace 5d0c1a52-7c1e-4b6f-9a55-0b8f4c2e7a10"),
        ('<<<PAGE id="9f3a77c01b">>> hi', '<<<PAGE id="07be41aa92">>> hi'),
        ('{"generationtime_ms": 0.9}', '{"generationtime_ms": 0.37}'),
        ("same", "same\n\nWARNING: You have called this tool 10 times with identical arguments."),
        ("took 9ms\n" + "line\n" * 5000 + "at 10:00:00", "took 1200ms\n" + "line\n" * 5000 + "at 10:00:07"),
    ],
)
def test_results_that_differ_by_noise_have_one_key(one, other):
    assert step(RUN, one).result_key == step(RUN, other).result_key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("10% after 3s", "60% after 9s"),
        ("3 failed in 0.5s", "2 failed in 0.5s"),
        ("50s remaining", "40s remaining"),
        ('{"id": 1001}', '{"id": 1002}'),
        ("due 2026-01-02", "due 2026-01-03"),
        ("9f3a77c01b", "07be41aa92"),
        (" ".join(f"9f3a77c0{n}b" for n in range(5)), " ".join(f"9f3a77c1{n}b" for n in range(5))),
        ("line\n" * 3000 + "7\n" + "line\n" * 3000, "line\n" * 3000 + "8\n" + "line\n" * 3000),
    ],
)
def test_results_that_differ_by_progress_have_two_keys(one, other):
    assert step(RUN, one).result_key != step(RUN, other).result_key


def test_a_call_is_the_same_whatever_labels_the_attempt():
    assert step({"q": 1, "request_id": "a"}).call_key == step({"requestId": "b", "q": 1}).call_key
    curl = "curl -H 'X-Request-Id: r{}' host/a?nonce={}"
    assert step({"command": curl.format(1, 5)}).call_key == step({"command": curl.format(2, 6)}).call_key
    assert step({**RUN, "description": "Run"}).call_key == step({**RUN, "description": "Again"}).call_key


def test_an_id_that_names_another_item_makes_another_call():
    assert step({"order_id": "9f3a77c01b"}).call_key != step({"order_id": "07be41aa92"}).call_key
    assert step(LOOKUP, tool="get").call_key != step(LOOKUP, tool="delete").call_key


def test_an_error_that_quotes_its_arguments_is_still_one_error():
    one, other = (step({"url": url}, f"Error: 403 for {url}") for url in ("http://a/1", "http://a/b"))
    assert one.error_key == other.error_key
    assert one.error_key != step({"url": "http://a/1"}, "Error: 500 for http://a/1").error_key


def test_keys_are_the_same_in_every_process():
    code = "from tests.facts.test_step import step; s = step({'a': 1}, 'b'); print(s.call_key, s.result_key)"
    printed = subprocess.check_output([sys.executable, "-c", code], env={**os.environ, "PYTHONHASHSEED": "7"})
    here = step({"a": 1}, "b")
    assert printed.decode().split() == [str(here.call_key), str(here.result_key)]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(st.characters()),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(st.sampled_from(["command", "path", "error", "errors", "status"]), inner)
    ),
    max_leaves=8,
)


@given(JSON, JSON, st.none() | st.integers(-1, 2))
def test_any_arguments_and_result_can_be_judged(args, result, exit_code):
    one, twin = (step(args, json.dumps(result), exit_code=exit_code) for _ in range(2))
    assert (one.failure, one.call_key, one.error_key, one.label) == (
        twin.failure,
        twin.call_key,
        twin.error_key,
        twin.label,
    )


def test_a_banner_is_no_reason():
    text = "===== FAILURES =====\n____ test_a ____\n    assert total == 3\n===== 2 failed, 41 passed ====="
    assert step(RUN, text, exit_code=1).failure == "exit 1: 2 failed, 41 passed"


@pytest.mark.parametrize(
    ("text", "failure"),
    [
        ("Chunk ID: 7\nProcess exited with code 2\nOutput:\nno such table", "exit 2: no such table"),
        ("Output: disk is full\nError: (none)\nExit Code: 1\nSignal: (none)", "exit 1: Output: disk is full"),
        ('{\n"error": {\n"message": "Bad range"\n}\n}\n(Command exited with code 1)', "exit 1: Bad range"),
        ("Process exited with code 0\nOutput:\nProcess exited with code 2", None),
    ],
)
def test_an_exit_code_is_read_from_a_header_or_a_footer(text, failure):
    assert step(RUN, text).failure == failure


def test_a_process_group_is_no_progress():
    assert len({step(RUN, f"Output: idle\nProcess Group PGID: {pgid}").result_key for pgid in (41, 977)}) == 1


def wrapped(printed, code):
    return json.dumps({"output": printed, "metadata": {"exit_code": code, "duration_seconds": 0.7}})


@pytest.mark.parametrize("recorded", [None, 2])
def test_a_commands_output_is_read_from_inside_its_wrapper(recorded):
    result = step(RUN, wrapped("reading\nno such table\n", 2), exit_code=recorded)
    assert (result.text, result.failure) == ("reading\nno such table\n", "exit 2: no such table")


def test_json_that_a_command_printed_is_no_wrapper():
    assert not step(RUN, wrapped("another job's log", 2), exit_code=0).failed


def test_a_refusal_over_http_is_a_failure_whatever_the_client_exits_with():
    reply = "HTTP/1.1 500 Internal Server Error\r\nContent-Length: 2\r\n\r\n{}"
    assert (
        step({"command": "curl -si host"}, reply, exit_code=0).failure == "HTTP/1.1 500 Internal Server Error"
    )


def test_an_exception_is_a_better_reason_than_the_line_that_threw_it():
    text = 'a.js:7\n  throw new RangeError("too big");\n  ^\n\nRangeError: too big\n    at a.js:7'
    assert step(RUN, text, exit_code=1).failure == "exit 1: RangeError: too big"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("==8991== 1 error", "==9029== 1 error"),
        ("thread 'a' (8583) panicked", "thread 'a' (8683) panicked"),
        ("cannot open /tmp/tmp.1jt09dpkew/a", "cannot open /tmp/tmp.QaStDBxdys/a"),
        ("no /tmp/pytest-of-ada/pytest-8/a", "no /tmp/pytest-of-ada/pytest-9/a"),
        ("test a ... ok\ntest b ... FAILED", "test b ... FAILED\ntest a ... ok"),
    ],
)
def test_failures_that_differ_in_process_ids_temporary_paths_or_order_are_one(one, other):
    assert step(RUN, one, exit_code=1).result_key == step(RUN, other, exit_code=1).result_key


def fenced(seed):
    return "".join(f'<<<CONTENT id="{seed}{n}a590ddec1a590d">>> hit {n}\n' for n in range(5))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (fenced(1), fenced(2)),
        ('button "Pay" [ref=e381]', 'button "Pay" [ref=e441]'),
        ("writing /tmp/pip-info-xeawbuhi/a", "writing /tmp/pip-info-dusmmpne/a"),
        (wrapped("idle", 0) + "\n[note 1]", json.dumps({"output": "idle", "exit_code": 0})),
    ],
)
def test_fences_element_numbers_and_wrappers_are_no_progress(one, other):
    assert step(RUN, one).result_key == step(RUN, other).result_key


def test_a_click_is_known_by_its_element_when_it_names_one():
    named, numbered = (
        ({"element": "Pay", "ref": "e1"}, {"element": "Pay", "ref": "e2"}),
        ({"ref": "e1"}, {"ref": "e2"}),
    )
    assert [len({step(args).call_key for args in clicks}) for clicks in (named, numbered)] == [1, 2]
