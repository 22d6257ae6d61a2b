import csv
import json
import os
import time
from datetime import datetime

import pytest

from critiqor.diagnosis import Source
from critiqor.events import TokenUsage
from critiqor.fleet.pruning import prune
from critiqor.fleet.spend import Spending
from critiqor.live.supervisor import supervise
from critiqor.live.watchers import add_watchers
from critiqor.settings import Retention, Settings
from critiqor.testing import Trace
from tests.support.listening import until
from tests.support.program import critiqor
from tests.support.stories import OPENCLAW, finalized, healthy, looping


def noon(day):
    return datetime(2026, 3, day, 12).timestamp()


@pytest.fixture
def cost(store, tmp_path):
    chat = Trace().session("a", agent="main").user("Hi")
    finalized(store, chat.usage(cost=1, model="big", time=noon(1)).usage(cost=2, model="big", time=noon(2)))
    nightly = Trace().session("b", agent="=cmd()").user("Report", trigger="cron")
    store.create(OPENCLAW, events=nightly.usage(model="home-made", job="nightly", time=noon(2)))
    return lambda *args: critiqor("cost", *args, cwd=tmp_path)


def test_a_day_with_an_unpriced_call_has_no_total_but_shows_what_is_known(cost):
    rows = json.loads(cost("--json").stdout)
    assert [(r["day"], r["tokens"], r["dollars"], r["known_dollars"]) for r in rows] == [
        ("2026-03-01", 1050, 1, 1),
        ("2026-03-02", 2100, None, 2),
    ]
    assert "$3.00 + 1 unpriced call" in cost().stdout


@pytest.mark.parametrize(
    ("by", "names"),
    [("model", ["big", "home-made"]), ("trigger", ["user", "cron"]), ("job", ["none", "nightly"])],
)
def test_cost_splits_dearest_first(cost, by, names):
    assert [row[by] for row in json.loads(cost("--by", by, "--json").stdout)] == names


def test_csv_since_a_date_keeps_agent_text_as_text(cost):
    rows = csv.DictReader(cost("--by", "agent", "--since", "2026/3/2", "--csv").stdout.splitlines())
    assert [(row["agent"], row["dollars"]) for row in rows] == [("main", "2.0"), ("'=cmd()", "")]


def test_an_ambiguous_date_is_refused(cost):
    result = cost("--since", "01/02/2026")
    assert result.returncode == 2
    assert "year-month-day" in result.stderr


def calls_at(*seconds, session="agent:main:main", output=5):
    return [
        TokenUsage(model="big", input=100, output=output, time=noon(1) + second, session=session)
        for second in seconds
    ]


def calls_counted(store):
    return sum(spend.calls for spend in Spending(store.root).by("model").rows.values())


def test_a_session_recorded_live_and_imported_is_paid_for_once(store):
    store.create(Source(path="s1.jsonl"), key="import:a", events=calls_at(-1800, 0.2, 3.1, 4, session="s1"))
    store.create(OPENCLAW, events=calls_at(0, 3))
    assert calls_counted(store) == 4


def test_calls_that_only_look_alike_are_all_paid_for(store):
    for _ in range(2):
        store.create(OPENCLAW, events=calls_at(0))
    store.create(Source(path="a"), key="import:a", events=calls_at(0, session="other", output=6))
    store.create(Source(path="b"), key="import:b", events=calls_at(1800))
    store.create(Source(path="c"), key="import:c", events=calls_at(1800))
    assert calls_counted(store) == 5


def test_a_log_without_times_that_is_followed_twice_and_imported_is_paid_for_once(store):
    calls = [TokenUsage(input=100, source_ref=line) for line in (2, 4)]
    for key in (None, None, "import:a"):
        store.create(Source(path="chat.jsonl"), key=key, events=calls)
    store.create(Source(path="other.jsonl"), key="import:b", events=calls[:1])
    assert calls_counted(store) == 3


def aged(folder, days):
    for path in folder.path.iterdir():
        os.utime(path, (time.time() - days * 86_400,) * 2)
    return folder


def test_prune_removes_old_finalized_runs_and_never_an_open_one(store, tmp_path):
    old, unfinished = aged(finalized(store, healthy()), 40), aged(store.create(OPENCLAW), 40)
    recent = finalized(store, healthy())
    assert "Would remove run_001" in critiqor("prune", "--days", 30, "--dry-run", cwd=tmp_path).stdout
    assert store.all() == [old, unfinished, recent]
    critiqor("prune", "--days", 30, cwd=tmp_path)
    assert store.all() == [unfinished, recent]


def test_prune_by_size_removes_the_oldest_first(store):
    folders = [finalized(store, looping()) for _ in range(4)]
    one_run = sum(path.stat().st_size for path in folders[0].path.iterdir())
    prune(store, Retention(megabytes=2.5 * one_run / 10**6))
    assert store.all() == folders[2:]


def test_prune_without_a_limit_removes_nothing(store, tmp_path):
    folder = aged(finalized(store, healthy()), 400)
    assert critiqor("prune", cwd=tmp_path).returncode == 2
    assert critiqor("prune", "--days", "nan", cwd=tmp_path).returncode == 2
    assert store.all() == [folder]


async def test_retention_prunes_while_watching(store):
    old, recent = aged(finalized(store, healthy()), 40), finalized(store, healthy())
    async with supervise(store, Settings(retention=Retention(days=30))) as supervisor:
        add_watchers(supervisor)
        await until(lambda: not old.path.exists())
    assert store.all() == [recent]
