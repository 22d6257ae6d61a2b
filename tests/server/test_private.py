import re

import httpx
import pytest

from tests import parts
from tests.support.program import eventually, serving
from tests.support.stories import finalized, healthy

ROUTES = ["/", "/static/app.js", "/api/session", "/api/runs", "/api/runs/run_001/diagnosis"]


def test_a_private_dashboard_answers_only_to_its_token(store, tmp_path):
    finalized(store, healthy())
    with (
        serving("dashboard", "--private", cwd=tmp_path) as (_, origin, lines),
        httpx.Client(base_url=origin, trust_env=False, timeout=60) as client,
    ):
        url = lines[-1].split()[-1]
        token = url.partition("token=")[2]
        for route in [*ROUTES, "/api/runs/run_001/stream", "/?token=", "/?token=%C3%A9", f"/?token={token}x"]:
            refusal = client.get(route)
            assert (refusal.status_code, "whole address" in refusal.text) == (403, True), route
            assert token not in refusal.text

        diagnosis = "/api/runs/run_001/diagnosis"
        assert client.get(diagnosis, params={"token": token}).json()["run_id"] == "run_001"
        assert client.get(diagnosis, headers={"x-critiqor-token": token}).json()["run_id"] == "run_001"

        assert client.get(url).headers["location"] == "/?run_id=run_001"
        assert {client.get(route).status_code for route in ROUTES} == {200}  # by the cookie
        assert client.post("/api/runs/run_001/visibility", json={"visibility": "public"}).status_code == 403


@pytest.mark.real("chromium")
def test_the_browser_gets_in_with_no_token_on_its_command_line(store, tmp_path, monkeypatch):
    from playwright.sync_api import sync_playwright

    finalized(store, healthy())
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\nprintf %s "$1" > {opened}.part && mv {opened}.part {opened}\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    with serving("dashboard", "--private", cwd=tmp_path, browser=True), sync_playwright() as playwright:
        eventually(opened.exists)
        door = store.root / ".open.html"
        assert (opened.read_text(), door.stat().st_mode & 0o077) == (door.as_uri(), 0)

        page = playwright.chromium.launch(executable_path=parts.find("chromium")).new_page()
        with page.expect_response(re.compile("/api/runs/run_001$"), timeout=120_000) as record:
            page.goto(door.as_uri(), wait_until="commit")
        assert record.value.ok
        assert page.url.endswith("/?run_id=run_001")
