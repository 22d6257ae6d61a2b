"""The messages of one chat, as events. Each update writes a message whole again, and gives what it adds."""

import re
from collections.abc import Iterator
from typing import Any

from critiqor.importer import (
    ContextEvent,
    ErrorEvent,
    Event,
    Message,
    StateTransition,
    TokenUsage,
    ToolCallEvent,
    UnknownRecord,
)
from critiqor.lazy_regex import regex
from critiqor.recent import Recent
from critiqor_adapters.content import text_of
from critiqor_adapters.gemini.results import result_events
from critiqor_adapters.record_ids import is_random, under
from critiqor_adapters.values import first, keyword, label, mapping, objects, seconds, token_count

COPYING_SECONDS = 1

_INSERTED = (
    "<session_context>",
    "<hook_context>",
    "This is the Gemini CLI.",
    "Here is the user's editor context",
)
_RUNTIME_NOTES = ("System: ", "Please continue.", "You have stopped calling tools", "[Critiqor]")
_STATUS = regex(r'(?:"code": ?|status:? )([45]\d\d)\b', re.IGNORECASE)


class Messages:
    def __init__(self, session: str, parent: str | None) -> None:
        self._place = {"session": session, "parent": parent, "trigger": "subagent" if parent else None}
        self._given: Recent[str, set[str]] = Recent(100_000)
        """Which pieces of each message have become events."""
        self._requests: Recent[int, None] = Recent()
        self._request_sum = under(session)
        self._compacted_at = 0.0
        self._words: tuple[str, Message] | None = None
        """The latest text and its message's id, until it is known whether calls come with it."""
        self._reply: dict[str, Any] | None = None
        """Where the reply stands that ends the turn, unless a hook sends the agent on."""

    def take(self, message: dict[str, Any], ref: int | str) -> Iterator[Event]:
        kind, name = keyword(message["type"]), label(message.get("id")) or f"#{ref}"
        time = seconds(message.get("timestamp"))
        if kind == "user" and name not in self._given and (request := _typed(message)):
            self._request_sum = under(request)
        unique = name if is_random(name) else name + self._request_sum
        common = {
            **self._place,
            "time": time,
            "source_ref": ref,
            "record_id": f"{unique}:{time}" if time else None,
        }
        is_new, given = name not in self._given, self._given.setdefault(name, set())
        if self._words and self._words[0] != name:
            yield from self.flush()
        if kind in ("gemini", "model"):
            yield from self._model(message, name, given, common)
        elif kind not in ("user", "info", "warning", "error"):
            raise UnknownRecord(kind)
        elif is_new and (text := _typed(message)):
            yield from self._user(text, common) if kind == "user" else self._notice(kind, text, common)

    def flush(self) -> list[Event]:
        words, self._words = self._words, None
        return [words[1]] if words else []

    def end(self) -> Iterator[Event]:
        yield from self.flush()
        if reply := self._reply:
            self._reply = None
            yield StateTransition(state="turn_end", details={"outcome": "ok"}, **reply)

    def _model(
        self, message: dict[str, Any], name: str, given: set[str], common: dict[str, Any]
    ) -> Iterator[Event]:
        if isinstance(message.get("content"), list) and not first(message, "model", "tokens"):
            return  # history that the program wrote again, or made up
        if (tokens := mapping(message.get("tokens"))) and _is_news("tokens", given):
            yield _usage(tokens, label(message.get("model")) or None, common)
        if (text := _typed(message)) and _is_news("text", given):
            self._words, self._reply = (name, Message(role="assistant", text=text, **common)), common
        for place, call in enumerate(objects(message.get("toolCalls"))):
            made = ToolCallEvent(
                call_id=label(call.get("id")), tool=label(call["name"]), args=call.get("args"), **common
            )
            if _is_news(f"call {made.call_id or place}", given):
                self._reply = None
                if self._words:
                    self._words[1].final = False
                yield from [*self.flush(), made]
            status = keyword(call.get("status"))
            if status in ("success", "error", "cancelled") and _is_news(
                f"result {made.call_id or place}", given
            ):
                ended = common | {"time": seconds(call.get("timestamp")) or common["time"]}
                yield from result_events(made, status, call.get("result"), ended)

    def _user(self, text: str, common: dict[str, Any]) -> Iterator[Event]:
        time = common["time"] or 0
        if "<state_snapshot>" in text and "</state_snapshot>" in text:
            if hash(text) not in self._requests:
                yield ContextEvent(action="compaction", summary=text, **common)
            self._compacted_at = time
        elif text.startswith(_RUNTIME_NOTES):
            yield Message(role="system", text=text, **common)
        elif not (hash(text) in self._requests and time and time - self._compacted_at < COPYING_SECONDS):
            yield from self.end()
            yield Message(role="user", text=text, **common)
        self._requests[hash(text)] = None

    def _notice(self, kind: str, text: str, common: dict[str, Any]) -> Iterator[Event]:
        details = None
        if text.startswith("Request cancelled"):
            details = {"outcome": "aborted", "reason": "interrupted"}
        elif text.startswith("The session has reached the maximum number of turns"):
            details = {"outcome": "aborted", "reason": "turn limit"}
        elif kind == "error" and "API Error" in text:
            status = int(found[1]) if (found := _STATUS.search(text)) else None
            yield ErrorEvent(origin="provider", message=text, status_code=status, **common)
            details = {"outcome": "error", "reason": label(text)}
        if details:
            self._reply = None
            yield StateTransition(state="turn_end", details=details, **common)


def _is_news(piece: str, given: set[str]) -> bool:
    is_news = piece not in given
    given.add(piece)
    return is_news


def _typed(message: dict[str, Any]) -> str:
    """Without results, thoughts and the files that an `@` brought in."""
    content = first(message, "displayContent", "content", "parts")
    given = content if isinstance(content, list) else [content]
    parts = [part if isinstance(part, dict) else {"text": part} for part in given]
    texts = (text_of(part.get("text")).strip() for part in parts if not part.get("thought"))
    return "\n".join(text for text in texts if text and not text.startswith(_INSERTED))


def _usage(tokens: dict[str, Any], model: str | None, common: dict[str, Any]) -> TokenUsage:
    prompt, output, cached, thoughts, tool = (
        token_count(tokens, kind) or 0 for kind in ("input", "output", "cached", "thoughts", "tool")
    )
    fresh = max(0, prompt - cached) + tool
    return TokenUsage(model=model, input=fresh, output=output + thoughts, cache_read=cached, **common)
