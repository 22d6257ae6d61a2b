import json

import pytest
from playwright.sync_api import expect

from critiqor.index.client import KEY_VARIABLE, IndexClient
from critiqor.settings import Index, Settings
from tests.index import payloads
from tests.index.servers import running_index
from tests.support.dashboards import served
from tests.support.program import critiqor
from tests.support.stories import finalized, healthy
from tests.web.pages import figure, region, visit

pytestmark = pytest.mark.real("chromium")


def test_benchmarks_show_a_real_index_and_survive_its_going_away(page, store, tmp_path, monkeypatch):
    finalized(store, healthy())
    with running_index(tmp_path / "index.db") as index:
        key = index.key("acme")
        monkeypatch.setenv(KEY_VARIABLE, key)
        with IndexClient(index.url, key) as client:
            client.ingest(payloads.run(agent_id="a", agent_name="Steady", trust_score=95, failure_causes=[]))
            failures = [{"type": "infinite_tool_loop", "severity": "high"}]
            client.ingest(
                payloads.run(agent_id="b", agent_name="<b>Loopy", trust_score=40, failure_causes=failures)
            )
        settings = Settings(index=Index(url=index.url, category="coding"))
        with served(store, settings) as server:
            visit(page, server, "run_id=run_001&view=benchmarks")
            agents = region(page, "Leaderboard: coding").get_by_role("link")
            expect(agents).to_have_text(["Steady", "<b>Loopy"])
            expect(region(page, "What fails most")).to_contain_text("Infinite tool loop1 run50%")
            agents.last.click()
            expect(region(page, "<b>Loopy")).to_contain_text("Reliability40 × 40%16.0")
    page.requests_may_fail = True
    with served(store, settings, server.port):
        page.reload()
        expect(page.get_by_text(f"No answer from the index at {index.url}")).to_be_visible()
        expect(figure(page, "Score")).to_have_text("100")


def test_a_published_run_is_not_called_private_until_it_has_been_withdrawn(page, server, store, tmp_path):
    finalized(store, healthy())
    card = region(page, "Visibility")
    with running_index(tmp_path / "index.db") as index:
        publish = ["publish", "run_001", "--to", index.url, "--key", index.key("acme")]
        visit(page, server, "run_id=run_001&view=privacy")
        page.get_by_role("radio", name="Public").check()
        expect(card).to_contain_text('visibility: "public"')
        sent = json.loads(critiqor(*publish, "--dry-run", cwd=tmp_path).stdout)
        assert [line.partition(":")[0] for line in card.locator("pre").inner_text().splitlines()] == [*sent]
        assert critiqor(*publish, cwd=tmp_path).returncode == 0
        page.get_by_role("radio", name="Private").check()
        expect(card).to_contain_text(f"This run is still public at {index.url}")
        expect(card).to_contain_text(f"To withdraw it from others: critiqor publish run_001 --to {index.url}")
        assert critiqor(*publish, cwd=tmp_path).returncode == 0
        expect(card).to_contain_text(f"This run is published at {index.url} as private.")
