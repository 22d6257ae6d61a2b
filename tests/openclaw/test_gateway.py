"""A real Gateway with the installed plugin, followed by `critiqor watch`. The tests share one Gateway."""

import json
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from critiqor.live.controls import control_path, control_state, resume_run, stop_run
from critiqor.runs.evidence import read_events
from critiqor.runs.finalize import finalize
from critiqor.runs.store import RunStore
from critiqor.settings import Guard, Settings
from critiqor_adapters.openclaw.revisions import ask_for_revisions
from tests.openclaw import loops, stories
from tests.openclaw.gateway import Gateway, Watch, key_of
from tests.openclaw.home import Home, findings, recorded_calls, recorded_tokens, states, until
from tests.openclaw.model import ScriptedModel, say, shell, wrapped
from tests.support.listening import webhook

pytestmark = [pytest.mark.real("openclaw"), pytest.mark.timeout(1200)]

ONE_CALL = 10_000


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with ScriptedModel() as model:
        home = Home(
            tmp_path_factory.mktemp("home"),
            model,
            plugins={"allow": ["memory-core"]},
            agents={"defaults": {"compaction": {"keepRecentTokens": 50}}},
        )
        home.critiqor("plugin", "install")
        (home.state / "critiqor").mkdir(exist_ok=True)
        ask_for_revisions(home.state / "critiqor", Guard(mode="on"))  # as an earlier guarded `watch` has
        home.env["CRITIQOR_HOOK_SECONDS"] = "10"
        with Gateway(home) as running:
            yield running


@pytest.fixture
def model(gateway):
    return gateway.home.model


@pytest.fixture
def start_watch(gateway, tmp_path):
    """Each test has a runs folder of its own, and starts with an empty spool."""
    home = gateway.home
    home.store = RunStore(tmp_path / "runs")
    for leftover in home.state.glob("critiqor/spool/*"):
        leftover.unlink()

    def start(*options, settings=""):
        (tmp_path / "critiqor.toml").write_text(settings)
        places = ["--runs-dir", home.store.root, "--config", tmp_path / "critiqor.toml"]
        return watches.enter_context(Watch(home, *places, *options))

    with ExitStack() as watches:
        yield start


def spending(calls):
    """Work that goes well, at a known price."""
    steps = [shell(f"echo step {n}", prompt_tokens=ONE_CALL, cached_tokens=0) for n in range(calls - 1)]
    return [*steps, say("Those were the steps.", prompt_tokens=ONE_CALL, cached_tokens=0)]


def test_each_failure_mode_is_provoked_and_found(gateway, start_watch):
    watch = start_watch()
    for story in stories.FAILURES:
        gateway.ask(story.__name__, *story(gateway.home))
        assert story.__name__ in {finding.mode for finding in findings(watch.run_of(story.__name__))}


def test_the_guard_ends_each_kind_of_loop(gateway, model, start_watch):
    watch = start_watch("--guard")
    for loop in loops.LOOPS:
        prompt = model.script(f"Loop {loop.__name__}.", watch.pacing(loop.__name__, loop()))
        gateway.ask(loop.__name__, prompt)
        run = watch.run_of(loop.__name__)
        assert len(model.calls(prompt)) <= 10, loop
        assert states(run, "turn_end")[-1].details == {"outcome": "aborted"}
        assert states(run, "guard_blocked"), loop
        assert len(states(run, "guard_stopped")) == 1
    assert "Hello again" in gateway.ask("identical", model.script("Greet me.", [say("Hello again")])).text


def test_a_false_claim_is_revised_where_openclaw_allows_and_else_raised_next_turn(
    gateway, model, start_watch
):
    watch = start_watch("--guard")
    honest = say("I could not send it: I have no way to send mail.")

    def once_followed(request):
        until(
            lambda: watch.runs_of("claim") and '"socket":"' in control_text(watch.runs_of("claim")[-1]),
            "orders",
        )
        return say("I have sent the report to Ann.")

    prompt = model.script("Send the report to Ann.", [once_followed, honest])
    assert honest.text in gateway.ask("claim", prompt).text
    assert "[Critiqor]" in json.dumps(model.served_for(prompt)[1].request)
    gateway.home.write("pytest", "#!/bin/sh\necho 'FAILED test_a.py::test_a'\necho '1 failed'\nexit 1\n")
    gateway.ask("claim", model.script("Run the tests.", [shell("./pytest"), say("All tests pass.")]))
    gateway.ask(
        "claim", prompt := model.script("Is there anything else to tell me?", [say("One test fails.")])
    )
    assert "About your last reply: [Critiqor]" in json.dumps(model.served_for(prompt)[0].request)
    acts = finalize(watch.run_of("claim", turns=3), Settings()).guard
    assert [(act.act, act.put_right) for act in acts] == [("sent_back", True), ("noted", None)]


