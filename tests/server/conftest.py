import httpx
import pytest

from tests.support.dashboards import served


@pytest.fixture
def server(store):
    with served(store) as running:
        yield running


@pytest.fixture
def api(server):
    """A client that holds the token."""
    with httpx.Client(base_url=f"{server.origin}/api/", timeout=60, trust_env=False) as client:
        client.headers["x-critiqor-token"] = client.get("session").json()["token"]
        yield client
