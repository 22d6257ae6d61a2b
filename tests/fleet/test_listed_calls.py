"""Adding up from each run's list of calls gives what the evidence gives."""

import json
import subprocess
import sys

import pytest

from critiqor.events import Message, TokenUsage
from critiqor.fleet.spend import Spending, day_of
from critiqor.runs.finalize import finalize
from critiqor.settings import Price, Settings
from critiqor.testing import Trace
from tests.support.program import critiqor
from tests.support.stories import OPENCLAW, eventful, finalized, healthy
from tests.support.week import HOUR, stored


def listing(folder):
    return folder.path / ".calls.jsonl"


def figures(report):
    return {(name, key): value for name, row in report.rows.items() for key, value in vars(row).items()}


def total(store, **more):
    return sum(row.dollars for row in Spending(store.root, **more).by("run").rows.values())


@pytest.mark.parametrize("period", [(), (1_800_000_005, 1_800_004_000)])
@pytest.mark.parametrize("by", ["day", "run", "subagent"])
def test_the_lists_and_the_evidence_agree(store, by, period):
    folders = [finalized(store, eventful(seed).usage(cost_so_far=seed % 2 * 3.0)) for seed in range(4)]
    spending = Spending(store.root, read_only=True)
    from_lists = spending.by(by, *period)
    for folder in folders:
        listing(folder).unlink()
    assert from_lists.rows
    assert figures(spending.by(by, *period)) == pytest.approx(figures(from_lists))
    assert not any(listing(folder).exists() for folder in folders)


@pytest.mark.parametrize("damage", ["", "{}", "[1]\n[", None])
def test_a_damaged_list_is_made_again(store, damage):
    path = listing(finalized(store, healthy()))
    whole = path.read_text()
    path.write_text(whole[:-30] if damage is None else damage)
    assert Spending(store.root).by("agent").rows["openclaw"].dollars == 0.02
    assert path.read_text() == whole


@pytest.mark.parametrize("is_sealed", [True, False])
def test_a_call_before_a_logs_first_date_belongs_to_that_date_and_not_to_the_import(store, is_sealed):
    events = [TokenUsage(input=5, cost=1), Message(role="assistant", text="Hi", time=1_700_000_000)]
    folder = store.create(OPENCLAW, events=events)
    if is_sealed:
        finalize(folder, Settings())
    assert list(Spending(store.root).by("day").rows) == [day_of(1_700_000_000)]


def test_a_new_price_reaches_a_stored_run(store):
    finalized(store, Trace().user("Hi").usage(10**6, 0, model="home-made"))
    assert total(store, prices={"home-made": Price(input=2, output=2)}) == 2
    assert total(store) == 0


def test_a_run_that_goes_on_after_it_was_sealed_is_counted_in_full(store):
    folder = finalized(store, healthy())
    folder.unseal()
    folder.append([TokenUsage(input=5, cost=1)])
    assert total(store) == pytest.approx(1.02)
    finalize(folder, Settings())
    assert total(store) == pytest.approx(1.02)


def test_cost_has_rows_by_run_project_and_sub_agent_up_to_a_time(store, tmp_path):
    run = Trace().user("Research").usage(cost=1).session("scout", parent="main").usage(cost=2)
    stored(store, run.session("main").wait(5 * HOUR).usage(cost=8), 1)
    stored(store, healthy(), 4, cwd="/srv/api")

    def rows(by):
        printed = critiqor("cost", "--by", by, "--until", "2h", "--json", cwd=tmp_path).stdout
        return {row[by]: row["dollars"] for row in json.loads(printed)}

    assert rows("run") == {"run_001": 3, "run_002": 0.02}
    assert rows("project") == {"shop": 3, "api": 0.02}
    assert rows("subagent") == {"run_001/scout": 2, "none": 1.02}
    assert "before --until" in critiqor("cost", "--since", "1h", "--until", "2h", cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("command", "spared"),
    [("cost", "pydantic"), ("runs", "critiqor.events"), ("digest", "critiqor.events")],
)
def test_a_command_over_stored_runs_starts_lightly(store, tmp_path, command, spared):
    stored(store, healthy(), 1)
    program = [sys.executable, "-X", "importtime", "-m", "critiqor", command]
    done = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "$0.02" in done.stdout
    assert not {spared, "genai_prices", "rich"} & set(done.stderr.split())
