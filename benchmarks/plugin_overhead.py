"""What recording costs an OpenClaw user: for each hook, for a whole turn, and before OpenClaw starts."""

import json
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.figures import p95, report
from tests.openclaw.home import Home
from tests.openclaw.model import ScriptedModel, say, shell
from tests.support.program import PROGRAM

STEPS = 100
ROUNDS = 3


def hooks():
    script = Path(__file__).with_name("plugin_hooks.mjs")
    times = json.loads(subprocess.run(["node", script], capture_output=True, check=True).stdout)
    report("plugin, one hook, p95", p95(times), "ms", at_most=0.2)
    report("plugin, one hook, mean", sum(times) / len(times), "ms")


def start_up(*options):
    """From the start of `critiqor` to the start of a program that stands where OpenClaw would."""
    with tempfile.TemporaryDirectory() as scratch:
        stand_in = Path(scratch, "openclaw")
        stand_in.write_text("#!/bin/sh\necho started\n")
        stand_in.chmod(0o755)
        command, delays = [*PROGRAM, "monitor", "openclaw", *options], []
        for _ in range(9):
            start = time.perf_counter()
            with subprocess.Popen(
                command,
                cwd=scratch,
                env={"PATH": scratch, "HOME": scratch},
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            ) as monitor:
                next(line for line in monitor.stdout if line == b"started\n")
                delays.append(time.perf_counter() - start)
                monitor.stdout.read()
    report(
        " ".join(["before OpenClaw starts: monitor", *options[:1]]), 1000 * median(delays), "ms", at_most=500
    )


def step_seconds(launcher):
    """From the model's first request of a turn to its last, for each step."""
    moments = []

    def timed(reply):
        return lambda request: moments.append(time.perf_counter()) or reply

    with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as model:
        replies = [*(shell(f"seq {number} 200") for number in range(STEPS)), say("Counted.")]
        prompt = model.script("Count.", map(timed, replies))
        Home(Path(scratch), model).run(*launcher, "agent", "--local", "--agent", "main", "-m", prompt)
    return (moments[-1] - moments[0]) / STEPS


def whole_turn():
    launchers = (["openclaw"], [*PROGRAM, "monitor", "openclaw", "--"])
    rounds = [[step_seconds(launcher) for launcher in launchers] for _ in range(ROUNDS)]
    bare, recorded = (1000 * median(times) for times in zip(*rounds, strict=True))
    report("a step of real OpenClaw, alone", bare, "ms")
    report("a step of real OpenClaw, under monitor", recorded, "ms")
    report("a scripted run under monitor, over one without", 100 * (recorded / bare - 1), "%", at_most=3)


def main():
    hooks()
    start_up()
    start_up("--live", "--no-browser")
    whole_turn()


if __name__ == "__main__":
    main()
