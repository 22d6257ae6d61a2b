import pytest

from tests.critic.endpoint import scripted_server


@pytest.fixture(autouse=True)
def _without_the_users_keys(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "OLLAMA_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("critiqor.critic.model.FIRST_WAIT", 0)
    pytest.importorskip("openai")
    with scripted_server() as running:
        yield running
