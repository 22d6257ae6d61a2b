"""The guard, budgets and alerts in a program of one's own. tests/frameworks has them in each framework."""

from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from critiqor import CallRefused, Critiqor, RunStopped, attach_critiqor, monitor, places, wrap_tool
from tests.support.listening import webhook

GUARDED = 'guard.mode = "on"\n'
A_DOLLAR = "budgets = [{ dollars = 1 }]\n"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("critiqor.alerts.outbox.GRACE_SECONDS", 60)


def spend(settings):
    """The dimes that an agent gets to spend, of a hundred, though it catches every error of its tools."""
    Path("critiqor.toml").write_text(settings)
    dimes = 0
    with suppress(RunStopped), monitor("Read the pages") as recorder:
        while dimes < 100:
            dimes += 1
            recorder.record("llm_call", model="m", usage={"input_tokens": 10}, cost=0.101)
            with suppress(Exception):
                wrap_tool("read", lambda page: f"page {page}")(dimes)
    return dimes


@pytest.mark.parametrize(
    ("settings", "dimes"),
    [
        (GUARDED + A_DOLLAR, 10),
        ("", 100),
        (A_DOLLAR, 100),
        ('guard.mode = "dry-run"\n' + A_DOLLAR, 100),
        (GUARDED + "guard.budgets = false\n" + A_DOLLAR, 100),
    ],
)
def test_a_budget_holds_under_the_guard(settings, dimes):
    assert spend(settings) == dimes
    assert not Path("runs").exists()


def test_a_budget_that_is_only_reported_is_logged(caplog):
    spend(A_DOLLAR)
    assert "used up the budget of $1.00" in caplog.text


def test_a_days_budget_is_shared_by_runs():
    settings = GUARDED + 'budgets = [{ dollars = 1, per = "day" }]'
    assert [spend(settings), spend(settings)] == [10, 1]
    with pytest.raises(RunStopped, match="Today the agents have spent"):
        Critiqor(pytest.fail).run("The agent is not called.")


def test_the_settings_that_setup_wrote_are_not_a_programs_own(tmp_path, monkeypatch):
    monkeypatch.setenv("CRITIQOR_HOME", str(tmp_path))
    places.setup_record().touch()
    assert spend(GUARDED + A_DOLLAR) == 100


def test_a_loop_is_refused_and_then_ended_with_one_alert():
    calls, errors = [], []

    def find(order):
        calls.append(order)
        raise LookupError("no such order")

    def agent(prompt):
        for _ in range(30):
            try:
                wrap_tool("find", find)("A17")
            except (LookupError, CallRefused) as error:
                errors.append(type(error))

    with webhook() as hook:
        Path("own.toml").write_text(f'{GUARDED}alerts.webhooks = ["{hook.url}"]')
        with pytest.raises(RunStopped, match="the loop went on"):
            Critiqor(agent, config="own.toml").run("Where is order A17?")
    assert (len(calls), errors[5:]) == (5, [CallRefused, CallRefused])
    assert [alert["guard"] for alert in hook.received] == ["The guard refused 2 calls and ended the turn."]
    assert Path("runs", hook.received[0]["run_id"], "diagnosis.json").exists()


def test_an_agent_that_only_has_a_tracer_is_held_too():
    Path("critiqor.toml").write_text(GUARDED + A_DOLLAR)
    callbacks = {}
    with attach_critiqor(SimpleNamespace(on=callbacks.__setitem__)):
        callbacks["llm_call"](model="m", usage={"input_tokens": 10}, cost=0.6)
        with pytest.raises(RunStopped):
            callbacks["llm_call"](model="m", usage={"input_tokens": 11}, cost=0.6)
