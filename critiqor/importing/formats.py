"""Finding the importer that reads a log."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from critiqor.errors import CritiqorError
from critiqor.events import Event
from critiqor.files import decode
from critiqor.importer import IMPORTER_GROUP, Importer, Transcript
from critiqor.importing.ending import with_ending
from critiqor.importing.hung_importers import ImporterOverrun, read_unless_it_hangs, unless_it_hangs
from critiqor.masking import protect
from critiqor.plugins import Plugin, describe_failure, load_plugins
from critiqor.reading.log import Log


class UnknownFormat(CritiqorError):
    """No importer recognises the log."""


@cache
def installed_importers() -> tuple[Plugin[Importer], ...]:
    plugins = load_plugins(IMPORTER_GROUP, _instantiate)
    return tuple(sorted(plugins, key=lambda plugin: -plugin.target.priority if plugin.target else 0))


def _instantiate(candidate: Any) -> Importer:
    if not (isinstance(candidate, type) and issubclass(candidate, Importer)):
        raise TypeError("the entry point must name a subclass of critiqor.importer.Importer")
    return candidate()


def known_formats() -> str:
    return ", ".join(sorted(plugin.name for plugin in installed_importers() if plugin.target))


def recognize(log: Log) -> tuple[str, Importer]:
    """The name of the log's format, and its importer."""
    broken = {plugin.name: plugin.error for plugin in installed_importers() if plugin.error}
    for plugin in installed_importers():
        try:
            if plugin.target and unless_it_hangs(plugin, partial(plugin.target.recognizes, log)):
                return plugin.name, plugin.target
        except CritiqorError:
            raise
        except (Exception, SystemExit, ImporterOverrun) as error:
            broken[plugin.name] = describe_failure(error)
    failures = "".join(f" The importer {name} failed: {error}." for name, error in broken.items())
    raise UnknownFormat(f"{log.name} {_why_unknown(log)}. The known formats are {known_formats()}.{failures}")


def transcripts_in(log: Log, name: str, importer: Importer) -> Iterable[Transcript]:
    plugin = next(plugin for plugin in installed_importers() if plugin.name == name)
    return read_unless_it_hangs(plugin, importer, log)


def _why_unknown(log: Log) -> str:
    opening = decode(log.head).strip().partition("\n")[0].strip()[:40]
    if not opening:
        return "is empty"
    if opening.startswith(("```", "//", "/*", "#")):
        return f"is in no format that Critiqor knows: it begins with {opening!r}, which is not JSON"
    return "is in no format that Critiqor knows"


def is_companion(log: Log) -> bool:
    for plugin in installed_importers():
        # `recognize` reports an unreadable log, or a broken importer.
        with suppress(Exception, ImporterOverrun):
            if plugin.target and unless_it_hangs(plugin, partial(plugin.target.is_companion, log)):
                return True
    return False


def read_file(path: Path) -> Iterator[list[Event]]:
    """The numbered events of each run in a file, as they would be stored. Nothing is written."""
    log = Log(path)
    for transcript in recognize(log)[1].read(log):
        events = [protect(event) for event in with_ending(transcript.events)]
        for seq, event in enumerate(events, 1):
            event.seq = seq
        if events:
            yield events
