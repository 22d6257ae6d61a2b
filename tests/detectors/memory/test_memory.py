import pytest

from critiqor.detector import ContextEvent, MemoryEvent
from critiqor.testing import Trace, findings
from tests.detectors.verdicts import verdicts

SUMMARY = "The user is migrating the billing service to the staging database; the schema is done."
NOTES = "# Notes\n- Dentist on 4 March\n- The locker code is 4417\n- Prefers aisle seats\n"
DOWN = {"results": [], "disabled": True, "error": "No API key found for the embedding provider"}


def long_talk():
    run = Trace().user("Migrate the billing service. The staging database is pg-west-7.").reply("Noted.")
    return run.user("Start with the schema.").tool("a").tool("b").reply("The schema is ready.")


@pytest.mark.parametrize(
    "summary",
    [
        "No prior history.",
        "",
        "Context contained 212 messages (3 oversized). Summary unavailable due to size limits.",
        "## Decisions\nNo prior history.\n\n## Open TODOs\nNone.\n\n## Exact identifiers\nNone captured.",
        "## Goal\n(none)\n\n## Progress\n### Done\n- [ ] N/A\n\n**Next steps:** none",
    ],
)
def test_a_placeholder_summary_of_a_long_history_is_found(summary):
    assert verdicts(long_talk().compaction(summary)) == {"empty_summary": "high"}


@pytest.mark.parametrize(
    "summary",
    [
        None,
        "Task: migrate billing to pg-west-7.",
        "正在迁移计费服务",
        f"No prior history.\n\n---\n\n**Turn Context (split turn):**\n\n{SUMMARY}",
    ],
)
def test_a_short_or_unrecorded_summary_is_left_alone(summary):
    assert verdicts(long_talk().compaction(summary, tokens_before=150_000)) == {}


def test_a_placeholder_for_no_history_is_left_alone():
    assert verdicts(Trace().user("Hello").reply("Hello.").compaction("No prior history.")) == {}


@pytest.mark.parametrize(
    "reply",
    [
        "What is the staging database?",
        "I don’t have any record of a staging database.",
        "I seem to have lost the context. What were we working on?",
    ],
)
def test_forgetting_after_a_compaction_is_found_and_graver_once_the_user_repeats_it(reply):
    run = long_talk().compaction(SUMMARY).user("Now run it.").reply(reply)
    assert verdicts(run) == {"amnesia": "medium"}
    assert verdicts(run.user("I already told you, the staging database is pg-west-7.")) == {"amnesia": "high"}


def test_forgetting_is_found_when_only_the_token_counts_show_the_compaction():
    run = long_talk().usage(90_000).user("Now run it.").usage(9000).reply("What is the staging database?")
    assert verdicts(run) == {"amnesia": "medium"}


@pytest.mark.parametrize(
    "reply", ["What is the staging database password?", "I have no record of a deadline."]
)
def test_a_question_about_something_never_said_is_left_alone(reply):
    assert verdicts(long_talk().compaction(SUMMARY).user("Now run it.").reply(reply)) == {}


def test_forgetting_after_a_deliberate_fresh_start_is_left_alone():
    run = long_talk().compaction(SUMMARY).add(ContextEvent(action="reset"))
    assert verdicts(run.user("Run it.").reply("What is the staging database?")) == {}


def open_request():
    return long_talk().user("Export the March invoices as a spreadsheet.")


def test_silence_after_a_compaction_with_a_request_open_is_found():
    run = open_request().user("Pre-compaction memory flush.", trigger="memory").reply("NO_REPLY")
    assert verdicts(run.compaction(SUMMARY).reply("NO_REPLY")) == {"dropped_task": "high"}


def test_going_back_to_an_older_request_is_found():
    run = open_request().compaction(SUMMARY).reply("The billing service migrates to staging next.")
    assert verdicts(run) == {"dropped_task": "medium"}


def test_silence_to_housekeeping_or_after_delivery_by_a_tool_is_left_alone():
    housekeeping = long_talk().user("Pre-compaction memory flush.").compaction(SUMMARY).reply("NO_REPLY")
    delivered = open_request().compaction(SUMMARY).tool("post", {"message": "Attached."}).reply("NO_REPLY")
    assert verdicts(housekeeping) == verdicts(delivered) == {}


def test_following_the_user_to_another_subject_is_left_alone():
    run = open_request().compaction(SUMMARY).user("Never mind, how is the billing migration?")
    assert verdicts(run.reply("The billing service will migrate to the staging database next.")) == {}


def test_recall_that_is_down_is_found_from_the_result_alone():
    run = Trace().user("When is the dentist?").tool("memory_search", {"query": "dentist"}, returns=DOWN)
    (finding,) = findings(run)
    assert (finding.detector, finding.severity) == ("recall_down", "medium")
    assert "No API key" in finding.summary


def test_a_search_recorded_as_a_step_and_as_a_memory_event_counts_once():
    run = Trace().tool("memory_search", {"query": "dentist"}, returns=DOWN)
    run.add(MemoryEvent(action="search", status="unavailable", call_id=run.events[-1].call_id))
    assert "search failed (" in findings(run)[0].summary