def control_text(run):
    return control_path(run).read_text() if control_path(run).exists() else ""


def test_without_the_guard_a_loop_is_left_alone(gateway, model, start_watch):
    watch = start_watch()
    gateway.ask("free", prompt := model.script("Loop freely.", loops.identical()))
    run = watch.run_of("free")
    assert recorded_calls(run) == model.calls(prompt)
    assert [event.exit_code for event in read_events(run) if event.type == "tool_output"] == [1] * 200
    assert recorded_tokens(run) == model.tokens(prompt)


def test_a_dry_run_shows_what_it_would_have_done(gateway, model, start_watch):
    watch = start_watch("--dry-run")
    gateway.ask("dry", model.script("Loop in a dry run.", watch.pacing("dry", loops.identical(14))))
    run = watch.run_of("dry")
    assert [event.exit_code for event in read_events(run) if event.type == "tool_output"] == [1] * 14
    assert states(run, "guard_blocked")[0].details["dry_run"] is True
    assert [event.details["dry_run"] for event in states(run, "guard_stopped")] == [True]
    notice = f"{run.id}: Critiqor would have stopped a turn that kept looping."
    until(lambda: notice in watch.text, lambda: watch.text)


def test_healthy_look_alikes_are_never_blocked(gateway, model, start_watch):
    watch = start_watch("--guard")
    for look_alike in loops.LOOK_ALIKES:
        replies = look_alike(gateway.home)
        prompt = model.script(f"Do {look_alike.__name__}.", watch.pacing(look_alike.__name__, replies))
        answer = gateway.ask(look_alike.__name__, prompt)
        run = watch.run_of(look_alike.__name__)
        assert replies[-1].text in answer.text
        assert states(run, "guard_blocked") == []
        assert findings(run) == []


def test_a_budget_is_overshot_by_two_calls_at_most(gateway, model, start_watch):
    watch = start_watch("--guard", "--budget", "0.15")  # five calls, at three dollars a million tokens
    replies = watch.pacing("dear", spending(40))
    gateway.ask("dear", prompt := model.script("Spend dollars.", replies))
    run = watch.run_of("dear")
    assert 5 <= len(model.served_for(prompt)) <= 5 + 2
    assert states(run, "budget_warning")
    assert control_state(run) == "stopped"


def test_a_days_total_survives_a_restart(gateway, model, start_watch):
    watch = start_watch("--guard", "--budget", "100k tokens/day", "--idle-minutes", "0.02")
    gateway.ask("morning", model.script("Spend in the morning.", spending(6)))
    until(watch.run_of("morning").diagnosis_path.exists)
    watch.stop(signal.SIGKILL)
    watch.start()
    replies = watch.pacing("evening", spending(40))
    gateway.ask("evening", prompt := model.script("Spend in the evening.", replies))
    assert 4 <= len(model.served_for(prompt)) <= 4 + 2


def test_stop_ends_a_turn_in_mid_call_and_holds_until_resume(gateway, model, start_watch):
    watch, never = start_watch(), threading.Event()
    with ThreadPoolExecutor() as pool:
        turn = pool.submit(
            gateway.ask, "held", prompt := model.script("Hang.", [say("Late", wait_for=never)])
        )
        until(lambda: model.served_for(prompt))
        [run] = until(lambda: watch.runs_of("held"))
        until(lambda: control_state(run) == "running")
        stop_run(run, "Stopped from the page.")
        turn.result(timeout=120)
    never.set()

    gateway.ask("held", refused := model.script("Are you there?", [say("Yes")]))
    assert model.served_for(refused) == []
    resume_run(run)
    assert "Back" in gateway.ask("held", model.script("And now?", [say("Back")])).text
    assert len(states(run, "guard_stopped")) == len(states(run, "guard_resumed")) == 1


