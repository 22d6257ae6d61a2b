"""The importer for OpenCode: a session and its sub-agents make one run."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from critiqor.importer import Event, Importer, Log, Record, Transcript
from critiqor_adapters import databases
from critiqor_adapters.directory import working_in
from critiqor_adapters.families import Member, families
from critiqor_adapters.merging import in_time_order
from critiqor_adapters.opencode.messages import Messages
from critiqor_adapters.values import label, mapping, objects, seconds

Select = Callable[..., list[dict[str, Any]]]

_SESSIONS = """
SELECT id, parent_id, directory, time_created, max(time_updated, coalesce((
    SELECT max(time_updated) FROM part WHERE message_id = (
        SELECT id FROM message WHERE session_id = session.id ORDER BY time_created DESC LIMIT 1
    )
), 0)) AS updated FROM session
"""


class OpenCode(Importer):
    framework = "opencode"
    priority = 25

    def recognizes(self, log: Log) -> bool:
        if not databases.is_database(log):
            return any("info" in value and any(map(_is_message, _messages(value))) for value in log.sample)
        with databases.opened(log) as database:
            return {"message_id", "session_id", "data"} <= databases.columns(database, "part")

    def other_files(self, log: Log) -> list[Path]:
        return [Path(f"{log.path.resolve()}-wal")]

    def read(self, log: Log) -> Iterator[Transcript]:
        if not databases.is_database(log):
            yield from log.convert(partial(_exported, log))
            return
        with databases.opened(log) as database:
            select = partial(databases.rows, database, log)
            for family in families(map(_member, select(_SESSIONS)), log):
                streams = (_stored(log, select, member) for member in family)
                yield Transcript(in_time_order(streams), family[0].id, started=family[0].started)


def _messages(export: dict[str, Any]) -> list[dict[str, Any]]:
    return objects(export.get("messages"))


def _is_message(value: dict[str, Any]) -> bool:
    return "role" in mapping(value.get("info")) and "parts" in value


def _member(row: dict[str, Any]) -> Member:
    parent = label(row["parent_id"]) or None
    return Member(label(row["id"]), parent, seconds(row["time_created"]), seconds(row["updated"]) or 0, row)


def _exported(log: Log, record: Record) -> Iterator[Transcript]:
    """What `opencode export` prints."""
    info = record.value["info"]
    messages = Messages(log, label(info.get("id")), label(info.get("parentID")) or None)
    records = (Record(message, place) for place, message in enumerate(record.value["messages"]))
    events = log.convert(
        lambda r: messages.events(r.value["info"], r.value["parts"], r.ref), records, "message"
    )
    started = seconds(mapping(info.get("time")).get("created"))
    yield Transcript(
        working_in(info.get("directory"), events), label(info.get("id")) or None, started=started
    )


def _stored(log: Log, select: Select, session: Member) -> Iterator[Event]:
    parts: defaultdict[str, list[str]] = defaultdict(list)
    for part in select("SELECT message_id, data FROM part WHERE session_id = ? ORDER BY id", session.id):
        parts[part["message_id"]].append(part["data"])
    messages = Messages(log, session.id, session.parent)

    def convert(record: Record) -> Iterator[Event]:
        name = record.value["id"]
        return messages.events(json.loads(record.value["data"]), list(map(json.loads, parts[name])), name)

    rows = select("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", session.id)
    events = log.convert(convert, (Record(row, place) for place, row in enumerate(rows)), "message")
    yield from working_in(session.row["directory"], events)
