from urllib.parse import urlsplit

import pytest

from tests import parts
from tests.support.dashboards import served

PATIENCE_MS = 60_000


# Not for the session: Playwright holds an event loop open, and async tests elsewhere need their own.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=parts.find("chromium"))


@pytest.fixture
def server(store):
    with served(store) as running:
        yield running


@pytest.fixture
def page(browser, server):
    """Fails its test on a console error, or on a request to any host but the one that it was opened from.

    A test that makes requests fail on purpose sets `page.requests_may_fail`. It asks for `server` so that it
    is closed first.
    """
    # Without motion, so that no position or colour is read in the middle of a transition.
    context = browser.new_context(
        viewport={"width": 1280, "height": 800}, reduced_motion="reduce", timezone_id="UTC", locale="en-US"
    )
    context.set_default_timeout(PATIENCE_MS)
    page = context.new_page()
    page.requests_may_fail = False
    errors, hosts = [], set()
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    yield page
    own_host = urlsplit(page.url).netloc
    context.close()
    excused = "Failed to load resource" if page.requests_may_fail else ()
    assert [error for error in errors if not error.startswith(excused)] == []
    assert hosts - {""} <= {own_host}
