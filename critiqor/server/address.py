"""The dashboard's address, and opening it. It loads none of the server."""

import html
import secrets
import subprocess
import sys
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

from critiqor.files import write_atomically
from critiqor.runs.store import RunStore

LOOPBACK = "127.0.0.1"

# Without TERM, webbrowser never picks a text browser, which would fight the agent for the terminal.
_OPEN_BROWSER = "import os, sys, webbrowser; os.environ.pop('TERM', None); webbrowser.open(sys.argv[1])"


@dataclass(frozen=True)
class Dashboard:
    port: int
    token: str | None = None
    """What a private dashboard asks of every request."""

    @classmethod
    def at(cls, port: int, *, private: bool) -> Self:
        return cls(port, secrets.token_urlsafe(32) if private else None)

    def url(self, run_id: str | None = None) -> str:
        query = urlencode({k: v for k, v in {"run_id": run_id, "token": self.token}.items() if v})
        return f"http://{LOOPBACK}:{self.port}/" + (f"?{query}" if query else "")

    def open(self, store: RunStore, run_id: str | None = None) -> None:
        """From another process, so that a browser's chatter never reaches this terminal."""
        url = self.url(run_id)
        if self.token:  # any account can read a command line, so the browser gets a file that leads there
            store.prepare()
            door = store.root.absolute() / ".open.html"
            write_atomically(door, f'<meta http-equiv="refresh" content="0;url={html.escape(url)}">')
            url = door.as_uri()
        quiet = subprocess.DEVNULL
        command = [sys.executable, "-I", "-c", _OPEN_BROWSER, url]
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
