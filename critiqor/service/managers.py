"""The programs that keep a user's service running: systemd, and launchd on macOS."""

import os
import plistlib
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from critiqor import places
from critiqor.service.presence import has_ended
from critiqor.wording import excerpt

MARK = "Written by critiqor setup"


class Refused(Exception):
    """The manager is not running, or would not do it."""


class Systemd:
    name = "systemd"
    log = "`journalctl --user -u critiqor`"
    _unit = "critiqor.service"

    @property
    def path(self) -> Path:
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user", self._unit)

    def definition(self, command: Sequence[str], environment: Mapping[str, str]) -> str:
        program, *arguments = map(_quoted, command)
        lines = [
            f"# {MARK}, which overwrites it. Keep changes in `systemctl --user edit critiqor`.",
            "[Unit]",
            "Description=Critiqor, which records and guards your agents",
            "",
            "[Service]",
            f"ExecStart={program} {' '.join(arguments).replace('$', '$$')}",
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()),
            "# The page's address holds its token, which does not belong in the journal.",
            "StandardOutput=null",
            "StandardError=journal",
            "Restart=always",
            "RestartSec=5",
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        return "\n".join(lines) + "\n"

    def start(self) -> None:
        self._ask("daemon-reload")
        self._require_ours()
        self._ask("enable", self._unit)
        self._ask("restart", self._unit)

    def stop(self) -> None:
        self._require_ours()
        self._ask("disable", "--now", self._unit)

    def _require_ours(self) -> None:
        _require_same(self._ask("show", "--property=FragmentPath", "--value", self._unit).strip(), self.path)

    def _ask(self, *arguments: str) -> str:
        return _run("systemctl", "--user", *arguments)


class Launchd:
    name = "launchd"
    _label = "local.critiqor.service"

    @property
    def path(self) -> Path:
        return Path.home() / "Library/LaunchAgents" / f"{self._label}.plist"

    @property
    def log(self) -> str:
        return str(places.user_folder() / "service.log")

    def definition(self, command: Sequence[str], environment: Mapping[str, str]) -> str:
        job = {
            "Label": self._label,
            "ProgramArguments": list(command),
            "EnvironmentVariables": dict(environment),
            "StandardErrorPath": self.log,
            "KeepAlive": True,
            "ProcessType": "Interactive",  # an agent waits for its answers, so it must not be throttled
        }
        return plistlib.dumps(job).decode().replace("<plist", f"<!-- {MARK} -->\n<plist", 1)

    def start(self) -> None:
        self.stop()
        _run("launchctl", "bootstrap", f"gui/{os.getuid()}", str(self.path))

    def stop(self) -> None:
        target, job = f"gui/{os.getuid()}/{self._label}", ""
        with suppress(Refused):
            job = _run("launchctl", "print", target)
        if loaded := re.search(r"^\s*path = (.+)$", job, re.MULTILINE):
            _require_same(loaded[1], self.path)
            _run("launchctl", "bootout", target)
            has_ended(within=20)  # bootout does not wait for that


def manager() -> Systemd | Launchd:
    return Launchd() if sys.platform == "darwin" else Systemd()


def _require_same(loaded: str, ours: Path) -> None:
    """With HOME changed, the manager still answers for the account's own service."""
    if loaded and Path(loaded).resolve() != ours.resolve():
        raise Refused(f"it runs another Critiqor, from {loaded}")


def _run(*command: str) -> str:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=120
        )
    except FileNotFoundError:
        raise Refused(f"there is no `{command[0]}`") from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refused(str(error)) from error
    if done.returncode:
        raise Refused(excerpt(done.stderr or f"`{' '.join(command)}` failed", 200).rstrip("."))
    return done.stdout


def _quoted(word: str) -> str:
    """As systemd reads a word: C's escapes, and % for its specifiers."""
    if re.fullmatch(r"[\w/.=:@+-]+", word):
        return word
    return '"' + re.sub(r'[\\"\x00-\x1f]', lambda c: f"\\x{ord(c[0]):02x}", word).replace("%", "%%") + '"'
