"""Finding the agents on a machine, and what their databases do when they are not well."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.agents.record import RECORDED, restored
from tests.support.program import critiqor

DATABASES = {"hermes": ".hermes/state.db", "opencode": ".local/share/opencode/opencode.db"}

pytestmark = pytest.mark.slow


@pytest.fixture
def home(tmp_path):
    for name, place in DATABASES.items():
        (tmp_path / place).parent.mkdir(parents=True)
        restored(name, "looping", tmp_path)[0].rename(tmp_path / place)
    (chats := tmp_path / ".gemini/tmp/shop/chats").mkdir(parents=True)
    shutil.copy(RECORDED / "gemini/healthy.jsonl", chats / "session-1.jsonl")
    return tmp_path


def as_its_user(home, *args):
    return critiqor(*args, cwd=home, env={"HOME": str(home), "PATH": str(home / "bin")})


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_with_no_path_every_agent_is_found_and_no_database_is_touched(home):
    with closing(sqlite3.connect(home / DATABASES["hermes"])) as database:
        database.execute("PRAGMA journal_mode = WAL")
    before = files_of(home / ".hermes")
    done = as_its_user(home, "diagnose", "--json")
    formats = sorted(json.loads(line)["source"]["format"] for line in done.stdout.splitlines())
    assert (done.returncode, formats) == (0, ["gemini", "hermes", "opencode"])
    assert files_of(home / ".hermes") == before


def test_finding_nothing_says_where_it_looked(tmp_path):
    everything, codex = as_its_user(tmp_path, "diagnose"), as_its_user(tmp_path, "diagnose", "codex")
    assert (everything.returncode, "Found no sessions" in everything.stderr) == (2, True)
    assert (codex.returncode, f"{tmp_path}/.codex/sessions" in codex.stderr) == (2, True)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda content: content[:5000], "Cannot read the database"),
        (lambda content: bytes(len(content)), "is in no format"),
    ],
)
def test_a_damaged_database_is_named_and_left_as_it_is_and_the_others_are_read(home, damage, said):
    path = home / DATABASES["hermes"]
    path.write_bytes(damage(path.read_bytes()))
    before = files_of(path.parent)
    done = as_its_user(home, "diagnose", "--json")
    assert (done.returncode, len(done.stdout.splitlines())) == (2, 2)
    assert said in done.stderr
    assert str(path) in done.stderr
    assert files_of(path.parent) == before


def test_a_locked_database_is_said_to_be_locked(home):
    with closing(sqlite3.connect(home / DATABASES["opencode"])) as database:
        database.execute("BEGIN EXCLUSIVE")
        done = as_its_user(home, "diagnose", "opencode")
    assert (done.returncode, "has locked the database" in done.stderr) == (2, True)


def test_doctor_checks_the_agents_that_are_here_and_fails_for_one_that_cannot_be_read(home):
    (home / "bin").mkdir()
    (home / "bin/codex").touch(mode=0o755)
    healthy = as_its_user(home, "doctor")
    assert healthy.returncode == 0
    assert "no Codex sessions yet" in healthy.stdout
    assert "The latest Hermes session reads whole, with 2 messages and 8 calls" in healthy.stdout
    assert "Not on this machine: Claude Code, OpenClaw." in healthy.stdout
    (home / DATABASES["hermes"]).write_text("not a database")
    checks = json.loads(as_its_user(home, "doctor", "--json").stdout)
    assert [check["agent"] for check in checks if check["status"] == "failed"] == ["hermes"]
    assert as_its_user(home, "doctor", "claude-code").returncode == 1
