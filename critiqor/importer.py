"""The importer plugin API: all that the author of an importer needs to import."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from critiqor.events import (
    ContextEvent,
    ErrorEvent,
    Event,
    MemoryEvent,
    Message,
    RetryEvent,
    SkillEvent,
    StateTransition,
    TokenUsage,
    ToolCallEvent,
    ToolOutputEvent,
)
from critiqor.reading.log import Log
from critiqor.reading.omissions import UnknownRecord
from critiqor.reading.records import Record

__all__ = [
    "ContextEvent",
    "ErrorEvent",
    "Event",
    "Importer",
    "Log",
    "MemoryEvent",
    "Message",
    "Record",
    "RetryEvent",
    "SkillEvent",
    "StateTransition",
    "TokenUsage",
    "ToolCallEvent",
    "ToolOutputEvent",
    "Transcript",
    "UnknownRecord",
]

IMPORTER_GROUP = "critiqor.importers"


@dataclass(frozen=True)
class Transcript:
    """What becomes one run. Its events are read to the end before the next transcript is asked for."""

    events: Iterable[Event]
    session: str | None = None
    """The source's own id for it, if it has one. A session that has grown then replaces its earlier run."""
    framework: str | None = None
    """If it differs from the importer's."""
    started: float | None = None
    """When the session itself was made. Of sessions that share a `record_id`, the oldest keeps it."""


class Importer(ABC):
    """Reads one format. Its entry point in the group `critiqor.importers` gives the format its name."""

    framework: ClassVar[str] = "generic"
    """Picks the wording of fixes."""
    priority: ClassVar[int] = 0
    """Importers are asked in falling order of priority, and the first to recognise a log reads it."""

    can_read_on: ClassVar[bool] = False
    """Whether a log is one run, whose later events need no record from before a model call's first."""

    @abstractmethod
    def recognizes(self, log: Log) -> bool:
        """Judges by content, from `log.sample` or `log.head`."""

    @abstractmethod
    def read(self, log: Log) -> Iterable[Transcript]:
        """The runs in the log. Secrets are masked and long payloads cut afterwards, not here."""

    def is_companion(self, log: Log) -> bool:
        """Whether a file met in a folder only accompanies a log of this format, and so is passed over."""
        return False

    def other_files(self, log: Log) -> Iterable[Path] | None:
        """What `read` depends on beside the log. Unless this is None, a log is skipped while none changes."""
        return None

    def locate(self) -> Iterable[Path]:
        """The user's own logs of this format, for `critiqor diagnose NAME`."""
        return ()
