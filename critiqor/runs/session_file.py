"""`session.json`: sealed evidence. It is plain JSON, laid out one event to a line so that it can stream."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import ValidationError

from critiqor.diagnosis import Part
from critiqor.errors import CritiqorError, newer_format
from critiqor.events import Event, MemoryEvent, TokenUsage, ToolCallEvent, ToolOutputEvent
from critiqor.files import read_text
from critiqor.runs.folder import RunInfo
from critiqor.runs.normalizer import LONGEST_LINE, parse_event

SESSION_FORMAT_VERSION = 1
_TIMELINE_START = b',"timeline":[\n'


class Seal(Part):
    sha256: str
    """Of the timeline's lines without the commas between them, followed by all the other fields."""
    events: int
    unreadable_lines: int


class SessionWriter:
    def __init__(self, file: BinaryIO, info: RunInfo) -> None:
        self._file = file
        self._digest = hashlib.sha256()
        self._types: Counter[str] = Counter()
        self._tools: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._tokens: Counter[str] = Counter()
        self._memory_events: list[str] = []
        self._separator = b""
        runtime = info.model_dump(mode="json", include={"created_at", "source"})
        self._head = {"schema_version": SESSION_FORMAT_VERSION, "run_id": info.run_id, "runtime": runtime}
        file.write(json.dumps(self._head).encode()[:-1] + _TIMELINE_START)

    def write(self, batch: Sequence[tuple[Event, bytes]]) -> None:
        """Keeps the writer's own bytes, and so any field that this version does not know."""
        if not batch:
            return
        entries = [b'%b,"id":"e%d","seq":%d}' % (line.strip()[:-1], e.seq, e.seq) for e, line in batch]
        self._digest.update(b"".join(entries))
        self._file.writelines((self._separator, b",\n".join(entries)))
        self._separator = b",\n"
        self._types.update([event.type for event, _ in batch])
        for event, _ in batch:
            if type(event) is ToolCallEvent:
                self._tools[event.tool]["calls"] += 1
            elif type(event) is ToolOutputEvent:
                self._tools[event.tool]["results"] += 1
            elif type(event) is TokenUsage:
                self._count_tokens(event)
            elif type(event) is MemoryEvent:
                self._memory_events.append(event.id)

    def _count_tokens(self, usage: TokenUsage) -> None:
        tokens = self._tokens
        tokens["input"] += usage.input
        tokens["output"] += usage.output
        if usage.cache_read is not None:
            tokens["cache_read"] += usage.cache_read
        if usage.cache_write is not None:
            tokens["cache_write"] += usage.cache_write

    def close(self, unreadable_lines: int) -> Seal:
        counts = {"events": self._types.total(), "unreadable_lines": unreadable_lines}
        tail = {
            "tool_activity": self._tools,
            "memory_events": self._memory_events,
            "metrics": {
                "events": self._types,
                "tool_calls": self._types["tool_call"],
                "tokens": self._tokens,
            },
            "seal": counts,
        }
        self._digest.update(_canonical({**self._head, **tail}))
        seal = Seal(sha256=self._digest.hexdigest(), **counts)
        self._file.write(b"\n]," + json.dumps({**tail, "seal": seal.model_dump()}).encode()[1:] + b"\n")
        return seal


def _canonical(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields, sort_keys=True).encode()


class SessionReader:
    """Yields the sealed events. After the last one, `seal` and `intact` are set."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.seal = Seal(sha256="", events=0, unreadable_lines=0)
        self.intact = False
        self._fields: dict[str, Any] = {}

    @property
    def run_id(self) -> str:
        return str(self._fields.get("run_id"))

    def __iter__(self) -> Iterator[Event]:
        digest = hashlib.sha256()
        for entry in self._entries():
            if (event := parse_event(entry)) is None:
                raise self._damaged("an event in it cannot be read")
            digest.update(entry)
            yield event
        digest.update(_canonical({**self._fields, "seal": self.seal.model_dump(exclude={"sha256"})}))
        self.intact = digest.hexdigest() == self.seal.sha256

    def _entries(self) -> Iterator[bytes]:
        with self._path.open("rb") as file:
            head = file.readline(LONGEST_LINE)
            if not (head.startswith(b"{") and head.endswith(_TIMELINE_START)):
                yield from self._reformatted_entries()
                return
            self._take_head(self._json(head.removesuffix(_TIMELINE_START) + b"}"))
            for line in file:
                if line.startswith(b"]"):
                    self._take_seal(self._json(b"{" + line[2:]))
                    return
                if entry := line.rstrip(b",\r\n"):
                    yield entry
        raise self._damaged("it ends too early")

    def _reformatted_entries(self) -> Iterator[bytes]:
        """For a file that an editor or a formatter has laid out differently."""
        session = self._json(read_text(self._path, 2**30))
        self._take_head(session)
        self._take_seal(session)
        if not isinstance(session.get("timeline"), list):
            raise self._damaged("it has no timeline")
        for fields in session["timeline"]:
            yield json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "replace")

    def _json(self, text: bytes | str) -> dict[str, Any]:
        try:
            fields = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise self._damaged("it is not valid JSON") from error
        if not isinstance(fields, dict):
            raise self._damaged("it is not a JSON object")
        return fields

    def _take_head(self, session: dict[str, Any]) -> None:
        self._fields = dict(session)
        version = session.get("schema_version")
        if isinstance(version, int) and version > SESSION_FORMAT_VERSION:
            raise newer_format(str(self._path), version, SESSION_FORMAT_VERSION)

    def _take_seal(self, session: dict[str, Any]) -> None:
        self._fields.update(session)
        self._fields.pop("timeline", None)
        try:
            self.seal = Seal.model_validate(session.get("seal"))
        except ValidationError as error:
            raise self._damaged("it has no seal") from error

    def _damaged(self, reason: str) -> CritiqorError:
        return CritiqorError(
            f"{self._path} is damaged: {reason}. Restore it, or move it away and finalize the run again "
            "to seal events.jsonl afresh."
        )
