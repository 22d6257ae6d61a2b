import pytest
from playwright.sync_api import expect

from critiqor.events import ToolCallEvent, ToolOutputEvent
from critiqor.testing import Trace
from tests.support.dashboards import faulty
from tests.support.stories import finalized, healthy, looping
from tests.web.pages import go_to, region, rows, visit

pytestmark = pytest.mark.real("chromium")


def test_evidence_folds_searches_filters_and_diffs(page, server, store):
    finalized(store, faulty())
    visit(page, server, "run_id=run_001&view=evidence")
    expect(region(page, "Timeline")).to_contain_text("Sub-agent 1")
    expect(rows(page)).to_have_count(12)
    page.get_by_role("button", name="14 calls").click()
    expect(region(page, "Events")).to_contain_text("38 rows")
    page.get_by_role("searchbox").fill("time: 1.7s")
    expect(rows(page)).to_have_count(1)
    rows(page).get_by_role("link").click()
    detail = region(page, "Event detail")
    detail.get_by_text("Raw JSON").click()
    expect(detail.get_by_text('"exit_code": 1')).to_be_visible()
    detail.get_by_role("link", name="Diff with previous call").click()
    expect(detail.locator("pre del")).to_have_text("6s")
    expect(detail.locator("pre ins")).to_have_text("7s")
    expect(detail).to_contain_text("Arguments Identical")
    page.get_by_role("combobox", name="Agent").select_option(label="Sub-agent 1")
    expect(page.get_by_text("No event matches.")).to_be_visible()


def test_a_json_result_is_laid_out_and_no_number_is_rounded(page, server, store):
    result = '{"id": 1234567890123456789, "flights": [{"price": 25.10, "seats": []}]}'
    finalized(store, Trace().tool("book", {"chat": 9007199254740993}, returns=result))
    visit(page, server, "run_id=run_001&event=e1")
    blocks = region(page, "Event detail").locator("div.block pre")
    expect(blocks).to_have_count(2)
    assert blocks.all_inner_texts() == [
        "chat: 9007199254740993",
        "id: 1234567890123456789\nflights:\n  - price: 25.10\n    seats: []",
    ]


def test_a_link_reaches_an_event_deep_inside_a_long_loop(page, server, store):
    finalized(store, looping(1000))
    visit(page, server, "run_id=run_001&event=e2401")
    expect(region(page, "Event detail")).to_contain_text("e2400 and e2401")
    expect(rows(page).locator("[aria-current=true]")).to_be_in_viewport()
    assert rows(page).count() < 60


def test_a_link_to_a_progress_event_brings_those_into_the_list(page, server, store):
    finalized(store, healthy().state("model_start"))
    visit(page, server, "run_id=run_001&event=e7")
    expect(rows(page).locator("[aria-current=true]")).to_contain_text("Model start")
    page.get_by_role("button", name="Progress events").click()
    expect(rows(page)).to_have_count(5)


def test_the_keyboard_alone_reaches_an_event(page, server, store):
    finalized(store, faulty())
    visit(page, server, "run_id=run_001&view=evidence")
    expect(rows(page)).to_have_count(12)
    page.keyboard.press("/")
    page.keyboard.type("changes.md")
    expect(page.get_by_role("searchbox")).to_have_value("changes.md")
    page.go_back()
    expect(rows(page)).to_have_count(12)
    rows(page).first.get_by_role("link").focus()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(region(page, "Event detail")).to_contain_text("path: package.json")
    page.keyboard.press("Escape")
    expect(region(page, "Event detail")).to_be_hidden()


def test_a_diff_shows_what_the_text_alone_would_hide(page, server, store):
    run = Trace().tool("lint", {"n": "42"}, returns="done", exit_code=0)
    run.tool("lint", {"n": 42}, returns="done", exit_code=2)
    for name in "ab":
        run.add(ToolCallEvent(call_id=name, tool=f"fetch_{name}"))
        run.add(ToolOutputEvent(call_id=name, text="start … end", size=90_000, sha256=name * 64))
    finalized(store, run)
    detail = region(page, "Event detail")
    visit(page, server, "run_id=run_001&event=e3&against=e1")
    for verdict in ("Arguments Changed", "Result Identical", "Tool and status Changed"):
        expect(detail).to_contain_text(verdict)
    expect(detail.locator("pre del").last).to_have_text("0")
    expect(detail.locator("pre ins").last).to_have_text("2")
    visit(page, server, "run_id=run_001&event=e5")
    detail.get_by_role("link", name="Diff with another row").click()
    rows(page).last.get_by_role("link").click()
    expect(detail).to_contain_text("Result Changed in the part cut at recording")


