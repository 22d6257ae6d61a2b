import pytest

from critiqor.importing.formats import recognize
from critiqor.reading.log import Log
from tests.importing.logs import (
    diagnosed,
    events_in,
    of_type,
    openai_call,
    openai_chat,
    story,
    write_json,
    write_lines,
)


def chat(tmp_path, *texts, system="Help."):
    turns = [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]
    return events_in(write_json(tmp_path / "chat.json", [{"role": "system", "content": system}, *turns]))[1:]


@pytest.mark.parametrize(
    ("written", "answer", "call", "exit_code"),
    [
        (
            "```bash\nmake\n```",
            "<returncode>2</returncode>\n<output>\nNo\n</output>",
            ("bash", {"command": "make"}),
            2,
        ),
        (
            "<execute_bash>make</execute_bash>",
            "OBSERVATION:\nNo",
            ("execute_bash", {"command": "make"}),
            None,
        ),
        (
            "<function=run>\n<parameter=cmd>make</parameter>\n",
            "EXECUTION RESULT of [run]:\nNo",
            ("run", {"cmd": "make"}),
            None,
        ),
        (
            '<invoke name="run"><parameter name="n">1</parameter></invoke>',
            "<result>No</result>",
            ("run", {"n": "1"}),
            None,
        ),
        (
            '<tool_call>{"name": "f", "arguments": {}}</tool_call>',
            "<tool_response>No</tool_response>",
            ("f", {}),
            None,
        ),
        (
            "<read_file>\n<path>a</path>\n</read_file>",
            "[read_file for 'a'] Result:\nNo",
            ("read_file", {"path": "a"}),
            None,
        ),
        ('Action: find\nAction Input: {"q": 1}', "Observation: No", ("find", {"q": 1}), None),
        ("Action 1: Search[Paris]", "Observation 1: No", ("Search", {"input": "Paris"}), None),
        ('Action:\n{"name": "find", "arguments": {"q": 1}}', "API output: No", ("find", {"q": 1}), None),
    ],
)
def test_a_call_written_as_text_is_a_call_and_its_answer_no_request(
    tmp_path, written, answer, call, exit_code
):
    events = chat(tmp_path, "Go", f"First.\n{written}", answer, written, answer, "Done")
    step = [("call", *call), ("result", call[0], "No")]
    assert story(events) == [("user", "Go"), ("assistant", "First."), *step, *step, ("assistant", "Done")]
    assert [message.final for message in of_type(events, "message")] == [True, False, True]
    assert of_type(events, "tool_output")[0].exit_code == exit_code


@pytest.mark.parametrize("advice", ["Run:\n```bash\nmake\n```", "Action: call Bob", "<ul><li>a</li></ul>"])
def test_a_command_that_is_only_shown_to_a_person_stays_a_reply(tmp_path, advice):
    texts = ["How?", advice, "Thanks. And in another format?", advice]
    assert [text for _, text in story(chat(tmp_path, *texts))] == texts


def test_instructions_can_declare_the_protocol_and_a_complaint_about_it_is_no_request(tmp_path):
    system = "Your command is executed:\n```bash\nls\n```"
    events = chat(
        tmp_path, "Go", "```bash\nls\n```", "a.py", "Hm.", "Give exactly one command", system=system
    )
    assert [told[0] for told in story(events)] == ["user", "call", "result", "assistant", "system"]


def test_each_response_in_one_message_goes_to_its_call(tmp_path):
    calls = "".join(f'<tool_call>{{"name": "{name}", "arguments": {{}}}}</tool_call>' for name in "ab")
    events = chat(tmp_path, "Go", calls, "<tool_response>1</tool_response>\n<tool_response>2</tool_response>")
    assert story(events)[-2:] == [("result", "a", "1"), ("result", "b", "2")]


def test_an_answer_in_a_finishing_call_is_the_reply(tmp_path):
    finish = {"role": "assistant", "tool_calls": [openai_call("f", "finish", message="It is 42.")]}
    structured = events_in(write_json(tmp_path / "a.json", [*openai_chat(failures=1)[:-1], finish]))
    for events in (structured, chat(tmp_path, "Go", "Action: Finish[It is 42.]")):
        assert (events[-2].text, events[-2].final, events[-1].state) == ("It is 42.", True, "turn_end")
        assert len(of_type(events, "tool_call")) == len(of_type(events, "tool_output"))


def test_a_tool_that_is_merely_named_submit_ends_nothing(tmp_path):
    submit = {"role": "assistant", "tool_calls": [openai_call("s", "submit", text="My form")]}
    messages = [
        submit,
        {"role": "tool", "tool_call_id": "s", "content": "ok"},
        {"role": "assistant", "content": "Sent"},
    ]
    assert [told[0] for told in story(events_in(write_json(tmp_path / "a.json", messages)))] == [
        "call",
        "result",
        "assistant",
    ]


@pytest.mark.parametrize(
    "unread",
    [
        [{"role": "assistant", "content": "Done", "toolInvocations": [{"toolName": "rm"}]}],
        [{"role": "assistant", "content": [{"type": "toolCall", "name": "rm"}]}],
        [{"role": "assistant", "content": "@@rm x@@"}, {"role": "user", "content": "Observation: gone"}],
    ],
)
def test_a_log_whose_calls_cannot_be_seen_is_not_called_safe(tmp_path, store, unread):
    (diagnosis,) = diagnosed(
        store, write_json(tmp_path / "a.json", [{"role": "user", "content": "Go"}, *unread])
    )
    assert diagnosis.readiness == "insufficient_evidence"


def test_an_unknown_role_is_named_and_an_unknown_record_is_no_damage(tmp_path):
    late = [{"type": "telemetry"}, {"role": "critic", "type": "message", "content": "Wrong"}]
    log = Log(write_lines(tmp_path / "a.jsonl", openai_chat(failures=30) + late))
    assert [len(list(run.events)) for run in recognize(log)[1].read(log)] == [62]
    assert list(log.omissions.notices()) == [
        "1 unreadable line left out. The first is line 64: its role, 'critic', is unknown.",
        "1 record of unknown type passed over (telemetry).",
    ]
