"""The importer for Claude Code: a session and its sub-agents make one run."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from critiqor.errors import CritiqorError
from critiqor.importer import Event, Importer, Log, Record, TokenUsage, Transcript
from critiqor.reading.records import parse_line
from critiqor.recent import Recent
from critiqor_adapters.claude_code import files
from critiqor_adapters.claude_code.lines import TranscriptLines
from critiqor_adapters.claude_code.shapes import session_of
from critiqor_adapters.merging import in_time_order
from critiqor_adapters.values import label, mapping, seconds

_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation")


class ClaudeCode(Importer):
    framework = "claude-code"
    priority = 20
    can_read_on = True

    def recognizes(self, log: Log) -> bool:
        return any(map(_is_line, log.sample))

    def other_files(self, log: Log) -> list[Path]:
        flat = _flat_sub_agents(log.path.parent, log.path.parent.stat().st_mtime_ns)
        return [*files.sub_agent_files(log.path), *(flat.get(_session_id(log), []) if flat else ())]

    def read(self, log: Log) -> Iterator[Transcript]:
        session = _session_id(log)
        if files.is_sub_agent(log.path) or log.growing:
            is_its_own_file = files.own_folder(log.path).name == session
            yield Transcript(_events(log, log), session if is_its_own_file else f"{session}/{log.path.name}")
            return
        others = self.other_files(log) if log.first_line == 1 else []
        streams = [_events(log, log), *(_events(Log(path), log) for path in others)]
        yield Transcript(
            _without_replays(in_time_order(streams)), session or None, started=_started(log, session)
        )

    def is_companion(self, log: Log) -> bool:
        path = log.path
        if any(
            folder.name in ("subagents", "tool-results") and files.has_transcript(folder.parent)
            for folder in path.parents
        ):
            return True
        if files.is_sub_agent(path):
            return files.has_transcript(path.with_name(_session_id(log)))
        return path.name == "sessions-index.json"


def _is_line(value: dict[str, Any]) -> bool:
    kind = label(value.get("type"))
    if kind in ("user", "assistant"):
        message = mapping(value.get("message"))
        return message.get("role", kind) == kind and "content" in message
    if kind == "result":
        return "session_id" in value and "num_turns" in value
    if kind == "system":
        return value.get("subtype") == "init" and "session_id" in value
    return bool(kind) and (
        "parentUuid" in value
        or (kind in _BOOKKEEPING and not value.keys().isdisjoint(("leafUuid", "snapshot", "sessionId")))
    )


def _session_id(log: Log) -> str:
    """A resumed session can begin with lines of the one before it, so the file's name counts first."""
    name = files.own_folder(log.path).name
    ids = list(filter(None, map(session_of, log.sample)))
    return name if name in ids or (len(name) == 36 and name.count("-") == 4) else next(iter(ids), "")


def _started(log: Log, session: str) -> float | None:
    """A fork's copies keep their dates. Some versions mark them, and others write a dated line first."""
    own = (line for line in log.sample if line.get("sessionId") == session and "forkedFrom" not in line)
    if started := next(filter(None, (seconds(line.get("timestamp")) for line in own)), None):
        return started
    return math.inf if any("sessionId" in line for line in log.sample) else None


def _without_replays(events: Iterable[Event]) -> Iterator[Event]:
    """A side question replays its parent's replies under new request ids."""
    paid_in: Recent[str, str] = Recent()
    for event in events:
        if isinstance(event, TokenUsage) and " " in (event.record_id or ""):
            reply = str(event.record_id).partition(" ")[0]
            if paid_in.setdefault(reply, event.session) != event.session:
                continue
        yield event


def _events(log: Log, main: Log) -> Iterator[Event]:
    def has_file(agent: str) -> bool:
        name = f"agent-{agent}.jsonl"
        beside = log.path.parent / name
        return os.path.isfile(beside) or any(name in path.name for path in files.sub_agent_files(log.path))  # noqa: PTH113

    def is_copy(line: dict[str, Any]) -> bool:
        """Followed live, a fork's history is not happening now, whether or not a run holds it."""
        return log.growing and ("forkedFrom" in line or 0 < (seconds(line.get("timestamp")) or 0) < asked_at)

    opening = next((line for line in log.sample if "timestamp" in line), {}) if log.growing else {}
    asked_at = (opening.get("type") == "queue-operation" and seconds(opening["timestamp"])) or 0
    lines = TranscriptLines(has_file)
    is_named = log is not main or (log.growing and files.is_sub_agent(log.path))

    def convert(record: Record) -> Iterator[Event]:
        if not is_copy(record.value):
            yield from lines.take(record.value, f"{log.path.name}:{record.ref}" if is_named else record.ref)
        if record.caught_up:
            yield from lines.flush()

    yield from log.convert(convert)
    yield from lines.flush()
    if log is not main:
        main.omissions.add(log.omissions, log.path.name)


@lru_cache(1)
def _flat_sub_agents(project: Path, modified: int) -> dict[str, list[Path]]:
    """Older versions kept each sub-agent's file beside the sessions, and only its lines say whose it is."""
    owners: dict[str, list[Path]] = {}
    for path in sorted(project.glob("agent-*.jsonl")):
        with suppress(CritiqorError):  # it is reported when its own turn comes
            if (record := parse_line(next(Log(path).lines()), 1)) and (session := session_of(record.value)):
                owners.setdefault(session, []).append(path)
    return owners
