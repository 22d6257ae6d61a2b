import os

import pytest

pytest.register_assert_rewrite("tests.frameworks.contract", "tests.frameworks.shop")

# Set before any framework is imported: nothing may leave the machine.
os.environ.update(
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_TRACKING="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TRACING_ENABLED="false",
    LANGCHAIN_TRACING_V2="false",
    LANGSMITH_TRACING="false",
    MASTRA_TELEMETRY_DISABLED="1",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    OPENAI_API_KEY="scripted",
    NO_PROXY="127.0.0.1",
)


@pytest.fixture(scope="session")
def model_url():
    from tests.frameworks.shop import scripted_model

    with scripted_model() as url:
        yield url


@pytest.fixture(autouse=True)
def _in_a_scratch_home(monkeypatch, tmp_path, model_url):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("OPENAI_BASE_URL", model_url)
