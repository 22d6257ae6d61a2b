"""The importer for Codex: a thread and its sub-agents make one run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from critiqor.importer import Event, Importer, Log, Record, Transcript
from critiqor_adapters.codex import files
from critiqor_adapters.directory import working_in
from critiqor_adapters.merging import in_time_order
from critiqor_adapters.values import keyword

_KINDS = ("session_meta", "turn_context", "response_item", "event_msg")


class Codex(Importer):
    framework = "codex"
    priority = 25

    def recognizes(self, log: Log) -> bool:
        return any(map(_is_line, log.sample))

    def other_files(self, log: Log) -> list[Path]:
        return files.sub_agents(log.path, files.header_of(log).id)

    def read(self, log: Log) -> Iterator[Transcript]:
        header = files.header_of(log)
        if log.growing:
            yield Transcript(_events(log, header, log), header.root or None)
            return
        others = map(Log, files.sub_agents(log.path, header.id))
        streams = [
            _events(log, header, log),
            *(_events(other, files.header_of(other), log) for other in others),
        ]
        # A thread that was reverted goes on in a file of its own.
        reverted = log.path.name.partition(".")[0].partition(header.id)[2] if header.id else ""
        yield Transcript(in_time_order(streams), header.id + reverted or None, started=header.started)

    def is_companion(self, log: Log) -> bool:
        return files.is_read_with_another(log)


def _is_line(value: dict[str, Any]) -> bool:
    return keyword(value.get("type")) in _KINDS and isinstance(value.get("payload"), dict)


def _events(log: Log, header: files.Header, main: Log) -> Iterator[Event]:
    from critiqor_adapters.codex.lines import RolloutLines

    lines = RolloutLines(header)
    is_named = log is not main or (log.growing and header.parent)

    def convert(record: Record) -> Iterator[Event]:
        yield from lines.take(record.value, f"{log.path.name}:{record.ref}" if is_named else record.ref)
        if record.caught_up:
            yield from lines.caught_up()

    yield from working_in(header.cwd, log.convert(convert))
    yield from working_in(header.cwd, lines.end())
    if log is not main:
        main.omissions.add(log.omissions, log.path.name)
