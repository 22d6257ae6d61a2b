import json
import time

import pytest

from critiqor.alerts.digest import due_digest
from critiqor.cli.columns import width_of
from critiqor.cli.digest_markdown import markdown
from critiqor.cli.digest_screen import screen
from critiqor.events import Message
from critiqor.fleet.digest import digest_of
from critiqor.fleet.search import current_summaries
from critiqor.fleet.spend import Spending
from critiqor.plugins import detector_named, profile_of
from critiqor.runs.store import RunStore
from critiqor.settings import Alerts, Price, Settings
from critiqor.testing import Trace
from tests.support.listening import webhook
from tests.support.program import critiqor
from tests.support.stories import healthy, looping
from tests.support.week import HOUR, a_week, stored, unchecked_edit


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    store = RunStore(tmp_path_factory.mktemp("week") / "runs")
    a_week(store)
    return store


def digest(store, hours=24, prices=None):
    summaries = current_summaries(store, Settings)
    return digest_of(summaries, Spending(store.root, prices or {}), time.time() - hours * HOUR)


def shown(store, **more):
    return "\n".join(screen(digest(store, **more), 120, 40))


def test_the_digest_agrees_with_runs_and_cost(week):
    def ask(*args):
        return json.loads(critiqor(*args, "--json", cwd=week.root.parent).stdout)

    found, runs = ask("digest"), ask("runs", "--since", "24h")
    assert (found["runs"], len(runs)) == (4, 4)
    assert [look["run_id"] for look in found["looks"]] == [r["run_id"] for r in runs if r["needs_look"]]
    dollars = sum(row["dollars"] for row in ask("cost", "--since", "24h"))
    assert [found["spend"]["dollars"], dollars, sum(r["cost"] for r in runs)] == pytest.approx([0.66] * 3)
    assert found["spend_before"]["dollars"] == 0.02


def test_a_digest_with_only_an_end_covers_the_day_before_it(tmp_path):
    period = json.loads(critiqor("digest", "--until", "2020-02-02", "--json", cwd=tmp_path).stdout)
    assert period["until"] - period["since"] == 24 * HOUR


def test_a_long_session_is_charged_to_the_periods_in_which_it_spent(store):
    stored(store, Trace().user("Watch").usage(cost=4).wait(30 * HOUR).usage(cost=1).reply("Quiet."), 1)
    assert "$1.00; $4.00 in the period before (-75%)" in shown(store)


def test_an_unpriced_call_makes_a_lower_bound_until_it_is_given_a_price(store):
    stored(store, healthy(), 30)
    stored(store, unchecked_edit().usage(10**6, 0, model="home-made"), 1)
    assert "at least $0.50; $0.02 in the period before\n" in shown(store)
    assert "1 run costing at least $0.50" in shown(store)
    assert "Spend  $2.50;" in shown(store, prices={"home-made": Price(input=2, output=2)})


def test_calls_without_token_counts_are_not_free(store):
    stored(store, Trace().user("Hi").usage(0, 0).reply("Hello."), 1)
    assert "Spend  unknown" in shown(store)


def test_a_run_whose_log_counts_no_tokens_is_not_passed_over_in_silence(store):
    stored(store, healthy(), 2)
    stored(store, Trace().user("Look").tool("Read", {"file_path": "a"}).reply("Seen."), 1)
    assert "$0.02; none in the period before; 1 run counted no tokens" in shown(store)


def test_a_fix_is_a_line_for_the_instructions_file_of_each_agent_that_needs_it(week):
    fix = next(fix for fix in digest(week, 7 * 24).fixes if fix.fault == "tool_loop")
    assert (fix.runs, fix.into, fix.dollars) == (4, ["CLAUDE.md", "AGENTS.md"], pytest.approx(0.48))
    assert fix.paste.startswith("If a call gives the same result twice")


def test_a_fix_is_a_setting_where_the_agent_has_one(store):
    stored(store, looping(), 1, "openclaw")
    (fix,) = digest(store).fixes
    assert (fix.paste, fix.into) == ("openclaw config set tools.loopDetection.enabled true", ["a terminal"])
    assert all(map(detector_named, profile_of("openclaw").commands))