def test_a_search_goes_by_what_the_rows_show(page, server, store):
    run = Trace().session("main", agent="main").user("Find my order")
    run.tool("find", {"first_name": "Yusuf", "zip": "19122"}, returns={"city": "Zürich"})
    finalized(store, run.tool("git", {"command": "git switch\n  main"}).reply("Found it."))
    visit(page, server, "run_id=run_001&view=evidence")
    found = {
        "first_name: Yusuf": "find",
        "main": "git",
        "Zürich": "find",
        "user": "User",
        "switch main": "git",
    }
    for text, label in found.items():
        page.get_by_role("searchbox").fill(text)
        expect(rows(page).locator(".label")).to_have_text([label])


def test_back_and_reload_return_to_the_same_place_with_the_same_folds_open(page, server, store):
    finalized(store, looping(300))
    visit(page, server, "run_id=run_001&view=evidence")
    scroller = page.locator(".scroller")

    def expect_the_same_place():
        expect(region(page, "Events")).to_contain_text("601 rows")
        expect(scroller).to_have_js_property("scrollTop", 14_400)
        expect(rows(page).first).to_be_attached()

    page.get_by_role("button", name="300 calls").click()
    expect(region(page, "Events")).to_contain_text("601 rows")
    scroller.evaluate("list => list.scrollTo(0, 14400)")
    page.locator(".row[style*='top: 14472px'] a").click()
    expect(region(page, "Event detail")).to_be_visible()
    page.go_back()
    expect_the_same_place()
    page.get_by_role("button", name="Failed only").click()
    expect(region(page, "Events")).to_contain_text("300 rows")
    expect(scroller).to_have_js_property("scrollTop", 0)
    page.go_back()
    expect_the_same_place()
    page.get_by_role("searchbox").fill("private")
    expect(rows(page)).to_have_count(1)
    page.go_back()
    expect_the_same_place()
    go_to(page, "Cost")
    page.go_back()
    expect_the_same_place()
    page.reload()
    expect_the_same_place()


def test_the_keyboard_goes_from_a_row_to_its_diff_and_back(page, server, store):
    finalized(store, looping(100))
    visit(page, server, "run_id=run_001&view=evidence&failed=true")
    rows(page).first.get_by_role("link").focus()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    detail = region(page, "Event detail")
    expect(detail).to_be_focused()
    diff = detail.get_by_role("link", name="Diff with previous call")
    expect(diff).to_be_visible()
    for _ in range(1 + detail.locator(".citation").count() + 1):
        page.keyboard.press("Tab")
    expect(diff).to_be_focused()
    page.keyboard.press("Enter")
    expect(detail).to_contain_text("Arguments Identical")
    expect(detail).to_be_focused()
    page.keyboard.press("Escape")
    expect(detail).to_be_hidden()
    expect(rows(page).nth(2).get_by_role("link")).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Jump to the end")).to_be_focused()


def test_on_a_phone_every_row_can_be_picked_while_one_is_open(page, server, store):
    finalized(store, faulty())
    page.set_viewport_size({"width": 390, "height": 740})
    visit(page, server, "run_id=run_001&event=e3&against=e3")
    detail = region(page, "Event detail")
    expect(detail).to_contain_text("Pick any other row")
    rows(page).last.get_by_role("link").click()
    expect(detail).to_contain_text("All tests pass.")
    events = region(page, "Events").bounding_box()
    assert 0 <= events["y"] < events["y"] + events["height"] <= detail.bounding_box()["y"]


def test_a_fold_and_a_findings_evidence_hold_the_whole_loop_and_nothing_else(page, server, store):
    run = looping(100).tool("exec", {"command": "sleep 1"}, returns="", exit_code=0)
    finalized(store, looping(100, run))
    visit(page, server, "run_id=run_001&view=diagnosis")
    page.get_by_role("article", name="Tool loop").get_by_role("link", name="List its evidence").click()
    expect(region(page, "Events")).to_contain_text("200 rows")
    expect(page.get_by_text("it cites a sample")).to_be_visible()
    page.get_by_role("button", name="Clear").click()
    expect(page.get_by_role("button", name="200 calls")).to_be_visible()
    expect(rows(page).last).to_contain_text("sleep 1")


def test_times_carry_their_day_in_a_run_of_several_days(page, server, store):
    finalized(store, healthy().wait(3 * 86_400).user("And now?"))
    visit(page, server, "run_id=run_001&view=evidence")
    expect(rows(page).first).to_contain_text("Jan 15, 08:00")
    expect(rows(page).last).to_contain_text("Jan 18, 08:00")
    expect(region(page, "Timeline")).to_contain_text("Jan 18, 08:00")