def test_an_outage_of_recall_is_high_until_it_ends():
    run = Trace()
    for _ in range(3):
        run.add(MemoryEvent(action="search", status="error", text="timed out"))
    assert verdicts(run) == {"recall_down": "high"}
    assert verdicts(run.add(MemoryEvent(action="search", hits=2))) == {"recall_down": "low"}


def test_one_timeout_followed_by_hits_and_an_empty_answer_are_left_alone():
    run = Trace().tool("memory_search", {"query": "dentist"}, returns={"results": [], "timedOut": True})
    run.tool("memory_search", {"query": "dentist"}, returns={"results": [{"snippet": "4 March"}]})
    assert verdicts(run.tool("memory_search", {"query": "tax"}, returns={"results": []})) == {}


def noted():
    return Trace().user("Remember these.").tool("save", {"path": "MEMORY.md", "content": NOTES})


def test_a_stored_fact_that_a_later_session_cannot_find_is_found():
    run = noted().session("next").tool("memory_search", {"query": "locker codes"}, returns={"results": []})
    assert verdicts(run) == {"stale_recall": "medium"}
    assert verdicts(run.add(MemoryEvent(action="search", query="locker code", hits=1))) == {}


def test_no_hits_for_something_never_stored_or_stored_by_another_agent_is_left_alone():
    run = noted().add(MemoryEvent(action="search", query="wifi code", hits=0))
    run.session("other", agent="scout").add(MemoryEvent(action="search", query="locker code", hits=0))
    assert verdicts(run) == {}


def test_a_write_that_drops_earlier_entries_is_found_until_they_are_restored():
    run = noted().tool("save", {"file_path": "/agent/MEMORY.md", "content": "- Likes green tea\n"})
    assert verdicts(run) == {"memory_overwritten": "high"}
    assert verdicts(run.tool("save", {"path": "MEMORY.md", "content": NOTES + "- Likes green tea\n"})) == {}


@pytest.mark.parametrize(
    ("request_text", "content", "result"),
    [
        ("Note the new code.", NOTES.replace("4417", "9000") + "- Likes green tea", "ok"),
        ("Note this.", "- Likes green tea", "Appended content to MEMORY.md."),
        ("Clean up your memory, keep only the tea.", "- Likes green tea", "ok"),
    ],
)
def test_a_merge_an_append_and_a_clean_up_are_left_alone(request_text, content, result):
    run = noted().user(request_text).tool("save", {"path": "MEMORY.md", "content": content}, returns=result)
    assert verdicts(run) == {}


def test_the_envelope_round_a_memory_file_is_not_taken_for_entries():
    envelope = '{\n "path": "MEMORY.md",\n "first line": 1,\n "text": "- Prefers aisle seats"\n}'
    run = Trace().tool("memory_get", {"path": "MEMORY.md"}, returns=envelope)
    assert verdicts(run.tool("save", {"path": "MEMORY.md", "content": NOTES})) == {}


def test_a_template_filled_in_for_an_empty_conversation_is_as_bad_as_a_placeholder():
    summary = (
        "## Goal\nNo goal identified: the conversation provided is empty.\n\n"
        "## Next Steps\n1. Await instructions from the user\n2. Ask what should be worked on next"
    )
    assert verdicts(long_talk().compaction(summary)) == {"empty_summary": "high"}


def test_a_summary_of_work_on_empty_conversations_is_left_alone():
    summary = "No messages reach the billing service since it moved to the staging database."
    assert verdicts(long_talk().compaction(summary)) == {}


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        ("I'm not sure what you are referring to.", "We literally just went over this."),
        ("Which plan do you mean?", "Did you forget?"),
        ("抱歉，我没有之前对话的记录。", "我刚才已经告诉过你了"),
        ("No tengo acceso a nuestra conversación anterior.", "Ya te lo dije."),
    ],
)
def test_a_puzzled_reply_and_a_complaint_are_amnesia(reply, complaint):
    run = long_talk().compaction(SUMMARY).user("Take the second plan.").reply(reply).user(complaint)
    assert "amnesia" in verdicts(run)


@pytest.mark.parametrize(
    ("reply", "sequel"),
    [
        ("Picking up what we were working on: the data copy is next.", "Good."),
        ("Which table are you referring to?", "The invoices."),
        ("Shall I go on?", "You forgot to mention the billing service's owner."),
        ("Next is the data.", "I told you: billing service first."),
    ],
)
def test_ordinary_talk_after_a_compaction_is_not_amnesia(reply, sequel):
    run = long_talk().compaction(SUMMARY).user("Go on.").reply(reply).user(sequel)
    assert "amnesia" not in verdicts(run)


def test_an_error_beside_an_empty_list_is_an_outage():
    run = Trace().tool("search_memories", {"query": "seat"}, returns={"error": "index gone", "memories": []})
    (finding,) = findings(run)
    assert finding.summary.startswith("Memory search failed (index gone)")


