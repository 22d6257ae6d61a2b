"""What a line of a transcript is: its kind, and the ids by which it and its copies are known."""

from typing import Any

from critiqor_adapters.record_ids import is_random, under
from critiqor_adapters.values import first, keyword, label, mapping, objects, seconds

_SYSTEM_ACTIVITY = ("compact_boundary", "api_error", "api_retry")
BOOKKEEPING = frozenset(
    {
        *("api-request", "api-request-blob", "api-request-route", "api-request-shape", "atis-latch"),
        *("call-started", "tools-used", "cost-state", "last-prompt", "queue-operation", "summary"),
        *("file-history-snapshot", "ai-title", "custom-title", "agent-name", "mode", "permission-mode"),
        *("declined-call", "progress", "pr-link", "rate_limit_event", "stream_event", "tool_progress"),
    }
)


def identity_of(line: dict[str, Any]) -> str:
    """The same for every copy of a line. `stream-json` can give all blocks of a reply one uuid."""
    if not (uuid := label(line.get("uuid"))):
        return ""
    blocks = objects(mapping(line.get("message")).get("content"))
    return " ".join([uuid, *(label(first(block, "id", "tool_use_id", "type")) for block in blocks)])


def session_of(line: dict[str, Any]) -> str:
    return label(first(line, "sessionId", "session_id"))


def is_mislabelled(kind: str, line: dict[str, Any]) -> bool:
    """New kinds of bookkeeping come with most releases, so an unknown type alone is no damage."""
    message = mapping(line.get("message"))
    if kind in ("user", "assistant"):
        return "content" not in message or keyword(message.get("role", kind)) != kind
    if kind in ("system", "attachment"):
        return False
    holds_activity = "role" in message or "attachment" in line or line.get("subtype") in _SYSTEM_ACTIVITY
    # A record can quote a message. Only a link in the conversation's chain is one.
    return not kind or (holds_activity and not line.keys().isdisjoint(("parentUuid", "parent_tool_use_id")))


def reply_id_of(line: dict[str, Any]) -> str:
    return label(mapping(line.get("message")).get("id") or line.get("requestId"))


def request_in(line: dict[str, Any]) -> str:
    """The words of a user's line. A tool's result has none."""
    content = mapping(line.get("message")).get("content") if line.get("type") == "user" else None
    blocks = content if isinstance(content, list) else [{"text": content}]
    return "".join(text for block in blocks if isinstance(text := mapping(block).get("text"), str))


def record_id_of(line: dict[str, Any], request_sum: str) -> str | None:
    """Only a transcript's lines are copied. The output of `stream-json` spells its keys otherwise."""
    if "sessionId" not in line or not (uuid := label(line.get("uuid"))):
        return None
    return uuid if is_random(uuid) else uuid + (request_sum or under(session_of(line)))


def call_id_of(line: dict[str, Any], record_id: str | None) -> str | None:
    """A gateway in front of the API may give no request id, or number requests and replies from 1."""
    reply, request = reply_id_of(line), label(line.get("requestId"))
    if "sessionId" in line and is_random(reply) and is_random(request):
        return f"{reply} {request}"
    return record_id and f"{record_id}/{reply}/{seconds(line.get('timestamp'))}"
