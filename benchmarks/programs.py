"""Programs under measurement: each runs in a home of its own, and is charged its CPU time and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

SETTLING_SECONDS = 10
IDLE_SECONDS = 45

Word = str | Path


class Use(NamedTuple):
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Program:
    name: str
    command: tuple[Word, ...]
    home: Path

    def run(self, *arguments: Word, claude_home: Path | None = None) -> Use:
        with tempfile.TemporaryFile() as output:
            process = self._start(arguments, claude_home, output.fileno())
            _, status, used = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                output.seek(0)
                raise SystemExit(f"{self.name} failed: {output.read()[-1000:].decode(errors='replace')}")
        peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Use(used.ru_utime + used.ru_stime, peak / 10**6)

    def idle_share(self, *arguments: Word, claude_home: Path) -> float:
        """The share of a core that it takes once it has settled."""
        process = self._start(arguments, claude_home, subprocess.DEVNULL)
        try:
            time.sleep(SETTLING_SECONDS)
            before = sum(psutil.Process(process.pid).cpu_times()[:2])
            time.sleep(IDLE_SECONDS)
            if process.poll() is not None:
                raise SystemExit(f"{self.name} did not keep running.")
            return (sum(psutil.Process(process.pid).cpu_times()[:2]) - before) / IDLE_SECONDS
        finally:
            process.terminate()
            process.wait()

    def _start(self, arguments: tuple[Word, ...], claude_home: Path | None, output: int) -> subprocess.Popen:
        self.home.mkdir(exist_ok=True)
        kept = {name: os.environ[name] for name in ("PATH", "PYTHONPYCACHEPREFIX") if name in os.environ}
        places = {"HOME": str(self.home), "CLAUDE_CONFIG_DIR": str(claude_home or self.home)}
        return subprocess.Popen(
            [*self.command, *arguments],
            cwd=self.home,
            env=kept | places,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
