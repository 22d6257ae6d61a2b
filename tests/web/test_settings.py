"""Silence rules, prices and switched-off detectors, as the page shows and changes them."""

import pytest
from playwright.sync_api import expect

from critiqor.runs.finalize import finalize
from critiqor.settings import Settings
from critiqor.settings_file import load_settings
from critiqor.testing import Trace
from tests.support.stories import OPENCLAW, finalized, looping
from tests.web.pages import figure, go_to, region, visit

pytestmark = pytest.mark.real("chromium")

PRICE = '[prices."home-made"]\ninput = 1000\noutput = 0\n'


def settings_in(path, text):
    path.write_text(text)
    return load_settings(path)


def two_loops():
    run = looping(run=Trace().user("Show me the plan").usage(model="home-made"))
    return run.session("other").user("Build").tool("make", returns="Error: no rule", exit_code=2, times=9)


def mark(page, server, about="plan.txt"):
    visit(page, server, "run_id=run_001&view=diagnosis")
    card = page.get_by_role("article", name="Tool loop").filter(has_text=about)
    card.get_by_role("button", name="Mark as intended").click()
    expect(page.get_by_role("dialog")).to_contain_text("every future run of any agent")
    expect(page.get_by_role("dialog")).to_contain_text(str(server.supervisor.settings_watch.file))
    page.get_by_role("textbox", name="Reason").fill("It waits for the plan")
    page.get_by_role("button", name="Silence").click()
    expect(card).to_contain_text("Marked as intended: It waits for the plan")


def silenced(folder):
    return [finding.tool for finding in folder.diagnosis().findings if finding.silenced]


def test_a_mark_is_named_on_the_overview_and_can_be_undone_in_either_way(page, server, store, tmp_path):
    folder, file = finalized(store, looping()), tmp_path / "critiqor.toml"
    score = folder.diagnosis().trust_score
    ring = region(page, "Verdict").get_by_role("img")
    file.write_text("# Ours\n")
    mark(page, server)
    expect(page).to_have_title("run_001 · Diagnosis · Critiqor")
    go_to(page, "Overview")
    expect(region(page, "Left out of this verdict")).to_contain_text("Tool loopSilenced")
    assert folder.diagnosis().trust_score > score
    page.get_by_role("button", name="Undo").click()
    expect(ring).to_have_accessible_name(f"Trust score {score} of 100")
    assert file.read_text().strip() == "# Ours"
    mark(page, server)
    file.write_text("")
    visit(page, server)
    expect(ring).to_have_accessible_name(f"Trust score {score} of 100")
    assert folder.diagnosis().trust_score == score


def test_a_price_that_is_added_shows_on_reload(page, server, store, tmp_path):
    run = Trace().user("Hi").usage(1000, model="home-made").reply("Hello")
    finalized(store, run)
    store.create(OPENCLAW, events=run)
    for run_id in ("run_001", "run_002"):
        visit(page, server, f"run_id={run_id}&view=cost")
        expect(page.get_by_text("No price is known for home-made")).to_be_visible()
    (tmp_path / "critiqor.toml").write_text(PRICE)
    for run_id in ("run_001", "run_002"):
        visit(page, server, f"run_id={run_id}&view=cost")
        expect(figure(page, "Cost")).to_have_text("$1.00")


def test_a_mark_lasts_when_another_process_finalizes_the_run(page, server, store):
    folder = store.create(OPENCLAW, events=two_loops())
    with folder.recording():
        mark(page, server)
    finalize(folder, Settings())
    assert silenced(folder) == ["exec"]


def test_a_mark_keeps_the_runs_own_prices_and_brings_in_no_older_rule(page, server, store, tmp_path):
    folder = finalized(store, two_loops(), settings_in(tmp_path / "other.toml", PRICE))
    (tmp_path / "critiqor.toml").write_text('[[silence]]\ntool = "make"\n')
    mark(page, server)
    assert silenced(folder) == ["exec"]
    go_to(page, "Cost")
    expect(figure(page, "Cost")).to_have_text("$1.12")


def test_the_overview_names_a_detector_that_is_off_and_clears_no_mode(page, server, store):
    run = Trace().user("Wait").tool("status", returns="idle", times=12).reply("It is idle.")
    finalized(store, run, Settings(detectors={"tool_loop": {"enabled": False}}))
    visit(page, server)
    expect(region(page, "Left out of this verdict")).to_contain_text("Tool loopSwitched off")
    expect(region(page, "What was checked")).to_contain_text("Infinite tool loopChecked in part")
    expect(page.get_by_text("No sign of it")).to_have_count(0)
