import json

import pytest

from critiqor.errors import CritiqorError
from critiqor.importing.formats import read_file
from critiqor.testing import findings
from tests.importing.logs import (
    events_in,
    format_of,
    of_type,
    openai_call,
    openai_chat,
    story,
    tokens,
    write_json,
    write_lines,
)

WEATHER = [
    ("user", "Weather in Oslo?"),
    ("call", "weather", {"city": "Oslo"}),
    ("result", "weather", "Rain"),
    ("assistant", "It rains."),
]
ASK = {"role": "user", "content": "Weather in Oslo?"}
ANSWER = {"role": "assistant", "content": "It rains."}
OSLO = {"city": "Oslo"}
DIALECTS = {
    "chat completions": [
        ASK,
        {"role": "assistant", "content": None, "tool_calls": [openai_call("c1", "weather", **OSLO)]},
        {"role": "tool", "tool_call_id": "c1", "content": "Rain"},
        ANSWER,
    ],
    "function_call": [
        ASK,
        {"role": "assistant", "function_call": {"name": "weather", "arguments": json.dumps(OSLO)}},
        {"role": "function", "name": "weather", "content": "Rain"},
        ANSWER,
    ],
    "responses": [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Weather in Oslo?"}]},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "private"}]},
        {
            "type": "function_call",
            "id": "fc1",
            "call_id": "c1",
            "name": "weather",
            "arguments": json.dumps(OSLO),
        },
        {"type": "function_call_output", "call_id": "c1", "output": "Rain"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "It rains."}]},
    ],
    "anthropic": [
        ASK,
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "private"},
                {"type": "tool_use", "id": "c1", "name": "weather", "input": OSLO},
            ],
        },
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": "Rain"}]}
            ],
        },
        ANSWER,
    ],
    "bedrock": [
        {"role": "user", "content": [{"text": "Weather in Oslo?"}]},
        {
            "role": "assistant",
            "content": [{"toolUse": {"toolUseId": "c1", "name": "weather", "input": OSLO}}],
        },
        {"role": "user", "content": [{"toolResult": {"toolUseId": "c1", "content": [{"text": "Rain"}]}}]},
        ANSWER,
    ],
    "gemini": [
        {"role": "user", "parts": [{"text": "Weather in Oslo?"}]},
        {
            "role": "model",
            "parts": [
                {"text": "private", "thought": True},
                {"functionCall": {"name": "weather", "args": OSLO}},
            ],
        },
        {"role": "user", "parts": [{"functionResponse": {"name": "weather", "response": "Rain"}}]},
        {"role": "model", "parts": [{"text": "It rains."}]},
    ],
    "gemini, dumped with its nulls": [
        {"role": "user", "parts": [{"text": "Weather in Oslo?", "function_call": None}]},
        {"role": "model", "parts": [{"text": None, "function_call": {"name": "weather", "args": OSLO}}]},
        {
            "role": "user",
            "parts": [{"text": None, "function_response": {"name": "weather", "response": "Rain"}}],
        },
        {"candidates": [{"content": {"role": "model", "parts": [{"text": "It rains.", "thought": None}]}}]},
    ],
    "ai sdk": [
        ASK,
        {
            "role": "assistant",
            "content": [{"type": "tool-call", "toolCallId": "c1", "toolName": "weather", "input": OSLO}],
        },
        {
            "role": "tool",
            "content": [
                {"type": "tool-result", "toolCallId": "c1", "output": {"type": "text", "value": "Rain"}}
            ],
        },
        ANSWER,
    ],
    "sharegpt": [
        {"from": "human", "value": "Weather in Oslo?"},
        {"from": "function_call", "value": json.dumps({"name": "weather", "arguments": OSLO})},
        {"from": "observation", "value": "Rain"},
        {"from": "gpt", "value": "It rains."},
    ],
    "a function's name alone, and a list of ids": [
        ASK,
        {"role": "assistant", "tool_calls": [{"id": "c1", "function": "weather", "arguments": OSLO}]},
        {"role": "tool", "tool_call_ids": ["c1"], "content": "Rain"},
        ANSWER,
    ],
    "langchain": [
        {"type": "human", "data": {"content": "Weather in Oslo?"}},
        {
            "type": "ai",
            "data": {"content": "", "tool_calls": [{"id": "c1", "name": "weather", "args": OSLO}]},
        },
        {"type": "tool", "data": {"content": "Rain", "tool_call_id": "c1"}},
        {"type": "ai", "data": {"content": "It rains."}},
    ],
}


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("layout", ["array", "wrapped", "lines"])
def test_each_dialect_tells_the_same_story(tmp_path, dialect, layout):
    messages = DIALECTS[dialect]
    path = tmp_path / "log"
    write_lines(path, messages) if layout == "lines" else write_json(
        path, messages if layout == "array" else {"messages": messages}
    )
    events = events_in(path)
    assert story(events) == WEATHER
    assert events[-1].source_ref == len(messages) - (layout != "lines")
    assert format_of(path) == ("anthropic-messages" if dialect == "anthropic" else "openai-chat")


