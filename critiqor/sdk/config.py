"""The settings that a call from Python uses."""

import os
from pathlib import Path

from critiqor import places
from critiqor.settings import Settings
from critiqor.settings_file import load_settings

PathLike = str | os.PathLike[str]


def settings_in(config: PathLike | None = None) -> Settings:
    """As on the command line: the file given, or else $CRITIQOR_CONFIG, or else the usual one."""
    path = config or os.environ.get("CRITIQOR_CONFIG")
    return load_settings(Path(path).expanduser() if path else None)


def asks_for_protection(settings: Settings) -> bool:
    """What `critiqor setup` wrote is meant for the user's agents, and must not stop every Python program."""
    is_wanted = settings.guard.mode != "off" or settings.budgets or has_alerts(settings)
    return bool(is_wanted) and settings.file != places.user_settings().resolve()


def has_alerts(settings: Settings) -> bool:
    return bool(settings.alerts.apprise or settings.alerts.webhooks)


def default_runs_folder() -> Path:
    return Path(os.environ.get("CRITIQOR_RUNS_DIR") or places.runs_folder()).expanduser()