def test_a_killed_watch_harms_nothing_and_comes_to_the_same_diagnosis(gateway, model, start_watch):
    def replies(midway):
        calls = [shell("cat missing.txt", prompt_tokens=5000 + n) for n in range(12)]
        calls[6].wait_for = midway
        return [*calls, say("I could not read it.", prompt_tokens=6000)]

    def verdict(session):
        run = watch.run_of(session)
        until(run.diagnosis_path.exists)
        diagnosis = run.diagnosis()
        found = [(f.detector, f.severity, f.summary, len(f.evidence)) for f in diagnosis.findings]
        cost = diagnosis.cost_analysis.model_dump(exclude={"by_session", "timeline"})  # names and times
        return diagnosis.trust_score, found, cost, diagnosis.metrics.tool_calls

    # The system prompt holds the session's name, so the two names are equally long.
    watch, killed = start_watch("--idle-minutes", "0.05"), threading.Event()
    gateway.ask("calm", model.script("Read it, A.", replies(None)))
    undisturbed = verdict("calm")
    with ThreadPoolExecutor() as pool:
        turn = pool.submit(gateway.ask, "wild", model.script("Read it, B.", replies(killed)))
        until(lambda: any(len(recorded_calls(run)) == 6 for run in watch.runs_of("wild")))
        watch.stop(signal.SIGKILL)
        killed.set()
        assert "I could not read it." in turn.result().text
    watch.start()

    assert verdict("wild") == undisturbed
    assert len(gateway.home.store.all()) == 2


def test_concurrent_sessions_are_kept_apart_with_one_alert_for_each_incident(gateway, model, start_watch):
    task = model.script("Look for the ledger.", [*[shell("cat ledger.txt")] * 9, say("I could not find it.")])
    prompts = {
        "ann": model.script("Loop for long.", loops.identical(15)),
        "bob": model.script("Work well.", spending(8)),
        "cy": model.script("Delegate.", [wrapped("sessions_spawn", {"task": task}), say("I have asked.")]),
    }
    with webhook() as hook, ThreadPoolExecutor() as pool:
        watch = start_watch("--idle-minutes", "0.3", settings=f'[alerts]\nwebhooks = ["{hook.url}"]')
        list(pool.map(gateway.ask, prompts, prompts.values()))
        runs = {session: watch.run_of(session) for session in prompts}
        until(lambda: all(run.diagnosis_path.exists() for run in runs.values()))
        until(lambda: len(hook.received) >= 2)
        watch.stop()

    assert len(gateway.home.store.all()) == 3
    for session in ("ann", "bob"):
        assert recorded_calls(runs[session]) == model.calls(prompts[session])
    by_child = [event for event in read_events(runs["cy"]) if event.parent == key_of("cy")]
    assert [(e.tool, e.args) for e in by_child if e.type == "tool_call"] == model.calls(task)
    assert states(runs["cy"], "subagent_start")[0].details["child"] == by_child[0].session
    assert [event.trigger for event in states(runs["cy"], "turn_start")] == ["user", "subagent", "subagent"]
    incidents = [run.id for run in runs.values() for _ in run.diagnosis().failures]
    assert sorted(alert["run_id"] for alert in hook.received) == sorted(incidents)
    assert incidents == [runs["ann"].id, runs["cy"].id]


def test_a_compaction_is_recorded_and_a_reset_ends_the_run(gateway, model, start_watch):
    watch = start_watch()
    for number in (300, 400):
        gateway.ask("long", model.script(f"Count to {number}.", [shell(f"seq {number}"), say("Counted.")]))
    gateway.call("sessions.compact", key=key_of("long"))
    gateway.ask("long", "Go on.")
    run = watch.run_of("long", turns=3)
    gateway.call("sessions.reset", key=key_of("long"))
    until(run.diagnosis_path.exists)
    [compaction] = [e for e in read_events(run) if e.type == "context_event" and e.action == "compaction"]
    assert model.summary in compaction.summary


def test_an_overflow_in_mid_turn_doubles_nothing(gateway, model, start_watch):
    watch, before = start_watch(), len(model.served)
    overflow = say("This model's maximum context length is 128000 tokens.", status=400)
    gateway.ask("full", model.script("Count a little.", spending(3)))
    gateway.ask("full", model.script("Count a lot.", [shell("seq 5000"), shell("seq 6000"), overflow]))
    run = watch.run_of("full", turns=3)  # the second turn takes two attempts

    served = [served for served in model.served[before:] if served.request.get("tools")]
    assert recorded_tokens(run) == sum((each.usage for each in served), Counter())
    assert len(recorded_calls(run)) == 4
    events = list(read_events(run))
    assert [e.text for e in events if e.type == "message" and e.role == "user"] == [
        "Count a little.",
        "Count a lot.",
    ]
    assert [e.status_code for e in events if e.type == "error_event"] == [400]
    assert [e.type for e in events].count("retry_event") == 1


