import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from critiqor.runs.evaluations import Evaluation, store_evaluations
from critiqor.testing import Trace
from tests.support.dashboards import faulty
from tests.support.stories import OPENCLAW, finalized, healthy, looping
from tests.web.pages import visit

pytestmark = pytest.mark.real("chromium")

# Each address, with the last thing that it draws.
PLACES = {
    "run_id=run_006": ".entries",
    "run_id=run_006&view=diagnosis": "article",
    "run_id=run_006&view=why": ".node",
    "run_id=run_006&view=cost": "canvas",
    "run_id=run_006&event=e15": ".line[aria-current=true]",
    "run_id=run_006&event=e15&against=e12": "pre ins",
    "run_id=run_006&view=benchmarks": "table",
    "run_id=run_006&view=privacy": ".visibilities",
    "run_id=run_001": ".clean-modes",
    "run_id=run_007": ".points",
    "run_id=run_008": ".latest .line",
    "view=history&since=2020-01-01": "table",
    "since=2020-01-01": ".trends canvas",
}


@pytest.fixture
def _runs(server, store):
    for _ in range(5):
        finalized(store, healthy())
    statuses = ("passed", "failed", "not_judged", "not_applicable")
    evaluations = [Evaluation(evaluator=status, status=status, evidence=["e1"]) for status in statuses]
    store_evaluations(finalized(store, faulty()), evaluations)
    finalized(store, Trace())
    server.record(store.create(OPENCLAW, events=looping(4)))


def serious_violations(page):
    return [
        (violation["id"], node["html"], node["failureSummary"])
        for violation in Axe().run(page).response["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]


@pytest.mark.usefixtures("_runs")
@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 1280), ("light", 400)])
def test_no_serious_violation_and_no_sideways_scrolling(page, server, theme, width):
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": width, "height": 800})
    problems = {}
    for query, last_drawn in PLACES.items():
        visit(page, server, query)
        expect(page.locator(last_drawn).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= width, query
        problems[query] = serious_violations(page)
    visit(page, server, "run_id=run_006&view=diagnosis")
    page.get_by_role("button", name="Mark as intended").first.click()
    problems["dialog"] = serious_violations(page)
    assert {place: found for place, found in problems.items() if found} == {}
