import time
from datetime import datetime, timedelta
from datetime import time as at

import pytest

from critiqor.alerts.schedule import last_period
from critiqor.runs.store import RunStore
from tests.service.machine import unit_running, without_a_manager
from tests.support.listening import webhook
from tests.support.program import critiqor, eventually
from tests.support.stories import finalized, looping


@pytest.fixture
def in_berlin():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.usefixtures("in_berlin")
@pytest.mark.parametrize(
    ("now", "end", "hours"),
    [
        ("2026-06-10 07:59", "2026-06-09 08:00", 24),
        ("2026-06-10 08:00", "2026-06-10 08:00", 24),
        ("2026-03-29 23:00", "2026-03-29 08:00", 23),
    ],
)
def test_the_digest_is_of_the_latest_day_that_ended_at_its_time(now, end, hours):
    since, until = last_period(at(8), datetime.fromisoformat(now))
    assert (datetime.fromtimestamp(until), until - since) == (datetime.fromisoformat(end), hours * 3600)


@pytest.mark.slow
def test_the_service_sends_the_digest_that_it_missed_and_not_again_after_a_restart(tmp_path):
    home = tmp_path / "home"
    env = {"HOME": str(home), "PATH": ""}
    without_a_manager(env)
    store, story = RunStore(home / ".local/share/critiqor/runs"), list(looping())
    for second, event in enumerate(story):
        event.time = time.time() - 6 * 3600 + second
    finalized(store, story)
    an_hour_ago = f"{datetime.now() - timedelta(hours=1):%H:%M}"
    with webhook() as hook:
        critiqor("setup", "--yes", "--alert", hook.url, "--digest-at", an_hour_ago, cwd=tmp_path, env=env)
        for _ in range(2):
            with unit_running(home) as service:
                eventually(lambda: hook.received and not list(store.root.glob(".alerts/????????????/[!.]*")))
                service.terminate()
                assert service.wait(60) == 0
    assert [(alert["kind"], "run_001" in alert["cause"]) for alert in hook.received] == [("digest", True)]
    assert "plan.txt" not in str(hook.received)
