import json
import time
from contextlib import asynccontextmanager

import anyio
import pytest

from critiqor.alerts import outbox
from critiqor.alerts.destinations import Destination, Rejected, destinations
from critiqor.alerts.message import Alert
from critiqor.errors import CritiqorError
from critiqor.events import ToolCallEvent
from critiqor.hooks import Question
from critiqor.live.supervisor import supervise
from critiqor.live.watchers import add_watchers, guarding
from critiqor.runs.finalize import finalize
from critiqor.settings import Alerts, Budget, Settings, Silence
from critiqor.testing import Trace
from tests.support.listening import until, webhook
from tests.support.program import critiqor
from tests.support.stories import OPENCLAW, finalized, healthy, looping


@pytest.fixture(autouse=True)
def _patient_exit_and_quick_retries(monkeypatch):
    monkeypatch.setattr(outbox, "FIRST_RETRY_SECONDS", 0.02)
    monkeypatch.setattr(outbox, "GRACE_SECONDS", 60)


@asynccontextmanager
async def watching(store, folder, *hooks, include_text=False, **settings):
    alerts = Alerts(webhooks=[hook.url for hook in hooks], include_text=include_text)
    async with supervise(store, Settings(alerts=alerts, **settings)) as supervisor:
        add_watchers(supervisor)
        run = supervisor.record(folder)
        await run.caught_up.wait()
        yield run


async def play(store, folder, story, *hooks, **settings):
    async with watching(store, folder, *hooks, **settings) as run:
        for start in range(0, len(story), 6):
            folder.append(story[start : start + 6])
            lines = folder.events_path.read_bytes().count(b"\n")
            await until(lambda lines=lines: run.seq >= lines)


async def test_a_growing_incident_is_one_alert_even_across_a_restart(store):
    folder, story = store.create(OPENCLAW), looping(30).events
    with webhook() as hook:
        await play(store, folder, story[:46], hook)
        await play(store, folder, story[46:], hook)
    [alert] = hook.received
    assert (alert["kind"], alert["run_id"]) == ("incident", "run_001")
    assert alert["dollars"] > 0
    assert "critiqor show run_001" in alert["fix"]


@pytest.mark.parametrize("include_text", [False, True])
async def test_an_alert_quotes_the_run_only_when_asked(store, include_text):
    with webhook() as hook:
        await play(store, store.create(OPENCLAW), looping().events, hook, include_text=include_text)
    assert len(hook.received) == 1
    assert ("plan.txt" in json.dumps(hook.received)) == include_text


async def test_healthy_runs_and_silenced_findings_send_nothing(store):
    with webhook() as hook:
        await play(store, store.create(OPENCLAW), healthy().events, hook)
        await play(store, store.create(OPENCLAW), looping().events, hook, silence=[Silence(tool="exec")])
    assert hook.attempts == 0


async def test_a_dead_endpoint_is_retried_and_delays_neither_the_pipeline_nor_another_endpoint(store):
    folder = store.create(OPENCLAW)
    with webhook(refusals=10**6) as dead, webhook() as working:
        async with watching(store, folder, dead, working) as run:
            folder.append(looping())
            await until(lambda: dead.attempts >= 3 and working.received)
            folder.append(healthy())
            await until(lambda: run.seq == len(looping().events + healthy().events))
        dead.refusals = 0
        async with watching(store, folder, dead, working):
            await until(lambda: dead.received)
    assert dead.received == working.received
    assert len(working.received) == 1


async def test_a_budget_sends_its_warning_and_its_end(store):
    story = Trace().usage(cost=4.5).events, Trace().usage(cost=1).events
    folder = store.create(OPENCLAW)
    with webhook() as hook:
        async with watching(store, folder, hook, budgets=[Budget(dollars=5)]):
            for sent, events in enumerate(story, 1):
                folder.append(events)
                await until(lambda sent=sent: len(hook.received) == sent)
    assert [(a["kind"], a["severity"]) for a in hook.received] == [("budget", "low"), ("budget", "high")]


