from dataclasses import replace

import pytest

from critiqor.reading.log import Log
from critiqor_adapters.claude_code.importer import ClaudeCode
from critiqor_adapters.claude_code.lines import TranscriptLines
from tests.importing.logs import ClaudeLines, events_in, format_of, of_type, story, tokens, write_lines


def read(tmp_path, transcript):
    path = write_lines(tmp_path / "s1.jsonl", transcript.lines)
    assert format_of(path) == "claude-code"
    return events_in(path)


def parallel_calls():
    """One reply over five lines, with a result in between and the true output count only on the last."""
    transcript = ClaudeLines().user("Look")
    transcript.block("m", {"type": "thinking", "thinking": "private"}, output=1)
    transcript.block("m", {"type": "text", "text": "Looking."}, output=1)
    transcript.block("m", {"type": "tool_use", "id": "a", "name": "Read", "input": {}}, output=1).result(
        "a", "x"
    )
    transcript.block("m", {"type": "tool_use", "id": "b", "name": "Grep", "input": {}}, output=80).result(
        "b", "y"
    )
    return transcript.says("Done.")


def test_a_reply_over_many_lines_is_one_model_call_without_its_thinking(tmp_path):
    events = read(tmp_path, parallel_calls())
    assert [usage.output for usage in of_type(events, "token_usage")] == [80, 50]
    assert tokens(events) == [200, 130, 2000, 20]
    assert [(m.text, m.final, m.source_ref) for m in of_type(events, "message")[1:]] == [
        ("Looking.", False, 3),
        ("Done.", True, 8),
    ]
    assert "private" not in str(events)


def test_read_line_by_line_as_it_is_written_the_totals_are_the_same():
    lines = TranscriptLines()
    events = [
        replace(e)
        for n, line in enumerate(parallel_calls().lines)
        for e in [*lines.take(line, n), *lines.flush()]
    ]
    assert tokens(events) == [200, 130, 2000, 20]


def test_history_that_a_resumed_session_repeats_is_read_once(tmp_path):
    transcript = parallel_calls()
    transcript.lines *= 2
    assert len(of_type(read(tmp_path, transcript), "tool_call")) == 2


def test_results_carry_exit_codes_refusals_skills_and_memory(tmp_path):
    memory = "/home/u/.claude/projects/p/memory/MEMORY.md"
    transcript = ClaudeLines().loops(1).tool("Bash", {}, "ok", toolUseResult={"stdout": "ok"})
    transcript.tool("Edit", {}, "The user doesn't want to proceed with this tool use.", error=True)
    transcript.tool("Skill", {"skill": "greet"}, "Launching skill: greet")
    transcript.tool("Write", {"file_path": memory, "content": "Likes tea"}, "Written")
    events = read(tmp_path, transcript)
    outputs = of_type(events, "tool_output")[:3]
    assert [(output.status, output.exit_code) for output in outputs] == [
        ("error", 1),
        ("ok", 0),
        ("blocked", None),
    ]
    assert of_type(events, "skill_event")[0].skills == ["greet"]
    (written,) = of_type(events, "memory_event")
    assert (written.action, written.replaces, written.text) == ("write", True, "Likes tea")


def test_what_claude_code_writes_under_the_users_name_is_no_request(tmp_path):
    transcript = ClaudeLines().user("Caveat", isMeta=True).user("<command-name>/model</command-name>")
    transcript.user("<local-command-stdout>Set</local-command-stdout>").user("<bash-input>ls</bash-input>")
    transcript.add("system", subtype="compact_boundary", compactMetadata={"preTokens": 150_000})
    transcript.user("The summary", isCompactSummary=True).user("Go on").user("[Request interrupted by user]")
    events = read(tmp_path, transcript)
    assert story(events) == [("user", "Go on")]
    (compaction,) = of_type(events, "context_event")
    assert (compaction.tokens_before, compaction.summary) == (150_000, "The summary")
    assert [event.details for event in of_type(events, "state_transition")] == [
        {"command": "ls"},
        {"outcome": "aborted", "reason": "interrupted"},
    ]


def test_api_errors_are_the_providers_and_no_reply(tmp_path):
    failure = {"model": "<synthetic>", "content": [{"type": "text", "text": "API Error: 401 bad key"}]}
    transcript = (
        ClaudeLines().user("Hi").add("system", subtype="api_error", error={"status": 529}, retryAttempt=1)
    )
    events = read(tmp_path, transcript.add("assistant", message=failure, isApiErrorMessage=True))
    assert [error.status_code for error in of_type(events, "error_event")] == [529, 401]
    assert [retry.attempt for retry in of_type(events, "retry_event")] == [2]
    assert story(events) == [("user", "Hi")]


@pytest.mark.parametrize("place", ["s1/subagents/agent-a7.jsonl", "agent-a7.jsonl"])
def test_a_sub_agent_joins_its_session_in_time_order(tmp_path, place):
    main = ClaudeLines().user("Delegate")
    child = ClaudeLines(isSidechain=True, agentId="a7")
    child.second, main.second = 10, 30
    write_lines(tmp_path / place, child.user("Count").says("Three").lines)
    events = read(tmp_path, main.says("There are three."))
    said = [(m.text, m.parent, m.source_ref) for m in of_type(events, "message")]
    assert said == [
        ("Delegate", None, 1),
        ("Count", "s1", "agent-a7.jsonl:1"),
        ("Three", "s1", "agent-a7.jsonl:2"),
        ("There are three.", None, 2),
    ]


