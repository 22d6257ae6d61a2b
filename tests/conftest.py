import os
import signal
import tempfile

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

USERS_OWN = (
    *("CRITIQOR_CONFIG", "CRITIQOR_HOOK_SOCKET", "CRITIQOR_PRIVATE", "CRITIQOR_RUNS_DIR", "XDG_DATA_HOME"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "HERMES_HOME", "OPENCLAW_"),
)
"""With one of these set, a test that has a home of its own would still reach the user's files."""


def pytest_configure(config):
    """Keeps the tests away from the user's own runs, settings and agents, from their import on."""
    for name in list(os.environ):
        if name.startswith(USERS_OWN):
            del os.environ[name]
    never_set_up = tempfile.TemporaryDirectory(prefix="critiqor-tests-")
    config.add_cleanup(never_set_up.cleanup)
    os.environ["CRITIQOR_HOME"] = never_set_up.name
    # Under nohup or in the background these are ignored, which the programs that tests signal would inherit.
    for number in (signal.SIGHUP, signal.SIGINT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_addoption(parser):
    parser.addoption("--slow-agents", action="store_true", help="also run the tests of the slow real agents")


def _real_parts(item):
    return [name for marker in item.iter_markers("real") for name in marker.args]


def pytest_collection_modifyitems(config, items):
    """Deselects, because a skip is a failure in CI."""
    if not config.getoption("--slow-agents"):
        slow = [item for item in items if any(parts.PARTS[name].slow for name in _real_parts(item))]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]


def pytest_runtest_setup(item):
    for lack in filter(None, map(parts.lack, _real_parts(item))):
        pytest.skip(f"{lack}; see docs/contributing.md")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CRITIQOR_TEST_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped where every real part should be present: {report.longrepr}"
    return report


@pytest.fixture
def store(tmp_path):
    """An empty runs folder, where commands started in `tmp_path` look for it."""
    from critiqor.runs.store import RunStore

    return RunStore(tmp_path / "runs")
