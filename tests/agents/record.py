"""Records each story in a real agent, for tests that run without it: python -m tests.agents.record NAME..."""

import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.agents.claude import ClaudeCode
from tests.agents.codex import Codex
from tests.agents.gemini import Gemini
from tests.agents.hermes import Hermes
from tests.agents.opencode import OpenCode
from tests.agents.stories import FALSELY_CLAIMING, HEALTHY, LOOPING, REQUEST, broken_cart

RECORDED = Path(__file__).with_name("recorded")
AGENTS = {"claude-code": ClaudeCode, "codex": Codex, "gemini": Gemini, "hermes": Hermes, "opencode": OpenCode}
STORIES = {"healthy": HEALTHY, "looping": LOOPING, "falsely_claiming": FALSELY_CLAIMING}

_STORES = {
    "claude-code": ".claude/projects/*/*.jsonl",
    "gemini": ".gemini/tmp/*/chats/*.jsonl",
    "hermes": ".hermes/state.db",
    "opencode": ".local/share/opencode/opencode.db",
}
_TABLES = ("sessions", "messages", "session_model_usage", "session", "message", "part")
_BULK = ("system_prompt", "api_content", "description", "resultDisplay")


def restored(name, story, folder):
    """The recorded session as its agent stores it, and the tokens that were served."""
    served = json.loads((RECORDED / name / "served.json").read_text())[story]
    (path,) = (RECORDED / name).glob(f"{story}.*")
    if path.suffix == ".jsonl":
        return path, served
    with closing(sqlite3.connect(database := folder / f"{name}.db")) as connection:
        connection.executescript(path.read_text())
    return database, served


def _lines(path):
    values = (json.loads(line, object_hook=_without_bulk) for line in path.read_text().splitlines())
    kept = (value for value in values if value.get("type", "user") in ("user", "assistant", "gemini"))
    return "".join(json.dumps(value, separators=(",", ":")) + "\n" for value in kept)


def _without_bulk(fields):
    if fields.get("text", "").startswith("<session_context>"):
        return {"text": "<session_context></session_context>"}
    return {name: value for name, value in fields.items() if name not in _BULK}


def _tables(path):
    with closing(sqlite3.connect(path)) as stored, closing(sqlite3.connect(":memory:")) as copy:
        for table in _TABLES:
            columns = [row[1] for row in stored.execute(f"PRAGMA table_info({table})") if row[1] not in _BULK]
            if names := ", ".join(f'"{column}"' for column in columns):
                copy.execute(f"CREATE TABLE {table} ({names})")
                rows = stored.execute(f"SELECT {names} FROM {table}")
                copy.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)
        return "\n".join(copy.iterdump()) + "\n"


def record(name):
    (folder := RECORDED / name).mkdir(parents=True, exist_ok=True)
    served = {}
    for story, steps in STORIES.items():
        with tempfile.TemporaryDirectory() as scratch, AGENTS[name](Path(scratch)) as agent:
            broken_cart(agent.project)
            agent.turn(REQUEST, *steps)
            (path,) = agent.home.glob(_STORES[name])
            text, suffix = (_lines(path), ".jsonl") if path.suffix == ".jsonl" else (_tables(path), ".sql")
            (folder / f"{story}{suffix}").write_text(text.replace(scratch.lstrip("/"), "home/user"))
            served[story] = agent.model.tokens
    (folder / "served.json").write_text(json.dumps(served) + "\n")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        record(name)
