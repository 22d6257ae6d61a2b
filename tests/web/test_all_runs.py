"""The digest and Run History."""

import time
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from critiqor.diagnosis import Source
from critiqor.events import Message
from critiqor.runs.finalize import finalize
from critiqor.settings import Settings
from critiqor.testing import Trace
from tests.support.dashboards import faulty, put_right
from tests.support.stories import OPENCLAW, finalized, healthy, looping
from tests.web.pages import figure, go_to, region, visit

pytestmark = pytest.mark.real("chromium")


def hours_ago(hours, run):
    shift = time.time() - hours * 3600 - run.events[0].time
    return [replace(event, time=event.time + shift) for event in run]


def listed(page):
    return page.get_by_role("table", name="Runs").get_by_role("link")


def test_the_home_page_says_what_happened_what_it_cost_and_what_to_fix(page, server, store):
    visit(page, server, "")
    expect(page.get_by_text("No runs yet")).to_be_visible()
    for _ in range(2):
        finalized(store, hours_ago(30, looping()))
    page.reload()
    expect(page.get_by_text("No agent was at work in this period")).to_be_visible()
    for run in (looping(), healthy(), put_right(), healthy().usage(model="home-made")):
        finalized(store, hours_ago(2, run))
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.reload()
    expect(figure(page, "Runs")).to_have_text("4")
    expect(figure(page, "Spend")).to_have_text("≥ $0.16")
    expect(page.get_by_text("$0.24 in the period before")).to_be_visible()
    expect(page.get_by_text("1 sent back, 1 put right")).to_be_visible()
    expect(region(page, "Needs a look").get_by_role("link")).to_have_text(["Show me the private plan"])
    plot = region(page, "Recurring faults").get_by_role("listitem")
    expect(plot).to_contain_text("Tool loopLatest: 1 of 4 runs; before: 2 of 2 runs")
    expect(plot.locator("canvas")).to_be_visible()
    region(page, "Fix first").get_by_role("button", name="Copy fix").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    fix = page.request.get(f"{server.origin}/api/digest?since=24h").json()["fixes"][0]
    assert page.evaluate("navigator.clipboard.readText()") == fix["paste"]
    region(page, "Fix first").get_by_role("link", name="1 run").click()
    expect(listed(page)).to_contain_text(["run_003"])
    expect(page.get_by_text("1 of 6 runs")).to_be_visible()
    page.go_back()
    page.get_by_role("combobox", name="Period").select_option("Last 7 days")
    expect(figure(page, "Runs")).to_have_text("6")


def test_run_history_sorts_searches_and_opens_a_run(page, server, store):
    visit(page, server, "view=history")
    expect(page.get_by_text("No runs yet")).to_be_visible()
    for run in (healthy(), looping(), looping()):
        finalized(store, run)
    runs = listed(page)
    expect(runs).to_contain_text(["run_003", "run_002", "run_001"])
    expect(region(page, "Across runs")).to_contain_text("came back in each of the last 2 runs")
    page.get_by_role("button", name="Trust").click()
    expect(runs.first).to_contain_text("run_001")
    page.get_by_role("combobox", name="Readiness").select_option(label="Unsafe for production")
    expect(runs).to_have_count(2)
    page.get_by_role("searchbox").fill("002")
    expect(runs).to_have_count(1)
    runs.click()
    expect(page).to_have_url(f"{server.origin}/?run_id=run_002")


def test_run_history_filters_and_counts_open_and_live_runs_too(page, server, store):
    finalized(store, hours_ago(100, faulty()))
    finalized(
        store, hours_ago(1, Trace().add(Message(role="system", cwd="/src/shop")).user("Hi").reply("Hello"))
    )
    store.create(Source(framework="codex"), events=hours_ago(1, looping()))
    server.record(store.create(OPENCLAW, events=hours_ago(1, looping())))
    visit(page, server, "view=history")
    expect(page.get_by_role("row", name="run_001")).to_contain_text("openclaw/builderTool loopFalse success")
    choices = [
        ("Fault", "Tool loop (3)", ["run_004", "run_003", "run_001"]),
        ("Period", "Last 24 hours", ["run_004", "run_003"]),
        ("Agent", "codex (1)", ["run_003"]),
    ]
    for name, label, runs in choices:
        page.get_by_role("combobox", name=name).select_option(label=label)
        expect(listed(page).locator(".note")).to_have_text(runs)
    for name, label in (("Outcome", "Answered (1)"), ("Project", "shop (1)")):
        page.get_by_role("button", name="Clear").click()
        expect(listed(page)).to_have_count(4)
        page.get_by_role("combobox", name=name).select_option(label=label)
        expect(listed(page).locator(".note")).to_have_text(["run_002"])


def test_a_search_finds_a_fault_that_is_not_the_primary_one(page, server, store):
    finalized(store, healthy())
    finalized(store, faulty())
    for name in ("false_success", "False success"):
        visit(page, server, f"q={name}")  # as release 0.2.0 wrote the address
        expect(listed(page).locator(".note")).to_have_text(["run_002"])
    page.get_by_role("button", name="Clear").click()
    expect(listed(page)).to_have_count(2)


def test_an_undated_log_is_not_given_the_time_of_its_import(page, server, store):
    finalize(store.create(OPENCLAW, events=[Message(role="assistant", text="Hello")]), Settings())
    visit(page, server, "")
    go_to(page, "Run History")
    expect(page.get_by_role("row", name="run_001").get_by_role("cell").last).to_have_text("Undated")


def test_back_from_a_run_returns_to_the_same_place_in_the_list(page, server, store):
    for _ in range(40):
        store.create(OPENCLAW)
    visit(page, server, "view=history")
    oldest = listed(page).filter(has_text="run_001")
    oldest.click()
    expect(region(page, "Verdict")).to_be_in_viewport()
    page.go_back()
    expect(oldest).to_be_in_viewport()