@pytest.mark.parametrize(("edits", "cost", "first"), [(1, 0.1, "tool_loop"), (12, 0.1, "unverified")])
def test_a_mild_habit_outranks_one_grave_fault_only_when_it_touches_far_more(store, edits, cost, first):
    stored(store, looping(), 2)
    for _ in range(edits):
        stored(store, unchecked_edit(cost), 1)
    assert digest(store).fixes[0].fault == first


@pytest.mark.parametrize(("cost", "first"), [(0.1, "tool_loop"), (9, "unverified")])
def test_dollars_count_as_well_as_runs(store, cost, first):
    stored(store, looping(), 2)
    for _ in range(5):
        stored(store, unchecked_edit(cost), 1)
    assert digest(store).fixes[0].fault == first


def test_a_rate_shows_that_a_fault_became_rarer(week):
    trend = next(trend for trend in digest(week).trends if trend.fault == "tool_loop")
    assert [(rate.with_fault, rate.runs) for rate in trend.rates[3:]] == [(3, 3), (0, 0), (0, 1), (1, 4)]


def test_idle_heartbeats_that_each_look_harmless_are_added_up(store):
    for hours in range(6, 0, -1):
        beat = Trace().user("Check HEARTBEAT.md", trigger="heartbeat").usage(60_000, cost=0.2)
        stored(store, beat.reply("HEARTBEAT_OK"), hours, "openclaw")
    assert "6 heartbeat runs did no work" in shown(store)
    assert "isolatedSession" in markdown(digest(store))


def test_the_digest_says_what_the_guard_did(store):
    run = looping().state("guard_blocked", reason="Loop").state("guard_blocked", reason="Loop")
    stored(store, run.state("guard_stopped", reason="Loop", dry_run=True), 1)
    assert "Guard  refused 2 calls, would have acted 1 time" in shown(store)


@pytest.mark.parametrize(("width", "height"), [(80, 24), (120, 30), (200, 60)])
def test_it_fits_the_screen_and_keeps_each_paste_whole(week, width, height):
    found = digest(week, 7 * 24)
    found.looks, found.trends, found.fixes = found.looks * 9, found.trends * 9, (found.fixes * 3)[:3]
    found.looks[0].why = "漢字" * 90
    lines = screen(found, width, height)
    assert sum(-(-width_of(line) // width) or 1 for line in lines) < height
    assert {fix.paste for fix in found.fixes} <= {line.strip() for line in lines}


def test_with_no_runs_it_says_how_to_get_some(tmp_path):
    done = critiqor("digest", cwd=tmp_path)
    assert (done.returncode, "critiqor diagnose" in done.stdout) == (0, True)


def test_a_quiet_period_points_to_the_latest_runs(week):
    assert "holds 8 runs" in shown(week, hours=1)
    assert due_digest(week, Settings(), time.time() - HOUR, time.time()) is None


def test_agent_text_stays_text(store):
    run = Trace().add(Message(role="user", text="![x](http://a) `a|b` <img> \x1b[2J"))
    stored(store, looping(run=run), 1, cwd="/tmp/\x1b[31m|x")
    assert "\x1b" not in shown(store) + markdown(digest(store))
    (row,) = [line for line in markdown(digest(store)).splitlines() if line.startswith("| run_001")]
    assert row.replace("\\|", "").count("|") == 8
    assert "![x]" not in row
    assert "<img>" not in row


def test_an_alert_quotes_a_run_only_where_that_is_allowed(week):
    def body(**rules):
        return due_digest(week, Settings(alerts=Alerts(**rules)), time.time() - 24 * HOUR, time.time()).body

    assert "tool_loop" in body()
    assert "plan.txt" not in body()
    assert "plan.txt" in body(include_text=True)


def test_send_gives_the_digest_to_each_destination(week, tmp_path):
    with webhook() as hook:
        (tmp_path / "critiqor.toml").write_text(f'[alerts]\nwebhooks = ["{hook.url}"]\n')
        done = critiqor("digest", "--send", "--json", "--runs-dir", week.root, cwd=tmp_path)
    (alert,) = hook.received
    assert (alert["kind"], alert["dollars"]) == ("digest", json.loads(done.stdout)["spend"]["dollars"])
