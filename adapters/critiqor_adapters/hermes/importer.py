"""The importer for Hermes Agent: a session, its continuations and its sub-agents make one run."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from critiqor.importer import Event, Importer, Log, Record, Transcript
from critiqor_adapters import databases
from critiqor_adapters.directory import working_in
from critiqor_adapters.families import Member, families
from critiqor_adapters.hermes.usage import totals
from critiqor_adapters.merging import in_time_order
from critiqor_adapters.values import count, decoded, keyword, label, mapping, objects, seconds

Rows = Callable[[str], list[dict[str, Any]]]
"""Those of a table that belong to one session."""


class Hermes(Importer):
    framework = "hermes"
    priority = 25

    def recognizes(self, log: Log) -> bool:
        if not databases.is_database(log):
            return any(
                _is_row(row) for value in log.sample for row in objects(value.get("messages")) or [value]
            )
        with databases.opened(log) as database:
            return {"session_id", "tool_call_id", "tool_name"} <= databases.columns(database, "messages")

    def other_files(self, log: Log) -> list[Path]:
        return [Path(f"{log.path.resolve()}-wal")]

    def read(self, log: Log) -> Iterator[Transcript]:
        if not databases.is_database(log):
            yield from _exported(log)
            return
        with databases.opened(log) as database:
            select = partial(databases.rows, database, log)
            has_usage = bool(databases.columns(database, "session_model_usage"))
            # Whatever a release adds is wanted, but the system prompt is many kilobytes a session.
            names = ", ".join(f'"{n}"' for n in databases.columns(database, "sessions") - {"system_prompt"})
            latest = "SELECT max(timestamp) FROM messages WHERE session_id = sessions.id"
            yield from _transcripts(
                log,
                select(f"SELECT {names}, ({latest}) AS updated FROM sessions"),
                partial(select, "SELECT * FROM messages WHERE session_id = ? ORDER BY id"),
                partial(select, "SELECT * FROM session_model_usage WHERE session_id = ?")
                if has_usage
                else lambda session: [],
            )


def _is_row(value: dict[str, Any]) -> bool:
    return {"session_id", "role", "timestamp"} <= value.keys() and not value.keys().isdisjoint(
        ("active", "observed", "tool_name")
    )


def _exported(log: Log) -> Iterator[Transcript]:
    """`hermes sessions export` gives a session to a line, and a dump of the table gives its rows alone."""
    sessions: dict[str, dict[str, Any]] = {}
    messages: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    for value, _, _ in log.records():
        session = mapping(value.get("session")) or value if "messages" in value else {}
        for row in objects(value["messages"]) if "messages" in value else [value]:
            name = label(row.get("session_id") or session.get("id"))
            sessions.setdefault(name, session | {"id": name})
            messages[name].append(row)
    for rows in messages.values():
        rows.sort(key=lambda row: count(row.get("id")) or 0)
    yield from _transcripts(log, list(sessions.values()), messages.__getitem__, lambda session: [])


def _transcripts(
    log: Log, sessions: list[dict[str, Any]], messages: Rows, usage: Rows
) -> Iterator[Transcript]:
    compressed = {row["id"] for row in sessions if row.get("end_reason") == "compression"}
    for family in families(map(_member, sessions), log):
        conversations: dict[str, list[Member]] = {}
        for member in family:
            goes_on = member.parent in compressed and not _is_delegated(member.row)
            earlier = (line for line in conversations.values() if goes_on and line[-1].id == member.parent)
            (next(earlier, None) or conversations.setdefault(member.id, [])).append(member)
        streams = (_events(log, line, messages, usage) for line in conversations.values())
        yield Transcript(in_time_order(streams), family[0].id, started=family[0].started)


def _member(row: dict[str, Any]) -> Member:
    parent = None if _branched_from(row) else label(row.get("parent_session_id")) or None
    started = seconds(row.get("started_at"))
    return Member(label(row["id"]), parent, started, seconds(row.get("updated")) or started or 0, row)


def _events(log: Log, line: list[Member], messages: Rows, usage: Rows) -> Iterator[Event]:
    first = line[0]
    parent = first.parent if _is_delegated(first.row) else None
    trigger = "subagent" if parent else "cron" if keyword(first.row.get("source")) == "cron" else None
    place = {"session": first.id, "parent": parent, "trigger": trigger}
    rows = [row for member in line for row in messages(member.id)]
    origin = _branched_from(first.row)
    copied_at = [member.started for member in line[0 if origin else 1 :]]
    from critiqor_adapters.hermes.messages import Messages

    reader = Messages(place, rows, copied_at, inherited=messages(origin) if origin else [])
    records = (Record(row, count(row.get("id")) or 0) for row in rows)
    spent = totals(
        [(member.row, usage(member.id)) for member in line], time=line[-1].updated or None, **place
    )
    return chain(working_in(first.row.get("cwd"), log.convert(reader.events, records, unit="message")), spent)


def _is_delegated(row: dict[str, Any]) -> bool:
    return "_delegate_from" in _config(row) or keyword(row.get("source")) == "subagent"


def _branched_from(row: dict[str, Any]) -> str:
    return label(_config(row).get("_branched_from"))


def _config(row: dict[str, Any]) -> dict[str, Any]:
    return mapping(decoded(row.get("model_config")))
