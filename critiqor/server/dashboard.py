"""Serving the dashboard for a supervisor's runs."""

import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from critiqor.live.supervisor import Supervisor
from critiqor.server.app import create_app
from critiqor.server.serving import LOOPBACK, listen, serve

# Without TERM, webbrowser never picks a text browser, which would fight the agent for the terminal.
_OPEN_BROWSER = "import os, sys, webbrowser; os.environ.pop('TERM', None); webbrowser.open(sys.argv[1])"


@dataclass(frozen=True)
class Dashboard:
    port: int

    def url(self, run_id: str | None = None) -> str:
        return f"http://{LOOPBACK}:{self.port}/" + (f"?run_id={run_id}" if run_id else "")


@asynccontextmanager
async def serve_dashboard(supervisor: Supervisor, port: int = 0) -> AsyncIterator[Dashboard]:
    with listen(port) as listener:
        port = listener.getsockname()[1]
        async with serve(create_app(supervisor), listener):
            yield Dashboard(port)


def open_browser(url: str) -> None:
    """From another process, so that a browser's chatter never reaches this terminal."""
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-I", "-c", _OPEN_BROWSER, url]
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
