import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from critiqor.critic import InsightMemory, ModelError, SelfCritiqueAgent
from critiqor.errors import CritiqorError
from tests.critic.endpoint import Raw, material, verdict


def test_a_cycle_drafts_criticises_reflects_and_revises(server):
    model = server.model("Draft.", verdict(5, "Go deeper."), "Explain the orbit.", "Revised.", "Next.")
    agent = SelfCritiqueAgent(model_name=model)
    assert agent.cycle("Why are there tides?") == {
        "task": "Why are there tides?",
        "draft": "Draft.",
        "feedback": "Go deeper.",
        "reflection": "Explain the orbit.",
        "revised": "Revised.",
        "score": 0.5,
        "iteration": 0,
    }
    agent.draft("When are tides highest?", context="For sailors.")
    assert all(part in server.requests[-1]["messages"][1]["content"] for part in ("the orbit", "sailors"))


def test_the_last_revision_is_scored_and_a_worse_one_is_not_returned(server):
    model = server.model("Draft.", verdict(6), "Lesson.", "Worse.", verdict(2))
    assert SelfCritiqueAgent(model_name=model, max_cycles=1).run("Task") == "Draft."
    assert server.script == []


def test_an_unreadable_critique_has_no_score(server):
    feedback, score = SelfCritiqueAgent(model_name=server.model("?", "?")).critique("Task", "Answer")
    assert (feedback[:10], score) == ("Not judged", None)


def test_the_conversation_comes_as_a_list_or_a_dict(server):
    script = ("Draft.", verdict(5), "Lesson.", "Revised.", verdict(9))
    turns = SelfCritiqueAgent("me", model_name=server.model(*script), return_list=True).run("Task")
    assert [turn["role"] for turn in turns] == [
        "user",
        "author",
        "critic",
        "reflector",
        "author",
        "critic",
        "me",
    ]
    found = SelfCritiqueAgent("me", model_name=server.model(*script), return_dict=True).run("Task")
    assert found == {"task": "Task", "answer": "Revised.", "score": 0.9, "messages": turns}


def test_a_batch_is_concurrent_and_one_failure_loses_no_other(server):
    together, seen = threading.Barrier(3, timeout=60), []

    def script(request):
        task = request["messages"][1]["content"]
        if task.startswith("{"):
            return verdict(8)
        together.wait()
        return Raw(400) if task == "b" else task.upper()

    agent = SelfCritiqueAgent(model_name=server.model(script))
    first, failed, last = agent.run_batch(["a", "b", "c"], progress=lambda *n: seen.append(n))
    assert (first, type(failed), last) == ("A", ModelError, "C")
    assert seen == [(1, 3), (2, 3), (3, 3)]
    histories = agent.run_batch(["x", "y", "z"], include_intermediates=True)
    assert [[cycle["draft"] for cycle in history] for history in histories] == [["X"], ["Y"], ["Z"]]


def test_lessons_are_retrieved_by_relevance():
    memory = InsightMemory()
    memory.add_lesson("State the units.", task="Convert a distance")
    memory.add_lesson("Mention the cost of writes.", task="Explain database indexes")
    memory.add_lesson("Give an example.", task="Explain recursion")
    assert memory.retrieve("Explain database locks")[0].text == "Mention the cost of writes."
    assert memory.retrieve("What is the weather?") == []


def test_near_duplicates_merge_but_opposites_do_not():
    memory = InsightMemory()
    for start in ("Do cite sources", "do cite the source", "Do not cite sources"):
        memory.add_lesson(f"{start} for every figure in the answer.")
    assert [lesson.seen for lesson in memory.lessons] == [2, 1]


def test_pruning_keeps_the_lesson_that_was_used():
    memory = InsightMemory(2)
    memory.add_lesson("Check units.")
    memory.add_lesson("Write briefly.")
    memory.retrieve("units")
    memory.add_lesson("Name sources.")
    assert [lesson.text for lesson in memory.lessons] == ["Check units.", "Name sources."]


@given(st.integers(1, 9), st.lists(st.tuples(st.booleans(), st.text(max_size=12)), max_size=40))
def test_memory_never_outgrows_its_capacity(capacity, items):
    memory = InsightMemory(capacity)
    for is_lesson, text in items:
        (memory.add_lesson if is_lesson else memory.add_trace)(text)
        assert len(memory) <= capacity


def test_memory_survives_a_restart_and_can_be_purged(tmp_path):
    memory, path = InsightMemory(8), tmp_path / "memory.json"
    memory.add_lesson("Check units.")
    memory.add_trace("Project Falcon draft \ud83d", score=0.4)
    memory.save(path)
    loaded = InsightMemory.load(path)
    assert (loaded.capacity, loaded.lessons, loaded.traces) == (8, memory.lessons, memory.traces)
    assert (loaded.purge(containing="falcon"), loaded.purge("trace"), loaded.purge()) == (1, 0, 1)
    path.write_text(json.dumps({"schema_version": 2}))
    with pytest.raises(CritiqorError, match="Upgrade"):
        InsightMemory.load(path)


def test_a_misspelt_kind_of_memory_is_refused():
    with pytest.raises(CritiqorError, match='"trace" and "lesson"'):
        InsightMemory().purge("lessons")


def test_a_cycle_goes_on_from_the_last_one(server):
    script = ("Draft.", verdict(5), "Lesson.", "Revised.", verdict(8), "Another lesson.", "Polished.")
    agent = SelfCritiqueAgent(model_name=server.model(*script))
    second = agent.cycle("Task", 1, agent.cycle("Task"))
    assert (second["draft"], second["revised"]) == ("Revised.", "Polished.")


def test_a_response_object_is_judged_by_its_text(server):
    agent = SelfCritiqueAgent(model_name=server.model(verdict(5)))
    assert agent.critique("Task", {"content": "Answer"}) == ("Add a source.", 0.5)
    assert material(server.requests[0])["answer"] == "Answer"


@pytest.mark.parametrize("task", [None, " ", {"task": "Task"}])
def test_a_task_that_is_not_text_is_refused_before_any_call(server, task):
    with pytest.raises(CritiqorError, match="text of a request"):
        SelfCritiqueAgent(model_name=server.model()).run(task)
    assert server.requests == []


def test_memory_is_saved_in_the_home_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    InsightMemory(7).save("~/memory.json")
    assert (tmp_path / "memory.json").is_file()
    assert InsightMemory.load("~/memory.json").capacity == 7