async def test_a_pattern_across_runs_is_sent_when_its_latest_run_is_finalized(store):
    finalized(store, looping())
    folder = store.create(OPENCLAW, events=looping())
    with webhook() as hook:
        async with watching(store, folder, hook):
            await anyio.to_thread.run_sync(finalize, folder, Settings())
            await until(lambda: len(hook.received) == 2)
    assert [alert["kind"] for alert in hook.received] == ["incident", "pattern"]


async def test_a_run_that_is_finalized_as_the_monitor_exits_still_sends_its_last_alerts(store):
    finalized(store, looping())
    folder = store.create(OPENCLAW, events=looping())
    with webhook() as hook:
        async with watching(store, folder, hook) as run:
            await until(lambda: hook.received)
            run.stopping = True
            await run.ended.wait()
            finalize(folder, Settings())
    assert [alert["kind"] for alert in hook.received] == ["incident", "pattern"]


async def test_a_fault_that_shows_only_at_the_end_is_sent_without_waiting_for_finalize(store):
    story = Trace().user("Cancel my order").reply("Shall I cancel order 7?").user("Yes, go ahead.")
    with webhook() as hook:
        alerts = Alerts(webhooks=[hook.url], minimum_severity="low")
        async with supervise(store, Settings(alerts=alerts)) as supervisor:
            add_watchers(supervisor)
            run = supervisor.record(store.create(OPENCLAW, events=story))
            await supervisor.release(run)
            assert run.snapshot().findings == []
            assert [finding.detector for finding in run.finish().findings] == ["no_answer"]
    assert [alert["kind"] for alert in hook.received] == ["incident"]


async def test_an_alert_that_is_rejected_does_not_hold_up_the_next(tmp_path):
    taken = []

    def send(alert):
        if alert.id == "too large":
            raise Rejected("it answered 413")
        taken.append(alert.id)

    destination = Destination("key", "picky", send)
    box = outbox.Outbox(tmp_path, [destination])
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(box.deliver, destination)
        for name in ("too large", "next"):
            box.post(Alert(id=name, kind="incident", severity="high", cause="c", fix="f"))
        await until(lambda: taken)
        tasks.cancel_scope.cancel()
    assert taken == ["next"]


@asynccontextmanager
async def delivering(folder, **alerts):
    """Gives the function that posts an alert of some name."""
    (destination,) = destinations(Alerts(**alerts))
    box = outbox.Outbox(folder, [destination])
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(box.deliver, destination)
        yield lambda name: box.post(Alert(id=name, kind="incident", severity="high", cause=name, fix="f"))
        tasks.cancel_scope.cancel()


async def test_an_alert_that_apprise_cannot_send_does_not_hold_up_a_later_one(tmp_path, monkeypatch, caplog):
    pytest.importorskip("apprise")
    monkeypatch.setattr(outbox, "FIRST_RETRY_SECONDS", 3600)
    with webhook(refusals=2, status=400) as service:
        async with delivering(tmp_path, apprise=[service.url.replace("http", "json")]) as post:
            post("refused")
            await until(lambda: "is retried" in caplog.text)
            post("later")
            await until(lambda: service.received)
    assert "later" in service.received[0]["message"]


async def test_a_webhook_is_left_alone_for_as_long_as_it_asks(tmp_path, caplog):
    with webhook(refusals=1, status=429, headers={"Retry-After": "900"}) as hook:
        async with delivering(tmp_path, webhooks=[hook.url]) as post:
            post("first")
            await until(lambda: "is retried" in caplog.text)
    assert ("in 900 s" in caplog.text, hook.attempts) == (True, 1)


