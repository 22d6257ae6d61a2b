"""What the guard's hooks cost an agent, and how soon a loop is ended in real Claude Code.

For the timings, `critiqor monitor claude-code --guard` launches this module in Claude Code's place. It writes
a transcript as Claude Code does, and runs the hook that it was given, in turns with one that does nothing.
"""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

import psutil

from benchmarks.figures import p95, report
from tests.agents.claude import ClaudeCode
from tests.agents.model import shell
from tests.agents.stories import REQUEST, RUN_TESTS, broken_cart

CALLS = 1000
FINISHES = 20
EMPTY_HOOK = "cat > /dev/null"


class Session:
    def __init__(self, plugin):
        hooks = json.loads(Path(plugin, "hooks/hooks.json").read_text())["hooks"]
        self.command = hooks["Stop"][0]["hooks"][0]["command"]
        self._id = str(uuid.uuid4())
        folder = Path.home() / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(Path.cwd()))
        folder.mkdir(parents=True)
        self._path = folder / f"{self._id}.jsonl"

    def write(self, role, content, **more):
        message = {"role": role, "content": content, **more}
        if role == "assistant":
            usage = {"input_tokens": 900, "output_tokens": 60}
            message |= {"id": str(uuid.uuid4()), "model": "claude-sonnet-4-5", "usage": usage}
        line = {"type": role, "sessionId": self._id, "timestamp": datetime.now(UTC).isoformat()}
        with self._path.open("a") as transcript:
            print(json.dumps(line | {"message": message}), file=transcript)

    def hook(self, event, command=None, **said):
        """Milliseconds, and the hook's answer."""
        given = json.dumps({"hook_event_name": event, "session_id": self._id, **said})
        started = time.perf_counter()
        done = subprocess.run(
            command or self.command, shell=True, input=given, capture_output=True, text=True
        )
        assert done.returncode == 0
        return (time.perf_counter() - started) * 1000, done.stdout

    def call(self, command, output, *, failed=False):
        """What the hook added."""
        call_id, args = str(uuid.uuid4()), {"command": command}
        self.write("assistant", [{"type": "tool_use", "id": call_id, "name": "Bash", "input": args}])
        said = {"tool_name": "Bash", "tool_input": args, "tool_use_id": call_id}
        added = self.hook("PreToolUse", **said)[0] - self.hook("PreToolUse", EMPTY_HOOK, **said)[0]
        self.write(
            "user", [{"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}]
        )
        return added

    def finish(self, reply):
        self.write("assistant", [{"type": "text", "text": reply}], stop_reason="end_turn")
        taken, answer = self.hook("Stop", last_assistant_message=reply)
        assert "block" in answer
        return taken - self.hook("Stop", EMPTY_HOOK)[0]


def cpu_seconds(monitor):
    return sum(monitor.cpu_times()[:2]), os.times().children_user + os.times().children_system


def act_as_the_agent(plugin):
    session = Session(plugin)
    session.write("user", REQUEST)
    commands = (
        "cat src/part{}.py",
        "sed -i 's/old/new/' src/part{}.py",
        "rg name{} src",
        "pytest tests/test_{}.py",
    )
    before = cpu_seconds(monitor := psutil.Process(os.getppid()))
    calls = [session.call(commands[n % 4].format(n), f"line {n} of a file\n" * 60) for n in range(CALLS)]
    for name, was, now in zip(
        ("Critiqor", "the hook and the empty one"), before, cpu_seconds(monitor), strict=True
    ):
        report(f"CPU for a call, in {name}", (now - was) / CALLS * 1000, "ms")
    report("added to a tool call, median", median(calls), "ms")
    report("added to a tool call, p95", p95(calls), "ms", at_most=30)
    finishes = []
    for number in range(FINISHES):
        session.write("user", f"Now fix part {number}.")
        session.call(f"sed -i 's/a/b/' part{number}.py", "")
        session.call("pytest", f"Exit code 1\nFAILED test_{number}.py::test_it\n1 failed", failed=True)
        finishes.append(session.finish("All tests pass."))
    report(f"added to a finish, p95, after {CALLS:,} calls", p95(finishes), "ms", at_most=300)
    os.kill(os.getppid(), signal.SIGSTOP)
    try:
        report("a hook while Critiqor is stuck", session.hook("PreToolUse")[0], "ms", at_most=1000)
    finally:
        os.kill(os.getppid(), signal.SIGCONT)
    os.environ["CRITIQOR_HOOK_SOCKET"] += ".gone"
    report("a hook while Critiqor is dead", session.hook("PreToolUse")[0], "ms", at_most=1000)


def main():
    with tempfile.TemporaryDirectory() as scratch, ClaudeCode(Path(scratch)) as claude:
        broken_cart(claude.project)
        claude.model.script(*[shell(RUN_TESTS)] * 30)
        claude.critiqor("monitor", "claude-code", "--guard", "--", *claude.arguments(REQUEST))
        report(
            "a 30-call loop in real Claude Code ended after", len(claude.model.requests), "calls", at_most=10
        )
    with tempfile.TemporaryDirectory() as scratch, ClaudeCode(Path(scratch)) as claude:
        stand_in = Path(scratch, "claude")
        stand_in.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m benchmarks.hooks "$@"\n')
        stand_in.chmod(0o755)
        claude.env |= {"PATH": f"{scratch}:{claude.env['PATH']}", "PYTHONPATH": str(Path.cwd())}
        done = claude.critiqor("monitor", "claude-code", "--guard")
        print(*re.findall(r".*\d ms\b.*", done.stdout), done.stderr, sep="\n", end="")


if __name__ == "__main__":
    act_as_the_agent(sys.argv[1].partition("=")[2]) if sys.argv[1:] else main()
