"""Noting a session's working directory, which names its project."""

from collections.abc import Iterable, Iterator

from critiqor.importer import Event, Message
from critiqor_adapters.values import label


def working_in(directory: object, events: Iterable[Event]) -> Iterator[Event]:
    """On every message, since a fork loses those that its original holds."""
    cwd = label(directory) or None
    for event in events:
        if isinstance(event, Message):
            event.cwd = cwd
        yield event
