"""A real agent in a home and a project of its own, with a clean environment and a scripted model."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from tests import parts
from tests.agents.model import ScriptedModel
from tests.support.program import PROGRAM


class Agent:
    """A subclass names its `part` and `dialect`, and gives `configure` and `arguments`."""

    part = None
    dialect = None

    def __init__(self, folder):
        self.home, self.project, scratch = folder / "home", folder / "project", folder / "tmp"
        for path in (self.home, self.project, scratch):
            path.mkdir(parents=True, exist_ok=True)
        self.model = ScriptedModel(self.dialect)
        self.program = parts.find(self.part)
        programs = filter(None, [Path(sys.executable), self.program, parts.find("node")])
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(scratch),
            "PATH": os.pathsep.join([*(str(program.parent) for program in programs), os.defpath]),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/bash",
            **{name: os.environ[name] for name in ("PYTHONPYCACHEPREFIX",) if name in os.environ},
        }
        # Some agents run commands in a login shell, whose /etc/profile sets another PATH.
        (self.home / ".profile").write_text(f"export PATH={shlex.quote(self.env['PATH'])}\n")
        self.configure()

    def __enter__(self):
        self.model.__enter__()
        return self

    def __exit__(self, *failure):
        self.model.__exit__(*failure)

    def configure(self):
        """Points the agent at `self.model.url`, through `self.env` or files in `self.home`."""
        raise NotImplementedError

    def arguments(self, prompt, *flags):
        """What makes the program do one turn and exit."""
        raise NotImplementedError

    def turn(self, prompt, *steps, flags=()):
        self.model.script(*steps)
        return self.run(self.program, *self.arguments(prompt, *flags))

    def critiqor(self, *args):
        """Runs Critiqor as this agent's user would."""
        return self.run(*PROGRAM, *args)

    def run(self, *command):
        return subprocess.run(
            list(map(str, command)),
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
