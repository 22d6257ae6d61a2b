import json
import shutil
from pathlib import Path
from typing import get_args

import pytest
from pydantic import ValidationError

from critiqor.cli.commands.runs import OUTCOMES
from critiqor.diagnosis import OutcomeState, Source
from critiqor.events import Message
from critiqor.fleet.search import RunFilter, current_summaries
from critiqor.runs.finalize import finalize
from critiqor.runs.store import RunStore
from critiqor.runs.summary import summarize
from critiqor.settings import Settings, Silence
from critiqor.testing import Trace, diagnose
from tests.support.program import critiqor
from tests.support.stories import finalized, healthy, looping
from tests.support.week import a_week, stored

RELEASED = Path(__file__).parents[1] / "promises" / "stored" / "0.2.0" / "runs"


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    store = RunStore(tmp_path_factory.mktemp("week") / "runs")
    a_week(store)
    return store


@pytest.mark.parametrize(
    ("conditions", "numbers"),
    [
        ({"agent": "Codex"}, [5]),
        ({"project": "API"}, [5]),
        ({"outcome": "unverified"}, [6]),
        ({"fault": "tool-loop", "project": "shop"}, [1, 2, 3]),
        ({"q": "Tool loop codex"}, [5]),
        ({"q": "rename"}, [6]),
        ({"needs_look": True, "since": "24h"}, [5]),
        ({"since": "2d", "until": "4.5h"}, [4, 5]),
        ({"agent": "claude"}, []),
    ],
)
def test_a_filter_finds_its_runs(week, conditions, numbers):
    found = filter(RunFilter(**conditions).matches, current_summaries(week, Settings))
    assert [int(run.run_id[4:]) for run in found] == numbers


def test_a_count_says_what_choosing_that_value_would_find(week):
    runs = current_summaries(week, Settings)
    wanted = RunFilter(agent="codex", fault="tool_loop")
    counts = wanted.counts(runs)
    assert [(count.name, count.runs) for count in counts["agent"]] == [("claude-code", 3), ("codex", 1)]
    for facet, values in counts.items():
        for count in values:
            assert sum(map(wanted.model_copy(update={facet: count.name}).matches, runs)) == count.runs


def test_runs_offers_every_outcome():
    assert get_args(OutcomeState) == OUTCOMES


def test_a_time_that_cannot_be_read_is_refused_with_the_ways_to_write_one():
    with pytest.raises(ValidationError, match="year-month-day"):
        RunFilter(since="last night")


def test_a_summary_holds_every_fault_but_a_silenced_one(store):
    run = looping().reply("Done. All tests pass.")
    names = [fault.name for fault in summarize(finalized(store, run)).faults]
    assert names[0] == "tool_loop"
    assert len(names) > 1
    quiet = finalized(store, run, Settings(silence=[Silence(detector="tool_loop")]))
    assert [fault.name for fault in summarize(quiet).faults] == names[1:]


def test_a_summary_names_the_leading_agent_and_what_its_sub_agents_spent(store):
    run = Trace().session("a", agent="main").user("Research").usage(cost=1)
    run.session("b", parent="a", agent="scout").usage(cost=2).usage(model="home-made")
    summary = summarize(finalized(store, run))
    assert (summary.agent_name, summary.subagents.dollars, summary.subagents.lower_bound) == (
        "openclaw/main",
        2,
        True,
    )
    assert all(RunFilter(agent=name).matches(summary) for name in ("openclaw", "main", "openclaw/main"))


def test_an_undated_log_has_no_start_and_is_found_by_when_it_was_stored(store):
    folder = store.create(Source(), key="import:a", events=[Message(role="assistant", text="Hello")])
    finalize(folder, Settings())
    assert summarize(folder).started_at is None
    assert RunFilter(since="1h").matches(summarize(folder))


def test_a_summary_of_the_last_release_gains_its_faults_and_stays_as_it_was(tmp_path):
    (folder, *_) = RunStore(shutil.copytree(RELEASED, tmp_path / "runs")).all()
    assert RunFilter(fault="tool_loop", needs_look=True).matches(summarize(folder))
    name = f"{folder.id}/summary.json"
    assert (tmp_path / "runs" / name).read_bytes() == (RELEASED / name).read_bytes()


def test_runs_finds_a_live_run_by_a_fault_that_it_has_now(store, tmp_path):
    stored(store, healthy(), 1)
    with stored(store, looping(), 0, final=False).recording():
        (run,) = json.loads(critiqor("runs", "--fault", "tool_loop", "--json", cwd=tmp_path).stdout)
    assert (run["run_id"], run["status"], run["project"]) == ("run_002", "live", "shop")


def test_runs_leads_with_the_outcome_and_counts_what_it_lists(week):
    heading, row, *rest = critiqor(
        "runs", "rename", "--since", "1d", cwd=week.root.parent
    ).stdout.splitlines()
    assert heading.split()[:2] == ["Run", "Outcome"]
    assert row.split()[:2] == ["run_006", "unverified"]
    assert all(text in row for text in ("claude-code", "shop", "$0.50", "Rename the helper"))
    assert {"1 of 8 runs", "Outcome  unverified 1"} <= set(rest)


def test_runs_that_finds_nothing_says_what_there_is(week):
    assert "claude-code 7, codex 1" in critiqor("runs", "--agent", "claude", cwd=week.root.parent).stdout


@pytest.mark.parametrize(
    "preamble", ["", "[Mon 2026-04-27 02:16 EDT] ", "<pr_description>\nConsider the following description:\n"]
)
def test_a_task_is_listed_without_the_words_that_every_request_opens_with(preamble):
    assert diagnose(Trace().user(f"{preamble}Mend the parser. {'More. ' * 20}")).title.startswith("Mend the")
