"""Whether a stored diagnosis is what diagnosing again would give, so that a batch can resume past it."""

import hashlib
import os
import sys
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import critiqor
from critiqor.files import write_cache
from critiqor.plugins import installed_detectors
from critiqor.runs.folder import RunFolder
from critiqor.settings import Settings


class Stamp:
    """Stands for the settings, the price list and the code of Critiqor and of every detector."""

    def __init__(self, settings: Settings) -> None:
        detectors = ((plugin.name, plugin.target, plugin.error) for plugin in installed_detectors())
        parts = [settings.model_dump_json(), version("genai-prices"), *code_state(detectors)]
        self._digest = hashlib.sha256("\n".join(parts).encode("utf-8", "replace")).hexdigest()

    def is_on(self, folder: RunFolder) -> bool:
        try:
            return (folder.path / ".stamp").read_text() == self._text(folder)
        except (OSError, UnicodeError):
            return False

    def put_on(self, folder: RunFolder) -> None:
        write_cache(folder.path / ".stamp", self._text(folder))

    def _text(self, folder: RunFolder) -> str:
        return f"{self._digest} {_state(folder.diagnosis_path)} {_state(folder.session_path)}"


def code_state(plugins: Iterable[tuple[str, type | None, str | None]]) -> list[str]:
    """Changes with the code of Critiqor and of these plugins, each given by its name, class and error."""
    packages, names = {critiqor.__name__}, []
    for name, target, error in plugins:
        names.append(f"{name} {error}")
        packages.update([target.__module__.partition(".")[0]] if target else ())
    return [*names, *(_state(file) for package in sorted(packages) for file in _files_of(package))]


def _files_of(package: str) -> list[str]:
    module = sys.modules.get(package)
    if folders := getattr(module, "__path__", None):
        found = (f"{at}/{name}" for folder in folders for at, _, names in os.walk(folder) for name in names)
        return sorted(file for file in found if file.endswith((".py", ".toml")))
    return [file] if (file := getattr(module, "__file__", None)) else []


def _state(path: Path | str) -> str:
    status = os.stat(path)  # noqa: PTH116  (making a Path of each source file would treble the time)
    return f"{status.st_size}:{status.st_mtime_ns}"