@pytest.mark.parametrize(("status", "is_followed"), [(307, True), (308, True), (302, False)])
async def test_a_redirect_is_followed_if_it_keeps_the_body(tmp_path, caplog, status, is_followed):
    with webhook() as new, webhook(refusals=10**6, status=status, headers={"Location": new.url}) as old:
        async with delivering(tmp_path, webhooks=[old.url]) as post:
            post("moved")
            await until(lambda: new.received or f"answered {status}" in caplog.text)
    assert [alert["id"] for alert in new.received] == ["moved"] * is_followed


def test_a_webhook_whose_port_cannot_be_is_refused_before_anything_is_sent():
    with pytest.raises(CritiqorError, match="not a URL"):
        destinations(Alerts(webhooks=["http://127.0.0.1:99999/"]))


def test_agent_text_mentions_nobody_in_a_chat_message():
    body = Alert(id="a", kind="incident", severity="high", cause="@everyone <!here> \x1b[2J", fix="f").body
    assert not any(live in body for live in ("@everyone", "<!here>", "\x1b"))


def test_the_test_command_reaches_a_webhook_and_apprise_and_names_what_failed(tmp_path):
    pytest.importorskip("apprise")
    with webhook() as hook, webhook() as service, webhook(refusals=9) as dead:
        (tmp_path / "critiqor.toml").write_text(
            f'[alerts]\nwebhooks = ["{hook.url}", "{dead.url}/secret"]\n'
            f'apprise = ["{service.url.replace("http", "json")}"]\n'
        )
        result = critiqor("alerts", "test", cwd=tmp_path)
    assert (result.returncode, hook.received[0]["kind"]) == (1, "test")
    assert "Alerts reach you here." in service.received[0]["message"]
    assert "webhook 2 (127.0.0.1): it answered 503" in result.stderr
    assert "secret" not in result.stdout + result.stderr


@asynccontextmanager
async def guarded(store, hook, story, **settings):
    """Gives a function that asks the guard about the run, as a hook would."""
    settings = Settings(alerts=Alerts(webhooks=[hook.url]), guard={"mode": "on"}, **settings)
    async with supervise(store, settings) as supervisor, guarding(supervisor) as guard:
        run = supervisor.record(store.create(OPENCLAW, events=Trace().user("Fix the cart")))
        await run.caught_up.wait()

        async def ask(*more, **question):
            run.folder.append(more)
            await run.catch_up()
            return await guard.decide("any", Question(session="main", **question), time.time() + 600)

        await ask(moment="turn")
        await ask(*story, moment="finish")
        yield ask


async def test_an_alert_says_that_the_guard_acted(store):
    call = ToolCallEvent(tool="exec", args={"command": "cat plan.txt"})
    with webhook() as hook:
        async with guarded(store, hook, looping(5)) as ask:
            for _ in range(3):
                await ask(moment="call", call=call)
            await until(lambda: hook.received)
    [alert] = hook.received
    assert alert["guard"] == "The guard refused 2 calls and ended the turn."
    assert Alert(**alert).body.startswith("Outcome: running.\n")


async def test_a_budget_that_the_guard_held_does_not_advise_the_guard(store):
    with webhook() as hook:
        async with guarded(store, hook, Trace().usage(cost=2), budgets=[Budget(dollars=1)]):
            await until(lambda: hook.received)
    [alert] = hook.received
    assert alert["guard"] == "The guard stopped the run."
    assert "--guard" not in alert["fix"]


@pytest.mark.parametrize("answer", ["One test still fails.", "All tests pass."])
async def test_a_false_claim_that_is_put_right_wakes_nobody(store, answer):
    story = (
        Trace().tool("exec", {"command": "pytest"}, returns="1 failed", exit_code=1).reply("All tests pass.")
    )
    with webhook() as hook:
        async with guarded(store, hook, story) as ask:
            assert await ask(moment="finish", reply="All tests pass.")
            await ask(*Trace().reply(answer), moment="finish", reply=answer)
            await until(lambda: hook.received or "fails" in answer)
    unrepentant = ["The guard sent the reply back, and the agent did not put it right."]
    assert [alert["guard"] for alert in hook.received] == ([] if "fails" in answer else unrepentant)