def test_labels_beside_a_conversation_never_become_events(tmp_path):
    labels = {"reward": 0.0, "info": {"answer": "LABEL"}, "ground_truth": "LABEL", "mistake_reason": "LABEL"}
    plain = events_in(write_json(tmp_path / "plain.json", {"traj": openai_chat(failures=1)}))
    assert (
        events_in(write_json(tmp_path / "labelled.json", {**labels, "traj": openai_chat(failures=1)}))
        == plain
    )


@pytest.mark.parametrize(
    "write",
    [
        lambda path, chats: write_lines(path, [{"messages": chat} for chat in chats]),
        lambda path, chats: write_lines(path, chats),
        lambda path, chats: write_json(path, [{"traj": chat} for chat in chats]),
        lambda path, chats: write_json(path, {"simulations": [{"messages": chat} for chat in chats]}),
    ],
)
def test_a_file_of_conversations_gives_a_run_for_each(tmp_path, write):
    path = write(tmp_path / "many", [openai_chat("One"), openai_chat("Two")])
    assert [events[0].text for events in read_file(path)] == ["One", "Two"]


def test_cached_tokens_are_counted_once_however_the_provider_reports_them(tmp_path):
    openai = {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 60}}
    anthropic = {"input_tokens": 40, "output_tokens": 7, "cache_read_input_tokens": 60}
    for usage in (openai, anthropic):
        exchange = {
            "request": {"model": "m", "messages": [ASK]},
            "response": {"choices": [{"message": ANSWER}], "usage": usage},
        }
        events = events_in(write_json(tmp_path / "log.json", exchange))
        assert tokens(events) == [40, 7, 60, 0]
        assert of_type(events, "token_usage")[0].model == "m"
        assert story(events) == [WEATHER[0], WEATHER[-1]]


def test_a_log_of_requests_that_each_repeat_the_history_is_one_run(tmp_path):
    chat = DIALECTS["chat completions"]
    usage = {"prompt_tokens": 10, "completion_tokens": 1}
    exchanges = [
        {
            "request": {"messages": chat[:end]},
            "response": {"choices": [{"message": chat[end]}], "usage": usage},
        }
        for end in (1, 3)
    ]
    events = events_in(write_lines(tmp_path / "proxy.jsonl", exchanges))
    assert story(events) == WEATHER
    assert tokens(events) == [20, 2, 0, 0]


def test_text_beside_a_call_is_not_final_and_a_flagged_result_is_an_error(tmp_path):
    blocks = [
        {"type": "text", "text": "Looking."},
        {"type": "tool_use", "id": "c", "name": "ls", "input": {}},
    ]
    image = {"type": "image", "source": {"data": "AAAA"}}
    result = {"type": "tool_result", "tool_use_id": "c", "is_error": True, "content": [image]}
    log = {
        "system": "Be brief.",
        "messages": [{"role": "assistant", "content": blocks}, {"role": "user", "content": [result]}],
    }
    system, said, _, output = events_in(write_json(tmp_path / "log.json", log))
    assert (system.role, said.final, output.status, output.attachments, output.text) == (
        "system",
        False,
        "error",
        1,
        "",
    )


