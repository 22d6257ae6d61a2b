import pytest
from playwright.sync_api import expect

from tests.support.dashboards import ESCAPES_SPELLED, MARKUP, faulty, unruly
from tests.support.program import critiqor
from tests.support.stories import OPENCLAW, finalized
from tests.web.pages import SECTIONS, figure, go_to, region, rows, visit

pytestmark = pytest.mark.real("chromium")


def open_export(page, tmp_path, *options):
    assert critiqor("report", "run_001", "-o", "report.html", *options, cwd=tmp_path).returncode == 0
    page.goto((tmp_path / "report.html").as_uri())


def test_the_exported_file_works_from_disk(page, store, tmp_path):
    finalized(store, faulty())
    open_export(page, tmp_path)
    page.get_by_role("link", name="See the evidence").click()
    expect(region(page, "Event detail")).to_contain_text("Cannot find module 'stripe'")
    expect(rows(page)).to_have_count(12)
    page.get_by_role("searchbox").fill("Time: 1.7s")
    expect(rows(page)).to_have_count(1)
    page.reload()
    expect(rows(page)).to_have_count(1)
    for section in SECTIONS:
        go_to(page, section)
        expect(
            page.get_by_role("button", name="Mark as intended").or_(page.get_by_role("radio"))
        ).to_have_count(0)
    page.go_back()
    expect(figure(page, "Difficulty")).to_be_visible()


def test_an_open_run_exported_without_content_still_shows_its_shape(page, store, tmp_path):
    store.create(OPENCLAW, events=faulty())
    open_export(page, tmp_path, "--no-content")
    expect(page.get_by_text("Exported without prompts or outputs")).to_be_visible()
    page.get_by_role("link", name="See the evidence").click()
    expect(page.get_by_role("button", name="14 calls")).to_be_visible()
    expect(region(page, "Event detail")).to_contain_text("Exit code1")
    expect(region(page, "Timeline")).to_contain_text("Sub-agent 1")


@pytest.mark.parametrize("exported", [False, True])
def test_markup_and_escapes_show_as_text(page, server, store, tmp_path, exported):
    finalized(store, unruly())
    open_export(page, tmp_path) if exported else visit(page, server)
    page.get_by_role("link", name="See the evidence").click()
    expect(region(page, "Event detail").locator("pre").first).to_have_text(
        f"command: {ESCAPES_SPELLED}{MARKUP}"
    )
    for section in SECTIONS if exported else [*SECTIONS, "Run History"]:
        go_to(page, section)
        expect(page.get_by_role("main")).to_contain_text(f"{ESCAPES_SPELLED}</script><img")
        assert not set(page.get_by_role("main").inner_text()) & set("\x1b\x07\x9b\u202e")
        expect(page.locator("img")).to_have_count(0)
    assert page.evaluate("window.obeyed") is None
