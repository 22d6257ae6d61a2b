"""A `critiqor monitor` command that runs beside the test."""

import re
import signal
import subprocess
from contextlib import contextmanager

from critiqor.runs.store import RunStore
from tests.support.program import PROGRAM


class Monitor:
    def __init__(self, process, cwd):
        self.process = process
        self.store = RunStore(cwd / "runs")
        self.output = ""

    def prints(self, pattern):
        while not (match := re.search(pattern, self.output)):
            line = self.process.stdout.readline()
            assert line, self.output
            self.output += line
        return match

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.output += self.process.stdout.read()
        assert self.process.wait() == 0, self.output
        return [folder.diagnosis() for folder in self.store.all()]


@contextmanager
def monitoring(*args, cwd, env=None):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*PROGRAM, "monitor", *args], cwd=cwd, env=env, **pipes) as process:
        try:
            monitor = Monitor(process, cwd)
            monitor.prints("Press Ctrl-C")
            yield monitor
        finally:
            process.kill()
