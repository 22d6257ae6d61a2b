"""Finding the importer that reads a log."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from critiqor.errors import CritiqorError
from critiqor.events import Event
from critiqor.files import decode
from critiqor.hung_plugins import PluginHung, TimedImporter
from critiqor.importer import IMPORTER_GROUP, Importer
from critiqor.importing.ending import with_ending
from critiqor.masking import protect
from critiqor.plugins import Plugin, describe_failure, load_plugins
from critiqor.reading.log import Log


class UnknownFormat(CritiqorError):
    """No importer recognises the log."""


@cache
def installed_importers() -> tuple[Plugin[Importer], ...]:
    plugins = map(_timed, load_plugins(IMPORTER_GROUP, _instantiate))
    return tuple(sorted(plugins, key=lambda plugin: -plugin.target.priority if plugin.target else 0))


def _timed(plugin: Plugin[Importer]) -> Plugin[Importer]:
    if plugin.is_built_in or not plugin.target:
        return plugin
    return replace(plugin, target=TimedImporter(plugin.target, plugin.name))


def _instantiate(candidate: Any) -> Importer:
    if not (isinstance(candidate, type) and issubclass(candidate, Importer)):
        raise TypeError("the entry point must name a subclass of critiqor.importer.Importer")
    return candidate()


def known_formats() -> str:
    return ", ".join(sorted(plugin.name for plugin in installed_importers() if plugin.target))


def recognize(log: Log) -> tuple[str, Importer]:
    """The name of the log's format, and its importer."""
    failures = [_failure(plugin.name, plugin.error) for plugin in installed_importers() if plugin.error]
    for plugin in installed_importers():
        try:
            if plugin.target and plugin.target.recognizes(log):
                return plugin.name, plugin.target
        except PluginHung as error:
            failures.append(str(error))
        except CritiqorError:
            raise
        except (Exception, SystemExit) as error:
            failures.append(_failure(plugin.name, describe_failure(error)))
    refusal = f"{log.name} {_why_unknown(log)}. The known formats are {known_formats()}."
    raise UnknownFormat(" ".join([refusal, *failures]))


def _failure(importer: str, error: str) -> str:
    return f"The importer {importer} failed: {error}."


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
        with suppress(Exception):
            if plugin.target and plugin.target.is_companion(log):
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
