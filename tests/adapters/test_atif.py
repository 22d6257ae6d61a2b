from tests.importing.logs import events_in, format_of, of_type, story, tokens, write_json


def step(source, message="", calls=(), results=(), **fields):
    listed = [{"tool_call_id": key, "function_name": tool, "arguments": args} for key, tool, args in calls]
    return {
        "source": source,
        "message": message,
        "tool_calls": listed,
        "observation": {"results": results},
    } | fields


def trajectory(*steps, **fields):
    agent = {"name": "some-agent", "model_name": "gpt-4o"}
    return {"schema_version": "ATIF-v1.7", "session_id": "s", "agent": agent, "steps": steps} | fields


def read(tmp_path, *steps, **fields):
    path = write_json(tmp_path / "trajectory.json", trajectory(*steps, **fields))
    assert format_of(path) == "atif"
    return events_in(path)


def test_results_join_their_calls_and_only_the_last_text_is_the_reply(tmp_path):
    metrics = {"prompt_tokens": 100, "completion_tokens": 7, "cached_tokens": 60}
    metrics["extra"] = {"cache_creation_input_tokens": 30}
    calls = [("a", "shell", {"command": "make"}), ("b", "read", {"path": "x"})]
    results = [
        {"source_call_id": "b", "content": "Exit code 9 is explained below"},
        {"source_call_id": "a", "content": "No rule\n[exit_code] 2\n\n[error] tool reported failure"},
    ]
    events = read(
        tmp_path,
        step("user", "Old", is_copied_context=True),
        step("user", "Build"),
        step("agent", "Let me see.", reasoning_content="private"),
        step("agent", "", calls, results, metrics=metrics),
        step("agent", "It does not build."),
    )
    assert [(m.text, m.final) for m in of_type(events, "message")] == [
        ("Build", True),
        ("Let me see.", False),
        ("It does not build.", True),
    ]
    outputs = [(o.tool, o.status, o.exit_code, o.source_ref) for o in of_type(events, "tool_output")]
    assert outputs == [("read", None, None, 4), ("shell", "error", 2, 4)]
    assert tokens(events) == [10, 7, 60, 30]
    assert events[-1].details == {"outcome": "ok"}
    assert "private" not in str(events)


def test_one_screen_is_shared_out_among_the_commands_typed_into_it(tmp_path):
    typed = [(name, "bash_command", {"keystrokes": f"cat {name}\n"}) for name in ("x", "y")]
    screen = [{"content": "$ cat x\none\n$ cat y\ntwo\n"}]
    events = read(
        tmp_path,
        step("user", "Answer in JSON.\nTask Description:\nShow both\n\nCurrent terminal state:\n$"),
        step("agent", "Both are shown.", [*typed, ("end", "mark_task_complete", {})], screen),
    )
    assert story(events)[0] == ("user", "Show both")
    assert [call.args for call in of_type(events, "tool_call")] == [
        {"command": "cat x"},
        {"command": "cat y"},
    ]
    assert [output.text for output in of_type(events, "tool_output")] == ["$ cat x\none\n", "$ cat y\ntwo\n"]
    assert (events[-2].text, events[-2].final, events[-1].state) == ("Both are shown.", True, "turn_end")


def test_a_summary_that_is_handed_back_is_no_new_request(tmp_path):
    compaction = step("system", extra={"context_management": {"type": "compaction"}})
    events = read(tmp_path, step("user", "Go"), compaction, step("user", "So far"), step("agent", "Done"))
    assert story(events) == [("user", "Go"), ("system", "So far"), ("assistant", "Done")]
    assert of_type(events, "context_event")[0].action == "compaction"


def test_an_embedded_sub_agent_has_its_own_session_and_totals_stand_in_for_missing_metrics(tmp_path):
    child = trajectory(step("agent", "Three"), trajectory_id="counter")
    totals = {"total_prompt_tokens": 50, "total_completion_tokens": 5}
    events = read(tmp_path, step("agent", "Done"), subagent_trajectories=[child], final_metrics=totals)
    assert [(m.session, m.parent) for m in of_type(events, "message")] == [("s", None), ("counter", "s")]
    assert tokens(events)[:2] == [50, 5]
