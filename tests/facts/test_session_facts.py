"""Memory, skills and the context, as a detector from outside sees them."""

from dataclasses import dataclass

import pytest

from critiqor.detector import (
    Detector,
    ErrorEvent,
    MemoryEvent,
    MemoryUse,
    Message,
    Mishap,
    Run,
    Series,
    SkillEvent,
    SkillRead,
)
from critiqor.testing import Trace, diagnose


def observed(trace):
    """Each use of memory or of a skill, and the session as it stood at the end."""
    uses, runs = [], []

    @dataclass
    class Recorder(Detector):
        def observe(self, use: MemoryUse | SkillRead, run: Run):
            uses.append(use)

        def finish(self, run):
            runs.append(run)

    diagnose(trace, Recorder)
    return uses, runs[0]


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ({"path": "/w/MEMORY.md", "content": "tea"}, ("write", "MEMORY.md", True)),
        ({"path": "memory/may.md", "content": "tea", "append": True}, ("write", "memory/may.md", False)),
        ({"path": "MEMORY.md", "old": "coffee", "new": "tea"}, ("write", "MEMORY.md", False)),
        ({"command": "cd memory && echo tea > may.md"}, ("write", "memory/may.md", True)),
        ({"command": ["bash", "-lc", "echo tea | tee -a MEMORY.md"]}, ("write", "MEMORY.md", False)),
        ({"command": "cat MEMORY.md"}, ("get", "MEMORY.md", False)),
        ({"command": "wc -l MEMORY.md"}, None),
        ({"path": "docs/memory/heap.md"}, None),
        ({"path": "src/memory/pool.py"}, None),
    ],
)
def test_a_memory_file_is_followed_through_any_tool(args, expected):
    uses, _ = observed(Trace("generic").tool("tool", args))
    assert [(use.action, use.file, use.replaces) for use in uses] == ([expected] if expected else [])


def test_a_use_recorded_twice_is_given_once_and_one_that_only_the_runtime_knows_cites_its_call():
    run = Trace("generic").tool("memory_search", {"query": "tea"}, returns={"results": []})
    run.add(MemoryEvent(action="search", hits=0, call_id=run.events[-1].call_id)).tool("look")
    uses, _ = observed(run.add(MemoryEvent(action="search", hits=2, call_id=run.events[-1].call_id)))
    assert [(use.result, len(use.events)) for use in uses] == [("nothing", 2), ("ok", 2)]


def test_skills_are_known_from_the_offer_the_prompt_the_request_and_the_reads():
    trace = Trace().add(SkillEvent(action="offered", skills=["Week_Plan"]))
    trace.add(Message(role="system", text="See skills/slides/SKILL.md")).user("Use the invoices skill.")
    trace.tool("exec", {"command": "cd skills && sed -n 1,80p maps/SKILL.md"}, returns="# Maps")
    reads, run = observed(trace.tool("exec", {"command": "ls skills/tides/SKILL.md"}))
    assert [(read.name, read.text) for read in reads] == [("maps", "# Maps")]
    assert (run.skills.offered, run.skills.loaded, run.skills.asked) == ({"week-plan"}, {"maps"}, "invoices")
    assert run.skills.known == {"week-plan", "slides", "invoices", "maps"}


def test_the_context_knows_what_filled_it_until_the_next_step_after_a_compaction():
    trace = Trace().usage(300_000).tool("status", returns="x" * 5000, times=4).tool("look").compaction()
    context = observed(trace)[1].context
    assert (context.window, context.shortened_at) == (1_000_000, trace.events[-1].seq)
    assert (context.culprit().count, context.culprit().total) == (4, 20_000)
    assert observed(trace.tool("look"))[1].context.culprit() is None


def test_a_prompt_that_halves_is_a_compaction_unless_the_model_changed():
    assert observed(Trace().usage(90_000).usage(9000))[1].context.compaction.seq == 2
    assert observed(Trace().usage(90_000).usage(9000, model="small"))[1].context.compaction is None


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("prompt is too long", "overflow"),
        ("Request was aborted", "abort"),
        ("Aborted: timed out", "other"),
        ("429 You exceeded your quota", "account"),
        ("401 invalid key", "login"),
        ("Overloaded", "capacity"),
    ],
)
def test_an_error_is_of_one_kind(message, kind):
    assert Mishap(ErrorEvent(message=message)).kind == kind


def test_a_series_counts_all_and_keeps_little():
    series = Series()
    for seq in range(1, 1001):
        series.add(Message(role="user", seq=seq), 2)
    assert (series.count, series.total, series.key, series.latest.seq) == (1000, 2000, "e1", 1000)
    assert len(series.events) == 20
    series.clear()
    assert not series
