"""Another package's importer or profile that never answers, met through the real program."""

import json
import signal
import subprocess
from contextlib import contextmanager

import pytest

from critiqor.runs.store import RunStore
from tests.importing.logs import ClaudeLines, openai_chat, write_json, write_lines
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

hung_plugins.CHECKS_BEFORE_HUNG = 3

def at(place):
    while place == os.environ["HANGS_IN"]:
        try:
            time.sleep(600)
        except Exception:
            pass

def events(record):
    at(record.value["diary"])
    if record.value["diary"] == "nonsense":
        raise RuntimeError("a blot")
    yield Message(role=record.value["role"], text=record.value["diary"], source_ref=record.ref)

class Diary(Importer):
    framework = "diary"
    priority = 50
    def is_companion(self, log): return at("is_companion")
    def other_files(self, log): return at("other_files")
    def recognizes(self, log): return at("recognizes") or any("diary" in line for line in log.sample)
    def read(self, log): return at("read") or [Transcript(log.convert(events), log.path.stem)]

class DiaryProfile(Profile):
    def sessions(self):
        at("sessions")
        yield from Path.home().glob("*.json*")
"""
TALK = [{"diary": "Hello", "role": "user"}, {"diary": "Hi.", "role": "assistant"}]
MORE = [{"diary": "more", "role": "user"}]
LEFT_OUT = "diary is left out: it gave no answer"


@pytest.fixture
def hanging_in(tmp_path):
    plugins = {"importers": {"diary": "Diary"}, "agents": {"diary": "DiaryProfile"}}
    env = with_package(tmp_path, DIARY, **plugins) | {"HOME": str(tmp_path)}
    return lambda place: env | {"HANGS_IN": place, "CRITIQOR_HOME": str(tmp_path / "own")}


def has_a_gap(folder):
    diagnosis = folder.diagnosis()
    return "evidence_gap" in [f.detector for f in diagnosis.findings] and diagnosis.trust_score < 100


def until_recorded(store, text):
    eventually(lambda: any(text in folder.events_path.read_text() for folder in store.all()))


@pytest.mark.parametrize("place", ["is_companion", "recognizes", "other_files", "read", "Hi."])
def test_diagnose_names_it_and_reads_the_other_logs(tmp_path, hanging_in, place):
    write_json(tmp_path / "logs/chat.json", openai_chat("Task A"))
    write_lines(tmp_path / "logs/today.jsonl", TALK)
    done = critiqor("diagnose", "--json", "logs", cwd=tmp_path, env=hanging_in(place))
    assert (done.returncode, json.loads(done.stdout)["title"]) == (2, "Task A")
    assert LEFT_OUT in done.stderr


@pytest.mark.parametrize("place", ["sessions", "read"])
def test_doctor_names_it(tmp_path, hanging_in, place):
    write_lines(tmp_path / "today.jsonl", TALK)
    done = critiqor("doctor", "diary", cwd=tmp_path, env=hanging_in(place))
    assert LEFT_OUT in done.stderr


@pytest.mark.parametrize(("line", "said"), [("more", LEFT_OUT), ("nonsense", "RuntimeError: a blot")])
def test_monitor_file_ends_and_its_run_does_not_pass_for_whole(tmp_path, hanging_in, line, said):
    log = write_lines(tmp_path / "today.jsonl", TALK)
    with monitoring("file", log, cwd=tmp_path, env=hanging_in("more")) as monitor:
        until_recorded(monitor.store, "Hi.")
        write_lines(log, [{"diary": line, "role": "user"}], "a")
        monitor.prints(f"Error: .*{said}")
        assert monitor.process.wait() == 2
    assert has_a_gap(monitor.store.latest())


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


@pytest.mark.parametrize("place", ["sessions", "more"])
def test_the_service_goes_on_with_the_other_agents_and_ends_on_sigterm(tmp_path, hanging_in, place):
    with service_in(tmp_path, hanging_in(place)) as service:
        write_lines(tmp_path / "today.jsonl", TALK + MORE)
        eventually(lambda: LEFT_OUT in (tmp_path / "own/service.json").read_text())
        write_lines(tmp_path / ".claude/projects/shop/s1.jsonl", ClaudeLines().user("Which folder?").lines)
        until_recorded(RunStore(tmp_path / "own/runs"), "Which folder?")
        service.send_signal(signal.SIGTERM)
        assert service.wait(60) == 0
