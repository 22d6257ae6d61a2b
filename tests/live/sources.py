"""An agent at work for each monitor: `works` makes more calls, and `overwrites` writes its file anew."""

import json
import os
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from time import time

import httpx

from critiqor.runs.evidence import read_events
from tests.agents.record import restored
from tests.importing.logs import ClaudeLines, of_type, otlp, span, write_lines
from tests.support.program import eventually


def calls_in(store):
    return sum(len(of_type(read_events(run), "tool_call")) for run in store.all())


def overwrite_the_evidence(store, reader=None):
    """Takes out its last call, once the `reader` process has got that far."""
    evidence = store.latest().events_path
    if reader:
        eventually(lambda: evidence.stat().st_size in _positions(reader, evidence))
    evidence.write_bytes(evidence.read_bytes().rpartition(b'{"v":1,"type":"tool_call"')[0])


def _positions(process, path):
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(OSError):  # it was closed meanwhile
            if link.readlink() == path:
                yield int((link.parent.with_name("fdinfo") / link.name).read_text().split()[1])


class Log:
    """An agent that writes a log, for `monitor file`."""

    command = ("file", "s1.jsonl")
    place = "s1.jsonl"

    def __init__(self, folder):
        self.path = folder / self.place
        homes = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "HERMES_HOME", "XDG_DATA_HOME")
        self.env = os.environ | dict.fromkeys(homes, str(folder / "home"))
        self.transcript = ClaudeLines().user("Read them all")
        self._written = 0

    def works(self, monitor, calls):
        for _ in range(calls):
            self.transcript.tool("Read", {"file_path": f"{self.transcript.second}.py"}, "Text")
        write_lines(self.path, self.transcript.lines[self._written :], "a")
        self._written = len(self.transcript.lines)

    def overwrites(self, calls, keeps_history):
        longer = ClaudeLines(turn="another").add("summary")
        longer.second = 500
        longer.lines += self.transcript.lines if keeps_history else []
        write_lines(self.path, longer.user("Go on").loops(calls).lines, "r+")


class Claude(Log):
    command = ("claude-code", "--attach")
    place = "home/projects/p/s1.jsonl"


class Records(Log):
    """Its file holds `opening()`, and then `records(name, moment)` for each call."""

    def __init__(self, folder):
        super().__init__(folder)
        self._calls = []

    def works(self, monitor, calls):
        self._write(self._more(calls), anew=not self.path.exists())

    def overwrites(self, calls, keeps_history):
        history = self._calls[:] if keeps_history else []
        self._write(history + self._more(calls), anew=True)

    def _more(self, calls):
        self._calls += [(f"c{len(self._calls) + n:03}", time() + n / 1e6) for n in range(calls)]
        return self._calls[-calls:]

    def _write(self, calls, anew):
        lines = self.opening() * anew + [line for call in calls for line in self.records(*call)]
        write_lines(self.path, lines, "r+" if anew and self.path.exists() else "a")


def stamp(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat()


class Codex(Records):
    command = ("codex", "--attach")
    place = "home/sessions/2026/03/01/rollout-2026-03-01T10-00-00-s1.jsonl"

    def opening(self):
        return [{"timestamp": stamp(time()), "type": "session_meta", "payload": {"id": "s1"}}]

    def records(self, name, moment):
        call = {"type": "function_call", "name": "shell", "arguments": json.dumps({"command": ["cat", name]})}
        return [
            {"timestamp": stamp(moment), "type": "response_item", "payload": item | {"call_id": name}}
            for item in (call, {"type": "function_call_output", "output": "Text"})
        ]


class Gemini(Records):
    command = ("gemini", "--attach")
    place = "home/.gemini/tmp/p/chats/session-s1.jsonl"

    def opening(self):
        return [{"sessionId": "s1", "projectHash": "p", "lastUpdated": stamp(time())}]

    def records(self, name, moment):
        result = [{"functionResponse": {"response": {"output": "Text"}}}]
        call = {
            "id": name,
            "name": "read_file",
            "args": {"path": name},
            "status": "success",
            "result": result,
        }
        return [{"id": name, "type": "gemini", "timestamp": stamp(moment), "tokens": {}, "toolCalls": [call]}]


class Database(Records):
    """Its records are rows, each with its table."""

    def _write(self, calls, anew):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        path = restored(self.command[0], "healthy", self.path.parents[1])[0] if anew else self.path
        with closing(sqlite3.connect(path)) as database, database:
            for (table,) in database.execute("SELECT name FROM sqlite_master").fetchall() * anew:
                database.execute(f"DELETE FROM {table}")
            for table, row in self.opening() * anew + [row for call in calls for row in self.records(*call)]:
                database.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
        if anew:
            self.path.write_bytes(path.read_bytes())
            path.unlink()


class Hermes(Database):
    command = ("hermes", "--attach")
    place = "home/state.db"

    def opening(self):
        return [("sessions", {"id": "s1", "started_at": self._calls[0][1]})]

    def records(self, name, moment):
        call = {"id": name, "function": {"name": "read_file", "arguments": json.dumps({"path": name})}}
        asked = {"role": "assistant", "tool_calls": json.dumps([call])}
        answered = {"role": "tool", "content": "Text", "tool_call_id": name}
        return [
            ("messages", {"id": 2 * int(name[1:]) + n, "session_id": "s1", "timestamp": moment, **row})
            for n, row in enumerate((asked, answered))
        ]


class OpenCode(Database):
    command = ("opencode", "--attach")
    place = "home/opencode/opencode.db"

    def opening(self):
        return [("session", {"id": "s1", "time_created": self._calls[0][1] * 1000, "time_updated": 0})]

    def records(self, name, moment):
        times = dict.fromkeys(("created", "completed", "start", "end"), moment * 1000)
        row = {"id": name, "session_id": "s1", "time_created": moment * 1000, "time_updated": moment * 1000}
        state = {"status": "completed", "input": {"filePath": name}, "output": "Text", "time": times}
        part = {"type": "tool", "tool": "read", "callID": name, "state": state}
        return [
            ("message", row | {"data": json.dumps({"role": "assistant", "time": times})}),
            ("part", row | {"message_id": name, "data": json.dumps(part)}),
        ]


class Spans:
    command = ("otlp", "--otlp-port", "0")
    env = None

    def __init__(self, folder):
        self._sent = 0

    def works(self, monitor, calls):
        numbers = range(self._sent + 1, self._sent + calls + 1)
        self._sent += calls
        spans = (span(n, f"execute_tool read{n}", n, n + 1) for n in numbers)
        httpx.post(monitor.prints(r"ENDPOINT=(\S+)")[1] + "/v1/traces", json=otlp(*spans)).raise_for_status()


FILES = [Log, Claude, Codex, Gemini, Hermes, OpenCode]
