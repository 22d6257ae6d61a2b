import os

import pytest
from hypothesis import HealthCheck, settings

from tests import parts

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("real"):
        for name in marker.args:
            if parts.find(name) is None:
                pytest.skip(f"needs {name}; .ci/run installs it")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CRITIQOR_TEST_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped where every real part should be present: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _away_from_the_users_settings(monkeypatch):
    for name in ("CRITIQOR_CONFIG", "CRITIQOR_RUNS_DIR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def store(tmp_path):
    """An empty runs folder, where commands started in `tmp_path` look for it."""
    from critiqor.runs.store import RunStore

    return RunStore(tmp_path / "runs")