def test_a_named_user_and_a_named_assistant_are_no_group(tmp_path):
    chat = [{**message, "name": message["role"][0]} for message in (ASK, ANSWER, ASK, ANSWER)]
    assert [event.role for event in events_in(write_json(tmp_path / "log.json", chat))] == [
        "user",
        "assistant",
    ] * 2


def test_code_in_a_group_chat_is_a_call_by_its_author(tmp_path):
    history = [
        {"role": "assistant", "name": "Planner", "content": "Your task: add 2 and 2."},
        {"role": "user", "name": "Coder", "content": "Try:\n```python\nprint(2 + x)\n```"},
        {
            "role": "user",
            "name": "Terminal",
            "content": "exitcode: 1 (execution failed)\nCode output: NameError",
        },
    ]
    path = write_json(tmp_path / "log.json", {"question": "add 2 and 2", "history": history})
    task, said, call, output = events_in(path)
    assert format_of(path) == "multi-agent-chat"
    assert (task.role, said.role, said.final) == ("user", "assistant", False)
    assert (call.agent, call.source_ref, call.args) == ("Coder", 1, {"code": "print(2 + x)\n"})
    assert (output.source_ref, output.exit_code, output.text) == (2, 1, "NameError")


def test_a_browsing_agent_acts_and_a_crash_glued_to_its_message_ends_the_turn(tmp_path):
    crash = "Error processing publish message\nopenai.BadRequestError: Error code: 400\nFINAL ANSWER: 7"
    log = [
        {"role": "human", "content": "Find it."},
        {"role": "Lead (-> Surfer)", "content": "Open the page."},
        {"role": "Surfer", "content": f"I clicked 'More'.\n\nHere is a screenshot of [Page](x).\n{crash}"},
    ]
    events = events_in(write_json(tmp_path / "log.json", log))
    assert story(events)[2:] == [
        ("call", "Surfer", {"action": "I clicked 'More'."}),
        ("result", "Surfer", "Here is a screenshot of [Page](x).\n"),
        ("assistant", "FINAL ANSWER: 7"),
    ]
    assert (events[1].agent, events[1].final) == ("Lead", False)
    assert of_type(events, "error_event")[0].status_code == 400
    assert events[-1].details["outcome"] == "error"


@pytest.mark.parametrize("speaker", ["assistant", "Researcher"])
def test_reasoning_is_left_out_in_any_form(tmp_path, speaker):
    thinking = {"type": "thinking", "thinking": "private"}
    contents = [
        "<think>private</think>Hello",
        [thinking, {"type": "tool_use", "name": "ls"}],
        [thinking, {"type": "odd"}],
    ]
    events = events_in(
        write_json(tmp_path / "log.json", [ASK, *({"role": speaker, "content": c} for c in contents)])
    )
    assert story(events)[1:3] == [("assistant", "Hello"), ("call", "ls", None)]
    assert "private" not in str(events)


def test_openais_built_in_tools_keep_their_arguments_results_and_exit_codes(tmp_path):
    patch = {"type": "delete_file", "path": "a.txt"}
    ran = [{"stdout": "", "stderr": "no rule", "outcome": {"type": "exit", "exit_code": 2}}]
    items = [
        {"type": "apply_patch_call", "call_id": "p", "operation": patch},
        {"type": "apply_patch_call_output", "call_id": "p", "status": "failed", "output": "No such file"},
        {"type": "shell_call", "call_id": "s", "action": {"commands": ["make"]}},
        {"type": "shell_call_output", "call_id": "s", "output": ran},
        {
            "type": "code_interpreter_call",
            "id": "i",
            "code": "1 + 1",
            "outputs": [{"type": "logs", "logs": "2"}],
        },
        {"type": "computer_call", "call_id": "c", "actions": [{"type": "wait"}]},
        {
            "type": "computer_call_output",
            "call_id": "c",
            "output": {"type": "computer_screenshot", "image_url": "data:"},
        },
        {"type": "image_generation_call", "id": "g", "revised_prompt": "a cat", "result": "AAAA"},
    ]
    events = events_in(write_json(tmp_path / "log.json", [ASK, *items]))
    assert [call.args for call in of_type(events, "tool_call")] == [
        patch,
        {"commands": ["make"]},
        "1 + 1",
        [{"type": "wait"}],
        "a cat",
    ]
    assert [(o.text, o.status, o.exit_code, o.attachments) for o in of_type(events, "tool_output")] == [
        ("No such file", "error", None, 0),
        ("no rule", None, 2, 0),
        ("2", None, None, 0),
        ("", None, None, 1),
        ("", None, None, 1),
    ]


