"""The importer for Gemini CLI: a chat and its sub-agents make one run."""

from collections.abc import Iterator
from pathlib import Path

from critiqor.importer import Event, Importer, Log, Record, Transcript, UnknownRecord
from critiqor_adapters.directory import working_in
from critiqor_adapters.gemini import files
from critiqor_adapters.merging import in_time_order
from critiqor_adapters.values import label, mapping, seconds

_BOOKKEEPING = ("sessionId", "$set", "$patch", "$rewindTo")


class Gemini(Importer):
    framework = "gemini"
    priority = 25

    def recognizes(self, log: Log) -> bool:
        return any(
            {"sessionId", "projectHash"} <= value.keys() or value.get("type") == "gemini"
            for value in log.sample
        )

    def other_files(self, log: Log) -> list[Path]:
        return files.sub_agents(log.path)

    def read(self, log: Log) -> Iterator[Transcript]:
        header = files.header_of(log)
        others = [] if log.growing else files.sub_agents(log.path)
        streams = [_events(log, log), *(_events(Log(path), log) for path in others)]
        events = working_in(files.directory_of(log.path), in_time_order(streams) if others else streams[0])
        yield Transcript(
            events, label(header.get("sessionId")) or None, started=seconds(header.get("startTime"))
        )

    def is_companion(self, log: Log) -> bool:
        return files.is_read_with_another(log)


def _events(log: Log, main: Log) -> Iterator[Event]:
    parent = files.parent_of(log)
    from critiqor_adapters.gemini.messages import Messages

    messages = Messages(label(files.header_of(log).get("sessionId")), parent)
    prefix = f"{log.path.name}:" if log is not main or (log.growing and parent) else ""

    def take(record: Record) -> Iterator[Event]:
        return messages.take(record.value, f"{prefix}{record.ref}" if prefix else record.ref)

    def convert(record: Record) -> Iterator[Event]:
        """What a rewind drops was still done and paid for, and a patch only trims what the model sees."""
        value = record.value
        if "messages" in value:
            listed = (Record(message, place) for place, message in enumerate(value["messages"]))
            yield from log.convert(take, listed, unit="message")
        elif "messages" in mapping(value.get("$set")):
            yield from log.convert(take, (Record(m, record.ref) for m in value["$set"]["messages"]))
        elif "id" in value or "type" in value:
            yield from take(record)
        elif value.keys().isdisjoint(_BOOKKEEPING):
            raise UnknownRecord(next(iter(value)))
        if record.caught_up:
            yield from messages.flush()

    yield from log.convert(convert)
    yield from messages.end()
    if log is not main:
        main.omissions.add(log.omissions, log.path.name)