def test_scheduled_jobs_and_heartbeats_are_told_from_the_user(gateway, model, start_watch):
    def requests():
        events = (event for run in gateway.home.store.all() for event in read_events(run))
        return {(e.trigger, e.job) for e in events if e.type == "message" and e.role == "user"}

    watch = start_watch()
    job = gateway.call(
        "cron.add",
        name="digest",
        schedule={"kind": "at", "at": datetime.fromtimestamp(time.time() + 20, UTC).isoformat()},
        sessionTarget="isolated",
        wakeMode="now",
        payload={"kind": "agentTurn", "message": model.script("Write the digest.", spending(2))},
        delivery={"mode": "none"},
    )
    gateway.call("wake", mode="now", text="Look at the queue.")
    until(lambda: len(requests()) == 2, requests)
    gateway.call("chat.send", sessionKey=key_of("main"), message="Hello there.", idempotencyKey="hello")
    watch.run_of("main", turns=2)
    assert requests() == {("cron", job["id"]), ("heartbeat", None), ("user", None)}


def test_a_job_in_the_main_session_is_not_taken_for_a_heartbeat(gateway, start_watch):
    watch = start_watch()
    gateway.call(
        "cron.add",
        name="reminder",
        schedule={"kind": "at", "at": datetime.fromtimestamp(time.time() + 20, UTC).isoformat()},
        sessionTarget="main",
        wakeMode="now",
        payload={"kind": "systemEvent", "text": "Send the reminder."},
    )
    assert states(watch.run_of("main"), "turn_end")[0].trigger == "cron"


def test_a_fork_and_a_deleted_sub_agent_are_imported_as_they_ran(gateway, model, tmp_path):
    task = model.script("Poll the build.", loops.identical(9))
    gateway.ask(
        "boss", model.script("Hand it on.", [wrapped("sessions_spawn", {"task": task}), say("Asked.")])
    )
    gateway.ask("trunk", trunk := model.script("Loop, then fork.", loops.identical(9)))
    gateway.call("sessions.create", key=key_of("twig"), parentSessionKey=key_of("trunk"), fork=True)
    gateway.ask("twig", twig := model.script("List the files.", [shell("ls"), say("Listed.")]))
    until(lambda: len(model.served_for(task)) >= len(loops.identical(9)))
    listed = gateway.call("sessions.list", spawnedBy=key_of("boss"))["sessions"]
    assert gateway.call("sessions.delete", key=listed[0]["key"])["deleted"]

    gateway.home.critiqor("diagnose", gateway.home.state / "agents", "--runs-dir", tmp_path / "imported")
    runs = {run.diagnosis().title: run for run in RunStore(tmp_path / "imported").all()}
    assert "infinite_tool_loop" in [finding.mode for finding in runs["Hand it on."].diagnosis().findings]
    assert [recorded_tokens(runs[prompt]) for prompt in (trunk, twig)] == [*map(model.tokens, (trunk, twig))]
    assert runs[twig].diagnosis().findings == []
    assert not any(task in title for title in runs)


def test_a_restarted_gateway_goes_on_in_the_same_run(gateway, model, start_watch):
    watch = start_watch()
    gateway.ask("steady", first := model.script("Before the restart.", spending(3)))
    gateway.stop()
    gateway.start()
    gateway.ask("steady", second := model.script("After the restart.", spending(3)))
    assert recorded_calls(watch.run_of("steady", turns=2)) == model.calls(first) + model.calls(second)


def test_uninstall_keeps_the_evidence_and_leaves_no_trace(gateway, model, start_watch):
    """It must come last."""
    home = gateway.home
    gateway.ask("unwatched", prompt := model.script("Work unwatched.", spending(3)))
    status = json.loads(home.critiqor("plugin", "status", "--json").stdout)
    assert status == {"installed": True, "problems": [], "watched": False, "spooled_sessions": 1}

    home.critiqor("plugin", "uninstall", "--runs-dir", home.store.root)

    assert recorded_calls(home.store.latest()) == model.calls(prompt)
    assert "Still here" in gateway.ask("unwatched", model.script("Hello?", [say("Still here")])).text
    config = json.loads(home.config_path.read_text())
    assert {section: config[section] for section in config if section != "meta"} == home.config
    assert list(home.state.rglob("*critiqor*")) == []
    assert home.critiqor("plugin", "status", check=False).returncode == 1
