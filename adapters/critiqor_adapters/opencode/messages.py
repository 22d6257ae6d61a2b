"""The messages of one OpenCode session, with their parts, as events."""

from collections.abc import Iterator
from typing import Any

from critiqor.importer import (
    ContextEvent,
    ErrorEvent,
    Event,
    Log,
    Message,
    RetryEvent,
    SkillEvent,
    StateTransition,
    TokenUsage,
    ToolCallEvent,
    ToolOutputEvent,
)
from critiqor_adapters.content import text_of
from critiqor_adapters.record_ids import under
from critiqor_adapters.values import (
    amount,
    count,
    integer,
    keyword,
    label,
    mapping,
    objects,
    seconds,
    token_count,
)

_KNOWN_PARTS = frozenset(
    {"text", "tool", "retry", "step-start", "step-finish", "reasoning"}
    | {"snapshot", "patch", "file", "agent", "compaction", "subtask"}
)
_REFUSALS = ("The user rejected permission", "The user has specified a rule", "Tool execution aborted")
_BY_HAND = "The following tool was executed by the user"


class Messages:
    """Rows are rewritten while the model works, so a followed session gives only what will stay as it is."""

    def __init__(self, log: Log, session: str, parent: str | None) -> None:
        self._log = log
        self._place = {"session": session, "parent": parent, "trigger": "subagent" if parent else None}
        self._is_by_hand = False
        self._request_sum = under(session)

    def events(self, info: dict[str, Any], parts: list[dict[str, Any]], ref: int | str) -> Iterator[Event]:
        role, time = keyword(info["role"]), seconds(mapping(info.get("time")).get("created"))
        if role == "user":
            self._request_sum = under("".join(text_of(part.get("text")) for part in parts))
        # A fork's copies have new ids, and keep their times.
        record_id = f"{role}:{time}{self._request_sum}" if time else None
        common: dict[str, Any] = {**self._place, "time": time, "source_ref": ref, "record_id": record_id}
        parts = [part | {"type": keyword(part["type"])} for part in parts]
        for kind in {part["type"] for part in parts} - _KNOWN_PARTS:
            self._log.omissions.pass_over(kind)
        if role == "user":
            yield from self._user(parts, common)
        elif role != "assistant":
            raise ValueError(f"its role, {role!r}, is unknown")
        elif self._is_by_hand:
            for part in _of_type(parts, "tool"):
                command = mapping(part["state"].get("input")).get("command")
                yield StateTransition(state="user_command", details={"command": command}, **common)
        else:
            yield from self._assistant(info, parts, common)

    def _user(self, parts: list[dict[str, Any]], common: dict[str, Any]) -> Iterator[Event]:
        texts = [part for part in _of_type(parts, "text") if not part.get("ignored")]
        self._is_by_hand = any(part.get("text") == _BY_HAND for part in texts)
        typed = [text_of(part.get("text")) for part in texts if not part.get("synthetic")]
        if typed := typed or [text_of(part.get("prompt")) for part in _of_type(parts, "subtask")]:
            yield Message(role="user", text="\n".join(typed), **common)

    def _assistant(
        self, info: dict[str, Any], parts: list[dict[str, Any]], common: dict[str, Any]
    ) -> Iterator[Event]:
        completed = seconds(mapping(info.get("time")).get("completed"))
        is_settled = bool(completed) or not self._log.growing
        finish = keyword(info.get("finish"))
        last_call = max((place for place, part in enumerate(parts) if part["type"] == "tool"), default=-1)
        if is_settled:
            yield from _usage(info, parts, common)
        if info.get("summary") is True:
            summary = "\n".join(text_of(part.get("text")) for part in _of_type(parts, "text"))
            yield from [ContextEvent(action="compaction", summary=summary, **common)] * is_settled
            return
        for place, part in enumerate(parts):
            if (
                part["type"] == "text"
                and (is_settled or place < last_call)
                and (text := part["text"].strip())
            ):
                is_reply = place > last_call and finish != "tool-calls" and not info.get("error")
                yield Message(role="assistant", text=text, final=is_reply, **common)
            elif part["type"] == "tool":
                yield from _step(part, common)
            elif part["type"] == "retry":
                reason = _error(mapping(part.get("error")), common).message
                yield RetryEvent(attempt=count(part.get("attempt")), reason=reason, **common)
        if completed:
            is_last = last_call < 0 and finish not in ("", "tool-calls", "unknown")
            yield from _ending(mapping(info.get("error")), is_last, common | {"time": completed})


def _of_type(parts: list[dict[str, Any]], kind: str) -> list[dict[str, Any]]:
    return [part for part in parts if part["type"] == kind]


def _usage(info: dict[str, Any], parts: list[dict[str, Any]], common: dict[str, Any]) -> Iterator[Event]:
    """A message of several steps holds only the last one's tokens itself."""
    for step in [part for part in _of_type(parts, "step-finish") if part.get("tokens")] or [info]:
        tokens = mapping(step.get("tokens"))
        cache = mapping(tokens.get("cache"))
        usage = TokenUsage(
            model=label(info.get("modelID")) or None,
            provider=label(info.get("providerID")) or None,
            input=token_count(tokens, "input") or 0,
            output=token_count(tokens, "output") or 0,
            cache_read=token_count(cache, "read"),
            cache_write=token_count(cache, "write"),
            cost=amount(step.get("cost")) or None,
            **common,
        )
        if usage.total_tokens != token_count(tokens, "total"):  # else the output holds the reasoning already
            usage.output += token_count(tokens, "reasoning") or 0
        if usage.total_tokens:
            # Sub-agents that start together can share a millisecond.
            ended = mapping(info.get("time")).get("completed")
            usage.record_id = usage.record_id and f"{usage.record_id}:{ended}:{usage.total_tokens}"
            yield usage


def _step(part: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
    state, tool = part["state"], label(part["tool"])
    status, args, details = keyword(state["status"]), state.get("input"), mapping(state.get("metadata"))
    if status == "pending":  # its arguments are still arriving
        return
    linked = {"call_id": label(part.get("callID")), **common}
    yield ToolCallEvent(tool=tool, args=args, **linked)
    if status == "running":
        return
    linked["time"] = seconds(mapping(state.get("time")).get("end")) or common["time"]
    text, exit_code = text_of(state.get("error") or state.get("output")), integer(details.get("exit"))
    outcome: Any = "error" if status == "error" or exit_code or tool == "invalid" else "ok"
    yield ToolOutputEvent(
        tool=tool,
        text="" if text == "(no output)" else text,
        status="blocked" if status == "error" and text.startswith(_REFUSALS) else outcome,
        exit_code=exit_code,
        attachments=len(objects(state.get("attachments"))),
        **linked,
    )
    if tool == "skill" and (skill := label(mapping(args).get("name"))):
        yield SkillEvent(action="read", skills=[skill], status=outcome, **linked)


def _ending(error: dict[str, Any], is_last: bool, common: dict[str, Any]) -> Iterator[Event]:
    details = {"outcome": "ok"}
    if error.get("name") == "MessageAbortedError":
        details = {"outcome": "aborted", "reason": "interrupted"}
    elif error:
        yield (failure := _error(error, common))
        details = {"outcome": "error", "reason": label(failure.message)}
    if error or is_last:
        yield StateTransition(state="turn_end", details=details, **common)


def _error(error: dict[str, Any], common: dict[str, Any]) -> ErrorEvent:
    cause = mapping(error.get("data"))
    message = text_of(cause.get("message") or error.get("name"))
    return ErrorEvent(
        origin="provider", message=message, status_code=integer(cause.get("statusCode")), **common
    )
