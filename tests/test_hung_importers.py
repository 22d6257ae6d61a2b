"""Another package's importer or profile that never answers, met through the real program."""

import json
import signal
import socket
import subprocess
from contextlib import contextmanager

import pytest

from critiqor.runs.evidence import read_events
from critiqor.runs.finalize import finalize
from critiqor.runs.store import RunStore
from critiqor.settings import Settings
from tests.importing.logs import ClaudeLines, openai_chat, write_json, write_lines
from tests.service.machine import without_a_manager
from tests.support.monitors import monitoring
from tests.support.packages import with_package
from tests.support.program import PROGRAM, critiqor, eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(180)]

DIARY = """
import os, time
from pathlib import Path
from critiqor import hung_plugins
from critiqor.agent import Profile
from critiqor.importer import Importer, Message, Transcript

hung_plugins.CHECKS_BEFORE_HUNG = int(os.environ.get("CHECKS", 3))

def at(place):
    while place == os.environ["HANGS_IN"]:
        try:
            Path.home().joinpath("hanging").touch()
            time.sleep(600)
        except Exception:
            pass

class Lazy:
    def __init__(self, place, items): self.place, self.items = place, items
    def __iter__(self): return at(self.place) or iter(self.items)

def events(record):
    at(record.value["diary"])
    if record.value["diary"] == "nonsense":
        raise RuntimeError("a blot")
    yield Message(role=record.value["role"], text=record.value["diary"], source_ref=record.ref)

class Diary(Importer):
    framework = "diary"
    priority = 50
    def is_companion(self, log): return at("is_companion")
    def other_files(self, log): return at("other_files") or Lazy("lazy_files", [])
    def recognizes(self, log): return at("recognizes") or any("diary" in line for line in log.sample)
    def read(self, log):
        return at("read") or Lazy("lazy_runs", [Transcript(log.convert(events), log.path.stem)])

class DiaryProfile(Profile):
    def sessions(self):
        if Path.home().joinpath("today.jsonl").exists():
            at("a later scan")
        return Lazy("sessions", Path.home().glob("*.json*"))
    def checkup(self): return Lazy("checkup", [])
"""
TALK = [{"diary": "Hello", "role": "user"}, {"diary": "Hi.", "role": "assistant"}]
MORE = [{"diary": "more", "role": "user"}]
CLAUDE_LOG = ".claude/projects/shop/s1.jsonl"
LEFT_OUT = "diary is left out: it gave no answer"


@pytest.fixture
def hanging_in(tmp_path):
    plugins = {"importers": {"diary": "Diary"}, "agents": {"diary": "DiaryProfile"}}
    env = {"PYTHONPATH": with_package(tmp_path, DIARY, **plugins)["PYTHONPATH"], "PATH": ""}
    env |= {"HOME": str(tmp_path), "CRITIQOR_HOME": str(tmp_path / "own")}
    return lambda place: env | {"HANGS_IN": place}


def has_a_gap(folder):
    diagnosis = folder.diagnosis()
    return "evidence_gap" in [f.detector for f in diagnosis.findings] and diagnosis.trust_score < 100


def until_recorded(store, text):
    eventually(lambda: any(text in folder.events_path.read_text() for folder in store.all()))


@pytest.mark.parametrize(
    "place", ["is_companion", "recognizes", "other_files", "lazy_files", "read", "lazy_runs", "Hi."]
)
def test_diagnose_names_it_and_reads_the_other_logs(tmp_path, hanging_in, place):
    write_json(tmp_path / "logs/chat.json", openai_chat("Task A"))
    write_lines(tmp_path / "logs/today.jsonl", TALK)
    done = critiqor("diagnose", "--json", "logs", cwd=tmp_path, env=hanging_in(place))
    assert (done.returncode, json.loads(done.stdout)["title"]) == (2, "Task A")
    assert f"The importer {LEFT_OUT}" in done.stderr


@pytest.mark.parametrize("place", ["sessions", "checkup", "read"])
def test_doctor_fails_on_it(tmp_path, hanging_in, place):
    write_lines(tmp_path / "today.jsonl", TALK)
    names = ["diary"] if place == "checkup" else []
    done = critiqor("doctor", *names, cwd=tmp_path, env=hanging_in(place))
    assert (done.returncode, LEFT_OUT in done.stdout) == (1, True)


def test_commands_for_every_agent_go_on_with_the_others(tmp_path, hanging_in):
    write_lines(tmp_path / CLAUDE_LOG, ClaudeLines().user("Which folder?").says("This one.").lines)
    env = hanging_in("sessions")
    without_a_manager(env)
    for command, said in [
        ("diagnose", "Which folder?"),
        ("setup --yes", "Claude Code"),
        ("status", "Claude Code"),
    ]:
        done = critiqor(*command.split(), cwd=tmp_path, env=env)
        assert (said in done.stdout, LEFT_OUT in done.stderr) == (True, True), command
    assert "hooks" in (tmp_path / ".claude/settings.json").read_text()