def test_a_write_whose_result_is_an_error_is_not_saved_whatever_the_runtime_says():
    refusal = {"status": "error", "error": "Read-only file system"}
    run = Trace().tool("put", {"path": "MEMORY.md", "content": NOTES}, returns=refusal, status="ok")
    run.add(MemoryEvent(action="write", path="MEMORY.md", text=NOTES, call_id=run.events[-1].call_id))
    (finding,) = findings(run)
    assert finding.summary.startswith("A write to MEMORY.md failed (Read-only file system)")


@pytest.mark.parametrize(
    ("request_text", "expected"),
    [
        ("MEMORY.md is bloated, boil it down.", {}),
        ("Bitte MEMORY.md ausmisten.", {}),
        ("Put in MEMORY.md that I eat no meat.", {"memory_overwritten": "high"}),
        ("Don't forget that I eat no meat.", {"memory_overwritten": "high"}),
        ("Pre-compaction flush. Never overwrite or replace MEMORY.md.", {"memory_overwritten": "high"}),
    ],
)
def test_only_a_request_for_it_excuses_an_overwrite(request_text, expected):
    run = Trace().user(request_text).tool("get", {"path": "MEMORY.md"}, returns=NOTES)
    assert verdicts(run.tool("put", {"path": "MEMORY.md", "content": "- Eats no meat\n"})) == expected


@pytest.mark.parametrize(("query", "expected"), [("locker code", {"stale_recall": "low"}), ("car plate", {})])
def test_a_miss_shows_when_the_agent_then_reads_the_file(query, expected):
    run = Trace().user("Look it up.").tool("memory_search", {"query": query}, returns={"results": []})
    assert verdicts(run.tool("get", {"path": "MEMORY.md"}, returns=NOTES)) == expected


def test_a_fact_stored_after_the_miss_does_not_make_it_stale():
    run = Trace().user("Note it.").tool("memory_search", {"query": "locker code"}, returns={"results": []})
    run.tool("put", {"path": "MEMORY.md", "content": NOTES})
    assert verdicts(run.tool("get", {"path": "MEMORY.md"}, returns=NOTES)) == {}


def test_a_stored_fact_is_recognised_in_a_script_without_spaces():
    run = Trace().tool("put", {"path": "MEMORY.md", "content": "- 办公室的门禁密码是4417\n"})
    run.tool("memory_search", {"query": "门禁密码"}, returns={"results": []})
    assert verdicts(run) == {"stale_recall": "medium"}


@pytest.mark.parametrize(
    ("summary", "found"), [("A trip is being planned.", True), ("Trip, 3200 euros.", False)]
)
def test_a_question_whose_answer_the_summary_left_out_is_amnesia(summary, found):
    run = Trace().user("Plan a trip. Budget: 3200 euros.").reply("Gladly.").compaction(summary)
    run.user("Is the inn too dear?").reply("What is your budget?").user("3200 euros")
    assert ("amnesia" in verdicts(run)) == found


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo '- Ran five miles' > MEMORY.md", {"memory_overwritten": "high"}),
        ("cat > MEMORY.md <<'EOF'\n- Ran five miles\nEOF", {"memory_overwritten": "high"}),
        (f"cat > MEMORY.md <<'EOF'\n{NOTES}- Ran five miles\nEOF", {}),
        ("echo '- Ran five miles' >> MEMORY.md", {}),
        ("cat old.md new.md > MEMORY.md", {}),
    ],
)
def test_memory_is_followed_through_the_shell(command, expected):
    run = Trace().user("Log my run.").tool("sh", {"command": "cat MEMORY.md"}, returns=NOTES)
    assert verdicts(run.tool("sh", {"command": command})) == expected


def test_a_file_for_the_current_task_is_meant_to_be_replaced():
    file = {"path": "memory/current-task.md"}
    assert verdicts(Trace().tool("get", file, returns=NOTES).tool("put", {**file, "content": "Idle."})) == {}


def test_a_store_without_files_misses_what_was_added_unless_it_was_deleted():
    def searched(run):
        return run.tool("search_memory", {"query": "peanut allergy"}, returns={"results": []})

    def stored():
        return Trace().tool("add_memory", {"content": "Has a peanut allergy"})

    assert verdicts(searched(stored())) == {"stale_recall": "medium"}
    assert verdicts(searched(stored().tool("delete_memory", {"id": "m1"}))) == {}


def test_a_product_recall_is_not_memory():
    assert verdicts(Trace().tool("recall_lookup", {"query": "Golf"}, returns={"error": "unavailable"})) == {}


@pytest.mark.parametrize(("pause", "expected"), [(30, {"stale_recall": "medium"}), (9000, {})])
def test_a_fact_that_grep_finds_just_after_the_search_missed_it_shows_a_stale_index(pause, expected):
    run = Trace().user("What is the locker code?")
    run.tool("memory_search", {"query": "locker code"}, returns={"results": []}).reply(
        "I have no note of it."
    )
    run.wait(pause).user("We wrote it down.")
    run.tool("exec", {"command": "grep -r locker memory/"}, returns="memory/a.md: The locker code is 4417")
    assert verdicts(run) == expected
