"""The entries of one stored OpenClaw transcript as the events that the plugin would have recorded live."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from critiqor.importer import (
    ContextEvent,
    ErrorEvent,
    Event,
    Message,
    Record,
    RetryEvent,
    SkillEvent,
    StateTransition,
    ToolCallEvent,
    UnknownRecord,
)
from critiqor.lazy_regex import regex
from critiqor.reading.usage import token_usage
from critiqor.recent import Recent
from critiqor_adapters.content import without_reasoning
from critiqor_adapters.openclaw.sessions_tools import Call, result_events, spoken_text
from critiqor_adapters.record_ids import under
from critiqor_adapters.values import amount, count, first, keyword, label, mapping, objects, seconds

_HEARTBEAT = regex(
    r"^(?:\[[^\]\n]{1,60}\] )?(?:\[OpenClaw heartbeat poll\]|Read HEARTBEAT\.md)", re.MULTILINE
)
_CRON = regex(r"\[cron:([^\s\]]{1,200})")
_STATUS_CODE = regex(r"[45]\d\d\b")
_OFFERED_SKILL = regex(r"<skill>\s{0,20}<name>([^<]{1,200})</name>")
_CHANNEL_METADATA = regex(r"\A(?:[A-Z][\w ]{1,40} \(untrusted metadata\):\n```json\n[^`]{1,20000}+```\s*+)+")
_CALL_TYPES = ("toolCall", "toolUse", "tool_use", "functionCall")
_KINDS = (
    *("message", "compaction", "reset", "session", "session_info", "model_change", "thinking_level_change"),
    *("custom", "custom_message", "branch_summary", "label", "leaf"),
)
_SUMMARIES = ("branchsummary", "compactionsummary")
_ROLES = ("user", "assistant", "toolresult", "system", "custom", "bashexecution", *_SUMMARIES)


@dataclass
class SessionFacts:
    """What OpenClaw keeps about a session outside its transcript."""

    key: str = ""
    parent: str | None = None
    entry: dict[str, Any] = field(default_factory=dict)

    @property
    def agent(self) -> str | None:
        return self.key.split(":")[1] if self.key.startswith("agent:") else None


class Entries:
    def __init__(self, facts: SessionFacts) -> None:
        self._facts = facts
        self._context: dict[str, Any] = {"session": facts.key, "parent": facts.parent, "agent": facts.agent}
        self._calls: Recent[str, Call] = Recent(1000)
        self._failure: str | None = None
        self._attempts = 1
        self._introduced = False
        self._cwd: str | None = None
        self._request_sum = ""

    def events(self, record: Record) -> Iterator[Event]:
        entry = record.value
        message = mapping(entry.get("message"))
        kind = _kind_of(entry)
        role = keyword(message.get("role")) if kind == "message" else None
        if role == "user":
            self._context |= self._trigger(message)
            self._request_sum = under(spoken_text(message.get("content")))
        time = seconds(entry.get("timestamp")) or seconds(message.get("timestamp"))
        identity = _identity(entry, self._request_sum)
        common = {**self._context, "time": time, "source_ref": record.ref, "record_id": identity}
        if kind == "session":
            self._cwd = label(entry.get("cwd")) or None
        elif kind == "compaction":
            summary = entry.get("summary") if isinstance(entry.get("summary"), str) else None
            before, after = count(entry.get("tokensBefore")), count(entry.get("tokensAfter"))
            yield ContextEvent(
                action="compaction", summary=summary, tokens_before=before, tokens_after=after, **common
            )
        elif kind == "reset":
            yield ContextEvent(action="reset", **common)
        elif role == "user":
            yield from self._request(message, common)
        elif role == "assistant" and not _is_delivery_copy(message):
            yield from self._reply(message, common)
        elif role == "toolresult":
            asked = self._calls.pop(label(message.get("toolCallId")), None)
            call = asked or Call.of(message.get("toolCallId"), message.get("toolName"), None)
            yield from result_events(call, message, common)
        elif role == "custom" and label(message.get("customType")).startswith("openclaw.nested-tool"):
            yield from self._nested(mapping(message.get("details")), common)
        elif role == "bashexecution":
            yield StateTransition(state="user_command", details={"command": message.get("command")}, **common)

    def _trigger(self, request: dict[str, Any]) -> dict[str, Any]:
        text, origin = spoken_text(request.get("content")), mapping(request.get("provenance"))
        if self._facts.parent:
            return {"trigger": "subagent"}
        if job := _CRON.search(text, 0, 300):
            return {"trigger": "cron", "job": job[1]}
        if origin.get("sourceTool") == "cron":  # a job that runs in the main session, and is not named
            return {"trigger": "cron", "job": None}
        if text.startswith("Pre-compaction memory flush"):
            return {"trigger": "memory", "job": None}
        if _HEARTBEAT.search(text, 0, 4000):
            return {"trigger": "heartbeat", "job": None}
        if (kind := label(origin.get("kind"))) in ("", "external_user"):
            return {"trigger": "user", "job": None}
        is_report = "subagent" in f"{origin.get('sourceTool')} {origin.get('sourceSessionKey')}"
        return {"trigger": "subagent" if is_report else kind, "job": None}

    def _request(self, message: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
        self._failure, self._attempts = None, 1
        yield StateTransition(state="turn_start", **common)
        if not self._introduced:
            self._introduced = True
            yield from self._on_offer(common)
        if (text := _CHANNEL_METADATA.sub("", spoken_text(message.get("content")))).strip():
            yield Message(role="user", text=text, cwd=self._cwd, **common)

    def _on_offer(self, common: dict[str, Any]) -> Iterator[Event]:
        """As of the session's latest turn, which is all that OpenClaw keeps."""
        if report := mapping(self._facts.entry.get("systemPromptReport")):
            tools = [label(tool.get("name")) for tool in objects(mapping(report.get("tools")).get("entries"))]
            size = count(mapping(report.get("systemPrompt")).get("chars"))
            yield ContextEvent(action="prompt", system_size=size, tools=tools or None, **common)
        prompt = mapping(self._facts.entry.get("skillsSnapshot")).get("prompt")
        listed = [label(skill.get("name")) for skill in objects(mapping(report.get("skills")).get("entries"))]
        if skills := listed or _OFFERED_SKILL.findall(prompt if isinstance(prompt, str) else ""):
            yield SkillEvent(action="offered", skills=skills, **common)

    def _reply(self, reply: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
        model = label(reply.get("model")) or None
        if self._failure is not None:
            self._attempts += 1
            yield StateTransition(state="turn_start", **common)
            yield RetryEvent(attempt=self._attempts, reason=self._failure, model=model, **common)
        self._failure = None
        yield from self._usage(reply, model, common)
        stop = reply.get("stopReason")
        if stop == "error":
            self._failure = str(reply.get("errorMessage") or "")
            code = _STATUS_CODE.match(label(reply.get("errorCode"))) or _STATUS_CODE.match(self._failure)
            status = int(code[0]) if code else None
            yield ErrorEvent(
                origin="provider", message=self._failure, status_code=status, model=model, **common
            )
        if stop in ("error", "aborted"):
            yield StateTransition(state="turn_end", details={"outcome": stop}, **common)
            return
        self._attempts = 1
        blocks = [block for block in objects(reply.get("content")) if block.get("type") in _CALL_TYPES]
        if (text := without_reasoning(spoken_text(reply.get("content")))).strip():
            yield Message(role="assistant", text=text, final=not blocks, **common)
        for block in blocks:
            call = Call.of(block.get("id"), block.get("name"), first(block, "arguments", "input"))
            self._calls[call.id] = call
            yield ToolCallEvent(call_id=call.id, tool=call.tool, args=call.args, **common)
        if not blocks:
            yield StateTransition(state="turn_end", details={"outcome": "ok"}, **common)

    def _usage(self, reply: dict[str, Any], model: str | None, common: dict[str, Any]) -> Iterator[Event]:
        """OpenClaw writes zeros for what it does not know: a failed request, or a model's price."""
        usage = mapping(reply.get("usage"))
        entry = self._facts.entry
        counted = token_usage(
            usage,
            model=model,
            provider=label(reply.get("provider")) or None,
            cost=amount(mapping(usage.get("cost")).get("total")) or None,
            context_window=count(entry.get("contextTokens")) if entry.get("model") == model else None,
            **common,
        )
        if counted and counted.total_tokens:
            yield counted

    def _nested(self, details: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
        """A call that a script made. The one inside a `tool_call` wrapper has been counted."""
        parent = self._calls.get(label(details.get("parentToolCallId")))
        if not (parent and parent.wrapped):
            call = Call.of(details.get("toolCallId"), details.get("toolName"), details.get("input"))
            yield ToolCallEvent(call_id=call.id, tool=call.tool, args=call.args, **common)
            yield from result_events(
                call, {"isError": details.get("isError"), **mapping(details.get("result"))}, common
            )


def _identity(entry: dict[str, Any], request_sum: str) -> str | None:
    """A fork's copy keeps its id, its time and its request. Short or counted ids cannot stand alone."""
    name, time = label(entry.get("id")), label(entry.get("timestamp"))
    return f"{name} {time}{request_sum}" if name and time else None


def _is_delivery_copy(reply: dict[str, Any]) -> bool:
    """OpenClaw wrote these under its earlier names too."""
    return reply.get("provider") == "openclaw" or reply.get("model") == "delivery-mirror"


def _kind_of(entry: dict[str, Any]) -> str:
    """New kinds of bookkeeping come with most releases, so an unknown type alone is no damage."""
    kind, role = keyword(entry.get("type", "message")), keyword(mapping(entry.get("message")).get("role"))
    if kind == "message":
        if role not in _ROLES:
            raise ValueError(f"its role, {role!r}, is unknown")
    elif not kind or role in _ROLES or ("tokensBefore" in entry and kind != "compaction"):
        raise ValueError(f"its type, {kind!r}, does not fit what it holds")
    if kind not in _KINDS:
        raise UnknownRecord(kind)
    return kind
