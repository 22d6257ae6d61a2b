"""A real Gateway, and `critiqor watch` beside it."""

import json
import os
import re
import signal
import subprocess
from contextlib import suppress

import httpx

from tests.openclaw.home import GATEWAY_TOKEN, states, until
from tests.openclaw.model import PATIENCE_SECONDS
from tests.openclaw.pacing import paced
from tests.support.program import PROGRAM


class Service:
    """A program in the background, with its output in a file."""

    def __init__(self, home, command, ready):
        self.home, self._command, self._ready = home, command, ready
        self._log = home.path / "tmp" / f"service-{id(self)}.log"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)

    @property
    def text(self):
        return self._log.read_text(errors="replace")

    def start(self):
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                self._command,
                cwd=self.home.path,
                env={**self.home.env, "NO_COLOR": "1"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            until(
                lambda: re.search(self._ready, self.text) or self.process.poll() is not None,
                lambda: self.text,
            )
            assert self.process.poll() is None, self.text
        except BaseException:
            self.stop(signal.SIGKILL)
            raise

    def stop(self, how=signal.SIGTERM):
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, how)
        return self.process.wait(PATIENCE_SECONDS)


class Gateway(Service):
    def __init__(self, home):
        super().__init__(home, ["openclaw", "gateway", "run"], r"\[gateway\] ready")

    def ask(self, session, prompt):
        """Sends a message to the session of this name, and gives the response when the turn has ended."""
        return httpx.post(
            f"http://127.0.0.1:{self.home.gateway_port}/v1/chat/completions",
            headers={"authorization": f"Bearer {GATEWAY_TOKEN}", "x-openclaw-session-key": key_of(session)},
            json={"model": "openclaw", "messages": [{"role": "user", "content": prompt}]},
            timeout=PATIENCE_SECONDS,
            trust_env=False,
        )

    def call(self, method, **params):
        done = self.home.run(
            "openclaw",
            "gateway",
            "call",
            method,
            "--json",
            "--timeout",
            "120000",
            "--params",
            json.dumps(params),
        )
        return json.loads(done.stdout[done.stdout.find("{") :])


class Watch(Service):
    def __init__(self, home, *options):
        super().__init__(home, [*PROGRAM, "watch", "--no-browser", *options], "Watching the OpenClaw")

    def runs_of(self, session):
        return [folder for folder in self.home.store.all() if f":{key_of(session)}:" in folder.info().key]

    def pacing(self, session, replies):
        return paced(replies, self.text, lambda: self.runs_of(session))

    def run_of(self, session, turns=1):
        """The session's latest run, once it holds this many finished turns."""

        def ended():
            runs = self.runs_of(session)
            ends = states(runs[-1], "turn_end") if runs else []
            return sum(end.session == key_of(session) for end in ends) >= turns and runs[-1]

        return until(ended, lambda: f"the run of {session}:\n{self.text}")


def key_of(session):
    return f"agent:main:{session}"