@pytest.mark.parametrize(
    "damage", [{"type": "assistnat"}, {"type": None}, {"type": "user"}, {"message": "lost"}]
)
def test_a_mislabelled_line_is_counted_and_unknown_bookkeeping_is_not(tmp_path, damage):
    transcript = ClaudeLines().user("Go").add("brand-new-bookkeeping").says("Lost").says("Kept")
    transcript.lines[2] |= damage
    log = Log(write_lines(tmp_path / "s1.jsonl", transcript.lines))
    (run,) = ClaudeCode().read(log)
    assert (story(run.events), log.unreadable) == ([("user", "Go"), ("assistant", "Kept")], 1)


def test_notes_around_a_request_are_no_part_of_it(tmp_path):
    reminder = "<system-reminder>\nBe brief.\n</system-reminder>"
    texts = [reminder, "<ide_opened_file>a.py</ide_opened_file>", "Fix it", reminder]
    transcript = ClaudeLines().user([{"type": "text", "text": text} for text in texts])
    assert story(events_in(write_lines(tmp_path / "s1.jsonl", transcript.lines))) == [("user", "Fix it")]


@pytest.mark.parametrize(
    ("stop", "result", "endings"),
    [
        (None, {"subtype": "success"}, [{"outcome": "ok"}]),
        ("end_turn", {"subtype": "success"}, [{"outcome": "ok"}]),
        (None, {"subtype": "error_max_turns"}, [{"outcome": "aborted", "reason": "limit of max turns"}]),
        (None, {"is_error": True, "result": "No credit"}, [{"outcome": "error", "reason": "No credit"}]),
    ],
)
def test_the_result_of_stream_json_ends_the_turn_once(tmp_path, stop, result, endings):
    transcript = ClaudeLines().user("Go").block("m", {"type": "text", "text": "Done"}, stop=stop)
    events = events_in(write_lines(tmp_path / "out.jsonl", transcript.add("result", **result).lines))
    assert [event.details for event in of_type(events, "state_transition")] == endings


def test_a_result_alone_gives_the_answer_and_the_cost(tmp_path):
    result = {"type": "result", "session_id": "s", "num_turns": 2, "result": "Done", "total_cost_usd": 0.5}
    usage, answer, _ = events_in(
        write_lines(tmp_path / "out.json", [result | {"usage": {"output_tokens": 9}}])
    )
    assert (usage.output, usage.cost, answer.text) == (9, 0.5, "Done")


def test_unnamed_sub_agents_that_work_at_once_are_kept_apart(tmp_path):
    transcript = ClaudeLines(isSidechain=True)
    for uuid, parent in [("a1", None), ("b1", None), ("a2", "a1"), ("b2", "b1")]:
        transcript.user("Go", uuid=uuid, parentUuid=parent)
    events = events_in(write_lines(tmp_path / "s1.jsonl", transcript.lines))
    assert [event.session for event in events] == ["agent-a1", "agent-b1"] * 2


def test_blocks_that_share_a_uuid_are_all_read(tmp_path):
    transcript = parallel_calls()
    for line in transcript.lines:
        line["uuid"] = (
            "same" if line["type"] == "assistant" and line["message"]["id"] == "m" else line["uuid"]
        )
    assert [call.tool for call in of_type(read(tmp_path, transcript), "tool_call")] == ["Read", "Grep"]


def test_a_call_of_a_reply_that_broke_off_gives_way_to_the_one_that_ran(tmp_path):
    transcript = ClaudeLines()
    for reply in ("broken", "whole"):
        transcript.block(reply, {"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": reply}})
    events = read(tmp_path, transcript.result("a", "ok"))
    assert story(events) == [("call", "Bash", {"command": "whole"}), ("result", "Bash", "ok")]


def test_records_that_quote_a_message_are_no_turns_and_no_damage(tmp_path):
    quoted = {"message": {"role": "user", "content": "Quoted"}}
    transcript = ClaudeLines().user("Go").user("Stop hook feedback:\nRun the tests", isMeta=True)
    lines = [*transcript.lines, {"type": "api-request-blob", **quoted}, {"type": "next-month", **quoted}]
    log = Log(write_lines(tmp_path / "s1.jsonl", lines))
    (run,) = ClaudeCode().read(log)
    assert story(run.events) == [("user", "Go"), ("system", "Stop hook feedback:\nRun the tests")]
    assert list(log.omissions.notices()) == ["1 record of unknown type passed over (next-month)."]


def test_followed_live_a_fork_starts_at_its_own_prompt(tmp_path):
    fork = ClaudeLines()
    fork.second = 100
    fork.add("queue-operation")
    fork.lines += ClaudeLines("parent").user("Old").loops().lines
    log = Log(write_lines(tmp_path / "s1.jsonl", fork.user("New").lines))
    log.growing = True
    assert story(next(ClaudeCode().read(log)).events) == [("user", "New")]


@pytest.mark.parametrize("secret", ["sk-ant-api03-" + "Zq7x" * 12, "AKIA" + "Q7XZ3MNB5TRW2KLP"])
def test_a_secret_in_place_of_a_records_type_is_masked_in_the_notice(tmp_path, secret):
    log = Log(write_lines(tmp_path / "s1.jsonl", [*ClaudeLines().user("Go").lines, {"type": secret}]))
    (run,) = ClaudeCode().read(log)
    list(run.events)
    (notice,) = log.omissions.notices()
    assert ("[masked:" in notice, secret[14:20].lower() in notice.lower()) == (True, False)
