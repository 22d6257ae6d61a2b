"""A scratch home in which real OpenClaw talks to the scripted model and to nothing else."""

import json
import os
import socket
import subprocess
import time
from collections import Counter
from pathlib import Path

from critiqor.runs.evidence import read_events
from critiqor.runs.finalize import replay
from critiqor.runs.store import RunStore
from critiqor.settings import Settings
from tests.openclaw.model import PATIENCE_SECONDS
from tests.support.program import PROGRAM

GATEWAY_TOKEN = "for-tests-only"


def until(condition, what="a condition", seconds=PATIENCE_SECONDS):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.05)
    return value


def states(folder, state):
    return [event for event in read_events(folder) if getattr(event, "state", None) == state]


def recorded_calls(folder):
    return [(event.tool, event.args) for event in read_events(folder) if event.type == "tool_call"]


def recorded_tokens(folder):
    usages = [event for event in read_events(folder) if event.type == "token_usage"]
    return sum((Counter(input=u.input, output=u.output, cache_read=u.cache_read) for u in usages), Counter())


def findings(folder):
    return replay(folder, Settings()).snapshot().findings


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Home:
    def __init__(self, path: Path, model, **sections):
        """`sections` are merged into the top level of OpenClaw's config."""
        self.path = path
        self.model = model
        self.state = path / ".openclaw"
        self.workspace = self.state / "workspace"
        self.config_path = self.state / "openclaw.json"
        self.store = RunStore(path / "runs")
        self.gateway_port = free_port()
        self.workspace.mkdir(parents=True)
        (path / "tmp").mkdir()
        self.config = _merged(self._base_config(), sections)
        self.config_path.write_text(json.dumps(self.config, indent=2))
        kept = {name: os.environ[name] for name in ("PATH", "LANG", "PYTHONPATH") if name in os.environ}
        self.env = {**kept, "HOME": str(path), "TERM": "xterm-256color", "SHELL": "/bin/sh"}

    def write(self, name, text):
        """A file in the agent's workspace."""
        path = self.workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if text.startswith("#!") else 0o644)

    def run(self, *command, check=True):
        done = subprocess.run(
            command, cwd=self.path, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def critiqor(self, *args, check=True):
        return self.run(*PROGRAM, *args, check=check)

    def _base_config(self):
        model = {
            "id": "scripted",
            "name": "scripted",
            "contextWindow": 128_000,
            "maxTokens": 4096,
            "compat": {"supportsUsageInStreaming": True},
            "cost": {"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 3.75},
        }
        provider = {
            "baseUrl": self.model.url,
            "apiKey": "unused",
            "api": "openai-completions",
            "models": [model],
        }
        return {
            "update": {"checkOnStart": False},
            "discovery": {"mdns": {"mode": "off"}},
            "logging": {"file": str(self.path / "tmp" / "openclaw.log")},
            "plugins": {"entries": {"memory-core": {"config": {"dreaming": {"enabled": False}}}}},
            "skills": {"workshop": {"autonomous": {"mode": "off"}}},
            "memory": {"search": {"provider": "none"}},
            "models": {"providers": {"loopback": provider}, "catalogRefresh": {"enabled": False}},
            "agents": {
                "defaults": {
                    "model": {"primary": "loopback/scripted"},
                    "skipBootstrap": True,
                    "heartbeat": {"every": "0m"},
                }
            },
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": self.gateway_port,
                "auth": {"mode": "token", "token": GATEWAY_TOKEN},
                "http": {"endpoints": {"chatCompletions": {"enabled": True}}},
            },
        }


def _merged(base, over):
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {key: _merged(base.get(key), value) for key, value in over.items()}
