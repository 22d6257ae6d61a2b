"""The OpenClaw on this machine, and our plugin for it."""

import json
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from critiqor.diagnosis import Source
from critiqor.errors import CritiqorError
from critiqor.files import write_atomically

PLUGIN_ID = "critiqor"
TESTED_VERSION = "2026.9.6"
SOURCE = Source(format="openclaw", framework="openclaw")
PATIENCE_SECONDS = 300


def plugin_folder() -> Path:
    in_wheel = Path(__file__).with_name("plugin")
    in_checkout = Path(__file__).parents[3] / "clawhub" / "critiqor-openclaw"
    for folder in (in_wheel, in_checkout):
        if (folder / "index.js").is_file():
            return folder
    raise CritiqorError(f"The OpenClaw plugin is missing from {in_wheel}. Install Critiqor again.")


def copy_plugin(parent: Path) -> Path:
    """A private copy to hand to OpenClaw, which refuses hard-linked files: uv and pipx install those."""
    source, copy = plugin_folder(), parent / PLUGIN_ID
    for path in filter(Path.is_file, source.rglob("*")):
        target = copy / path.relative_to(source)
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(target, path.read_text(encoding="utf-8"), durable=False)
    copy.chmod(0o700)
    return copy


@dataclass(frozen=True)
class OpenClaw:
    path: Path

    @classmethod
    def find(cls) -> Self:
        if found := shutil.which("openclaw"):
            return cls(Path(found))
        raise CritiqorError(
            "OpenClaw is not on your PATH. Install it with `npm install -g openclaw` (it needs Node 24.16 or "
            "later), or try Critiqor without it: `critiqor demo`."
        )

    @property
    def version(self) -> str | None:
        """From its package, which is quicker than asking it. None behind a wrapper script."""
        try:
            package = json.loads(self.path.resolve().with_name("package.json").read_bytes())
            return str(package["version"]) if package["name"] == "openclaw" else None
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def ask(self, args: Sequence[str], env: Mapping[str, str] | None = None) -> str:
        """Runs one of its commands out of sight, and gives what it printed."""
        name = " ".join(["openclaw", *args[:2]])
        try:
            done = subprocess.run(
                [self.path, *args],
                env=env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=PATIENCE_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise CritiqorError(f"`{name}` did not run: {error}. Try it yourself to see why.") from error
        if done.returncode:
            said = "\n".join(f"  {line}" for line in (done.stderr or done.stdout).strip().splitlines()[-12:])
            raise CritiqorError(f"`{name}` failed (exit {done.returncode}). Put right what it says:\n{said}")
        return done.stdout
