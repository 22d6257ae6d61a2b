import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from critiqor import patience
from critiqor.analysis import engine
from critiqor.detector import Detector, Step
from critiqor.plugins import Plugin, installed_detectors
from critiqor.runs import watchdog
from critiqor.runs.finalize import finalize
from critiqor.settings import Settings
from tests.support.stories import OPENCLAW, looping


class Spins(Detector):
    def observe(self, step: Step, run):
        while True:
            try:  # noqa: SIM105
                sum(range(100))
            except Exception:
                pass


class Sleeps(Detector):
    def observe(self, step: Step, run):
        time.sleep(3600)


class Backtracks(Detector):
    def observe(self, step: Step, run):
        re.fullmatch(r"(a+)+b", "a" * 80)


class NeverFinishes(Detector):
    def observe(self, step: Step, run):
        return ()

    def finish(self, run):
        time.sleep(3600)


class Hoards(Detector):
    def __init__(self):
        self.kept = []

    def observe(self, step: Step, run):
        self.kept.append(b"x" * 2**20)


@pytest.fixture
def finalize_beside(store, monkeypatch):
    monkeypatch.setattr(patience, "CHECK_SECONDS", 0.2)
    monkeypatch.setattr(watchdog, "_banished", set())
    monkeypatch.setattr(watchdog, "MOST_BYTES_HELD", 8 * 2**20)
    monkeypatch.setattr(watchdog, "GROWTH_BETWEEN_WEIGHINGS", 0)
    monkeypatch.setattr(watchdog, "SECONDS_BETWEEN_LOOKS", 0)

    def run(detector):
        plugins = (*installed_detectors(), Plugin("faulty", "test", detector))
        monkeypatch.setattr(engine, "installed_detectors", lambda: plugins)
        diagnosis = finalize(store.create(OPENCLAW, events=looping(30)), Settings())
        assert diagnosis.failures[0].mode == "infinite_tool_loop"
        return {status.name: status.error for status in diagnosis.detectors if status.error}

    return run


@pytest.mark.parametrize("detector", [Spins, Sleeps, Backtracks, NeverFinishes])
def test_a_detector_that_hangs_is_switched_off_and_the_others_go_on(finalize_beside, detector):
    errors = finalize_beside(detector)
    assert list(errors) == ["faulty"]
    assert "did not return" in errors["faulty"]


@pytest.mark.parametrize("detector", [Spins, Sleeps, NeverFinishes])
def test_a_hang_is_ended_off_the_main_thread_too(finalize_beside, detector):
    with ThreadPoolExecutor(1) as pool:
        assert "did not return" in pool.submit(finalize_beside, detector).result()["faulty"]


def test_the_next_run_does_not_wait_for_it_again(finalize_beside):
    assert "at event" in finalize_beside(Sleeps)["faulty"]
    assert "earlier in this process" in finalize_beside(Sleeps)["faulty"]


def test_a_detector_that_leaks_is_switched_off(finalize_beside):
    assert finalize_beside(Hoards) == {"faulty": "it held more than 8 MiB of memory"}