def test_hosted_searches_whose_results_were_not_logged_are_not_empty_results(tmp_path):
    searches = [{"type": "web_search_call", "id": f"w{n}", "status": "completed"} for n in range(8)]
    response = {"object": "response", "error": None, "output": [*searches, ANSWER]}
    events = events_in(write_json(tmp_path / "log.json", response))
    assert (len(of_type(events, "tool_output")), findings(events)) == (8, [])


def test_responses_that_name_the_one_before_are_one_run(tmp_path):
    _, _, call, result, answer = DIALECTS["responses"]

    def exchange(given, before, **response):
        return {
            "request": {"input": given, "previous_response_id": before},
            "response": {"object": "response", **response},
        }

    log = [
        exchange("Weather in Oslo?", None, id="r1", output=[{**ANSWER, "content": "Looking."}, call]),
        exchange([result], "r1", id="r2", output=[], error={"message": "Overloaded"}),
        exchange([result], "r1", id="r3", output=[{"type": "compaction", "encrypted_content": "x"}, answer]),
    ]
    events = events_in(write_lines(tmp_path / "log.jsonl", log))
    assert story(events) == [WEATHER[0], ("assistant", "Looking."), *WEATHER[1:]]
    assert [message.final for message in of_type(events, "message")[1:]] == [False, True]
    assert [error.message for error in of_type(events, "error_event")] == ["Overloaded"]
    assert [event.action for event in of_type(events, "context_event")] == ["compaction"]


def test_a_cache_mark_that_moves_does_not_split_a_log_of_requests(tmp_path):
    chat = DIALECTS["anthropic"]
    marked = {"role": "user", "content": [{"type": "text", "text": ASK["content"], "cache_control": {}}]}
    log = [
        {"request": {"messages": [marked]}, "response": chat[1]},
        {"request": {"messages": chat[:3]}, "response": chat[3]},
    ]
    assert story(events_in(write_lines(tmp_path / "log.jsonl", log))) == WEATHER


def test_anthropics_server_tools_fail_by_their_contents_type(tmp_path):
    found = [{"type": "web_search_result", "title": "Oslo", "encrypted_content": "AAAA"}]
    refused = {"type": "web_search_tool_result_error", "error_code": "max_uses_exceeded"}
    blocks = [
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": content}
        for content in (found, refused)
    ]
    _, good, bad = events_in(
        write_json(tmp_path / "log.json", [ASK, {"role": "assistant", "content": blocks}])
    )
    assert (json.loads(good.text), good.status) == ([{"type": "web_search_result", "title": "Oslo"}], None)
    assert bad.status == "error"


def test_geminis_reasoning_tokens_count_as_output(tmp_path):
    usage = {"prompt_token_count": 100, "candidates_token_count": 7, "thoughts_token_count": 30}
    assert tokens(
        events_in(write_json(tmp_path / "log.json", [ASK, {**ANSWER, "usage_metadata": usage}]))
    ) == [100, 37, 0, 0]


@pytest.mark.parametrize("kind", ["tool_use", "function_call"])
def test_a_call_that_names_no_tool_is_not_named_after_its_type(tmp_path, kind):
    reply = {"role": "assistant", "content": [{"type": kind, "id": "c1", "input": OSLO}]}
    assert story(events_in(write_json(tmp_path / "chat.json", [ASK, reply])))[1] == (
        "call",
        "unknown tool",
        OSLO,
    )


@pytest.mark.parametrize("opening", ["```json", "// exported today"])
def test_json_that_was_pasted_with_its_surroundings_is_refused_with_the_cause(tmp_path, opening):
    (path := tmp_path / "chat.json").write_text(f"{opening}\n{json.dumps([ASK, ANSWER], indent=1)}")
    with pytest.raises(CritiqorError, match=f"it begins with '{opening}', which is not JSON"):
        events_in(path)
