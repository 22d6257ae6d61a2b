"""Noticing that the settings file has been edited, by hand or from another process's page."""

from pathlib import Path

from critiqor import places
from critiqor.errors import CritiqorError
from critiqor.settings import Settings
from critiqor.settings_file import load_settings


class SettingsWatch:
    def __init__(self, path: Path | None) -> None:
        self.file = (path or places.settings_file()).resolve()
        """It may not exist."""
        self.problem: str | None = None
        """Why its latest state cannot be read."""
        self._seen = self._stamp()

    def edited(self) -> Settings | None:
        """What the file holds, if it has changed since the last look and can be read."""
        if (stamp := self._stamp()) == self._seen:
            return None
        self._seen, self.problem = stamp, None
        try:
            return load_settings(self.file) if stamp else Settings()
        except CritiqorError as error:
            self.problem = str(error)
            return None

    def _stamp(self) -> tuple[int, int, int] | None:
        try:
            status = self.file.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size
