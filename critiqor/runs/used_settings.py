"""`settings.json`: the settings that a run was diagnosed under, so that one of them can be changed alone."""

from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, Field

from critiqor.diagnosis import Part
from critiqor.errors import CritiqorError
from critiqor.files import write_atomically
from critiqor.runs.folder import RunFolder, read_stored
from critiqor.settings import Price, Settings, Silence
from critiqor.settings_file import load_settings

USED_SETTINGS_FORMAT_VERSION = 1


class Rule(Part):
    silence: Silence
    file: Path | None = None
    """The settings file that holds it."""
    marked: bool = False
    """It was made for this run, and holds under any settings for as long as its file has it."""


class UsedSettings(Part):
    model_config = ConfigDict(ser_json_inf_nan="constants")  # a detector's limit may be `inf`

    schema_version: int = USED_SETTINGS_FORMAT_VERSION
    detectors: dict[str, dict[str, Any]] = Field(default_factory=dict)
    prices: dict[str, Price] = Field(default_factory=dict)
    rules: list[Rule] = Field(default_factory=list)

    @classmethod
    def starting_from(cls, settings: Settings, folder: RunFolder) -> Self:
        """The given settings, and the run's own marks."""
        earlier = read_used_settings(folder) or cls()
        marks = [rule for rule in earlier.rules if rule.marked and _is_still_in_its_file(rule)]
        given = [Rule(silence=silence, file=settings.file) for silence in settings.silence]
        return cls(detectors=settings.detectors, prices=settings.prices, rules=marks + given)

    def settings(self) -> Settings:
        silence = [rule.silence for rule in self.rules]
        return Settings(detectors=self.detectors, prices=self.prices, silence=silence)

    def write(self, folder: RunFolder) -> None:
        write_atomically(_path(folder), self.model_dump_json() + "\n", durable=False)


def read_used_settings(folder: RunFolder) -> UsedSettings | None:
    """None for a run that has yet to be diagnosed, or was so by release 0.2.0."""
    if not _path(folder).exists() or not _path(folder).stat().st_size:  # a power cut can leave it empty
        return None
    advice = f"Delete it, and run `critiqor finalize {folder.id}`."
    return read_stored(_path(folder), UsedSettings, USED_SETTINGS_FORMAT_VERSION, advice)


def _path(folder: RunFolder) -> Path:
    return folder.path / "settings.json"


def _is_still_in_its_file(rule: Rule) -> bool:
    try:
        return bool(rule.file and rule.file.exists() and rule.silence in load_settings(rule.file).silence)
    except (CritiqorError, OSError):
        return True  # a mistake elsewhere in the file has not deleted it