def test_a_healthy_importer_is_left_as_it_was_written(tmp_path):
    source = """
import pickle
from critiqor.importer import Importer, Message, Transcript

class Diary(Importer):
    priority = 50
    def recognizes(self, log): return bool(pickle.loads(pickle.dumps(self)).read(log) and self.read(log)[0])
    def read(self, log):
        said = [Message(role=line["role"], text=line["diary"]) for line in log.sample if "diary" in line]
        return [Transcript(said)] if said else []
"""
    write_json(tmp_path / "logs/chat.json", openai_chat("Task A"))
    write_lines(tmp_path / "logs/today.jsonl", TALK)
    env = with_package(tmp_path, source, importers={"diary": "Diary"})
    done = critiqor("diagnose", "--json", "logs", cwd=tmp_path, env=env)
    assert [json.loads(line)["title"] for line in done.stdout.splitlines()] == ["Task A", "Hello"]


@pytest.mark.parametrize(("line", "said"), [("more", LEFT_OUT), ("nonsense", "RuntimeError: a blot")])
def test_monitor_file_ends_and_its_run_does_not_pass_for_whole(tmp_path, hanging_in, line, said):
    log = write_lines(tmp_path / "today.jsonl", TALK)
    with monitoring("file", log, cwd=tmp_path, env=hanging_in("more")) as monitor:
        until_recorded(monitor.store, "Hi.")
        write_lines(log, [{"diary": line, "role": "user"}], "a")
        monitor.prints(f"Error: .*{said}")
        assert monitor.process.wait() == 2
    assert has_a_gap(monitor.store.latest())


def test_a_run_that_was_finalized_during_the_hang_gets_its_gap(tmp_path, hanging_in):
    log = write_lines(tmp_path / "today.jsonl", TALK)
    with monitoring("file", log, cwd=tmp_path, env=hanging_in("more")) as monitor:
        until_recorded(monitor.store, "Hi.")
        write_lines(log, MORE, "a")
        eventually((tmp_path / "hanging").exists)
        finalize(monitor.store.latest(), Settings())
        assert monitor.process.wait() == 2
    assert has_a_gap(monitor.store.latest())


def test_a_log_goes_on_in_its_run_once_the_importer_is_repaired(tmp_path, hanging_in):
    log = write_lines(tmp_path / "today.jsonl", TALK + MORE)
    assert critiqor("monitor", "file", log, cwd=tmp_path, env=hanging_in("more")).returncode == 2
    with monitoring("file", log, cwd=tmp_path, env=hanging_in("nothing")) as monitor:
        assert len(monitor.stop()) == 1
    said = [event.text for event in read_events(monitor.store.latest()) if event.type == "message"]
    assert said == ["Hello", "Hi.", "more"]


def test_a_monitor_that_cannot_start_leaves_no_gap_in_the_run_that_it_would_go_on_with(tmp_path, hanging_in):
    log, env = write_lines(tmp_path / "today.jsonl", TALK), hanging_in("nothing")
    with monitoring("file", log, cwd=tmp_path, env=env) as monitor:
        monitor.stop()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        page = ["--live", "--no-browser", "--port", taken.getsockname()[1]]
        assert critiqor("monitor", "file", log, *page, cwd=tmp_path, env=env).returncode == 2
    assert [folder.diagnosis().trust_score for folder in monitor.store.all()] == [100]


@pytest.mark.parametrize("name", ["today.jsonl", "today.json"])
def test_a_monitor_of_its_sessions_still_stops_when_told_to(tmp_path, hanging_in, name):
    with monitoring("diary", cwd=tmp_path, env=hanging_in("more")) as monitor:
        log = write_lines(tmp_path / name, TALK)
        until_recorded(monitor.store, "Hi.")
        write_lines(log, MORE, "a")
        monitor.stop()
    assert LEFT_OUT in monitor.output
    assert has_a_gap(monitor.store.latest())


@contextmanager
def service_in(home, env):
    with subprocess.Popen([*PROGRAM, "service"], cwd=home, env=env, stdout=subprocess.PIPE) as service:
        try:
            assert any(b"dashboard: " in line for line in service.stdout)
            yield service
        finally:
            service.kill()


@pytest.mark.parametrize("place", ["sessions", "a later scan", "more"])
def test_the_service_goes_on_with_the_other_agents_and_ends_on_sigterm(tmp_path, hanging_in, place):
    with service_in(tmp_path, hanging_in(place)) as service:
        write_lines(tmp_path / "today.jsonl", TALK + MORE)
        eventually(lambda: LEFT_OUT in (tmp_path / "own/service.json").read_text())
        write_lines(tmp_path / CLAUDE_LOG, ClaudeLines().user("Which folder?").lines)
        until_recorded(RunStore(tmp_path / "own/runs"), "Which folder?")
        service.send_signal(signal.SIGTERM)
        assert service.wait(60) == 0


def test_the_service_answers_while_a_profile_stands_still(tmp_path, hanging_in):
    env = hanging_in("a later scan") | {"CHECKS": "600"}
    with service_in(tmp_path, env) as service:
        write_lines(tmp_path / "today.jsonl", TALK)
        eventually((tmp_path / "hanging").exists)
        write_lines(tmp_path / CLAUDE_LOG, ClaudeLines().user("Which folder?").lines)
        until_recorded(RunStore(tmp_path / "own/runs"), "Which folder?")
        assert service.poll() is None
