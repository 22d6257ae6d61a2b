"""The lines of one Claude Code transcript, or of its `stream-json` output, as events."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from critiqor.importer import (
    ContextEvent,
    ErrorEvent,
    Event,
    MemoryEvent,
    Message,
    RetryEvent,
    SkillEvent,
    StateTransition,
    TokenUsage,
    ToolCallEvent,
    ToolOutputEvent,
)
from critiqor_adapters.chat.messages import Conversation
from critiqor_adapters.recent import Recent
from critiqor_adapters.values import (
    amount,
    count,
    first,
    integer,
    keyword,
    label,
    mapping,
    seconds,
    text_of,
    token_usage,
)

MOST_HELD_EVENTS = 1000

_EXIT_CODE = re.compile(r"(?:Error: )?Exit code:? (-?\d{1,9})")
_API_STATUS = re.compile(r"API Error:? \(?([45]\d\d)\b")
_REFUSAL = re.compile(
    r"The user doesn't want to|Claude requested permissions|Permission to use |\[Request interrupted by user"
)
_MEMORY_FILE = re.compile(r"[/\\]\.claude[/\\]projects[/\\][^/\\]{1,300}[/\\]memory[/\\]")
_MEMORY_ACTIONS: dict[str, Any] = {"Read": "get", "Write": "write", "Edit": "write"}
_SYSTEM_ACTIVITY = ("compact_boundary", "api_error", "api_retry")
_LOCAL_OUTPUT = ("<local-command-", "<bash-stdout>", "<bash-stderr>", "<system-reminder>")


@dataclass
class _Reply:
    """One model call. Each of its blocks gets a line, and every line repeats the usage."""

    usage: TokenUsage | None = None
    output: int = 0
    texts: list[Message] = field(default_factory=list)
    has_calls: bool = False
    written: bool = False


class TranscriptLines:
    """Holds the events of a reply back until its last line, whose usage is the true one."""

    def __init__(self) -> None:
        self._conversation = Conversation()
        self._held: list[Event] = []
        self._replies: Recent[str, _Reply] = Recent()
        self._unwritten: list[_Reply] = []
        self._calls: Recent[str, ToolCallEvent] = Recent(1000)
        self._seen: Recent[str, None] = Recent()
        self._late_output = 0
        self._compaction: ContextEvent | None = None

    def take(self, line: dict[str, Any], ref: int | str) -> Iterator[Event]:
        """The events that this line completes."""
        if uuid := label(line.get("uuid")):  # a resumed session can repeat its history
            if uuid in self._seen:
                return
            self._seen[uuid] = None
        kind = keyword(line.get("type"))
        starts_reply = kind == "assistant" and _reply_id(line) not in self._replies
        if starts_reply or len(self._held) > MOST_HELD_EVENTS:
            yield from self.flush()
        common = {**_place(line), "time": seconds(first(line, "timestamp", "written_at")), "source_ref": ref}
        readers = {
            "assistant": self._assistant,
            "user": self._user,
            "system": self._system,
            "attachment": _attachment,
        }
        if _is_mislabelled(kind, line):
            raise ValueError("the line's type does not fit what it holds")
        if reader := readers.get(kind):
            self._held.extend(reader(line, common))

    def flush(self) -> list[Event]:
        for reply in self._unwritten:
            reply.written = True
            reply.texts.clear()
        held, self._held, self._unwritten = self._held, [], []
        return held

    def _assistant(self, line: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
        message = mapping(line.get("message"))
        if line.get("isApiErrorMessage") or line.get("error"):
            text = text_of(message.get("content"))
            status = integer(line.get("apiErrorStatus")) or (
                int(m[1]) if (m := _API_STATUS.match(text)) else None
            )
            yield ErrorEvent(origin="provider", message=text, status_code=status, **common)
            yield StateTransition(state="turn_end", details={"outcome": "error"}, **common)
            return
        if (
            message.get("model") == "<synthetic>"
        ):  # Claude Code's own filler, such as "No response requested."
            return
        reply = self._replies.get(reply_id := _reply_id(line)) or _Reply()
        if reply_id:
            self._replies[reply_id] = reply
        self._unwritten.append(reply)
        model, cost = label(message.get("model")) or None, amount(line.get("costUSD"))
        yield from self._usage(reply, token_usage(message.get("usage"), model=model, cost=cost, **common))
        reply.has_calls |= message.get("stop_reason") == "tool_use"
        for event in self._conversation.events(
            {"role": "assistant", "content": message.get("content")}, **common
        ):
            if isinstance(event, Message):
                reply.texts.append(event)
            elif isinstance(event, ToolCallEvent):
                reply.has_calls = True
                self._calls[event.call_id] = event
            yield event
        for text_event in reply.texts:
            text_event.final = not reply.has_calls
        if reply.texts and message.get("stop_reason") in ("end_turn", "stop_sequence", "refusal"):
            yield StateTransition(state="turn_end", details={"outcome": "ok"}, **common)

    def _usage(self, reply: _Reply, usage: TokenUsage | None) -> Iterator[Event]:
        if usage is None:
            return
        more = max(0, usage.output - reply.output)
        reply.output += more
        if reply.usage is None:
            reply.usage = usage
            usage.output += self._late_output
            self._late_output = 0
            yield usage
        elif reply.written:  # a live run cannot take back what it wrote, so the next call carries the rest
            self._late_output += more
        else:
            reply.usage.output += more

    def _user(self, line: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
        content = mapping(line.get("message")).get("content")
        if line.get("isCompactSummary"):
            if self._compaction:
                self._compaction.summary = text_of(content)
            else:
                yield ContextEvent(action="compaction", summary=text_of(content), **common)
            self._compaction = None
            return
        for event in self._conversation.events({"role": "user", "content": content}, **common):
            if isinstance(event, ToolOutputEvent):
                yield from self._result(event, line, common)
            elif isinstance(event, Message) and not first(line, "isMeta", "isSynthetic"):
                yield from _prompt(event.text.strip(), common)

    def _result(
        self, output: ToolOutputEvent, line: dict[str, Any], common: dict[str, Any]
    ) -> Iterator[Event]:
        details = mapping(first(line, "toolUseResult", "tool_use_result"))
        call = self._calls.pop(output.call_id, None)
        args = mapping(call.args if call else None)
        output.status = output.status or "ok"
        output.exit_code = None
        if output.status == "error":
            output.exit_code = int(match[1]) if (match := _EXIT_CODE.match(output.text)) else None
            if line.get("toolDenialKind") or _REFUSAL.match(output.text):
                output.status = "blocked"
        elif details.get("backgroundTaskId") or details.get("isAsync"):
            output.status = "running"
        elif "stdout" in details and not details.get("returnCodeInterpretation"):
            output.exit_code = 0
        yield output
        if output.status == "blocked":
            return
        linked = {"call_id": output.call_id, **common}
        outcome: Any = "error" if output.status == "error" else "ok"
        path = label(args.get("file_path"))
        if output.tool == "Skill" and (skill := label(first(args, "skill", "command"))):
            yield SkillEvent(action="read", skills=[skill], status=outcome, **linked)
        elif _MEMORY_FILE.search(path) and (action := _MEMORY_ACTIONS.get(output.tool)):
            missing = outcome == "error" and action == "get" and "does not exist" in output.text
            text = text_of(first(args, "content", "new_string")) if action == "write" else output.text
            status: Any = "not_found" if missing else outcome
            yield MemoryEvent(
                action=action, path=path, status=status, replaces=output.tool == "Write", text=text, **linked
            )

    def _system(self, line: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
        subtype = line.get("subtype")
        if subtype == "compact_boundary":
            sizes = mapping(first(line, "compactMetadata", "compact_metadata"))
            before, after = first(sizes, "preTokens", "pre_tokens"), first(sizes, "postTokens", "post_tokens")
            self._compaction = ContextEvent(
                action="compaction", tokens_before=count(before), tokens_after=count(after), **common
            )
            yield self._compaction
        elif subtype in ("api_error", "api_retry"):
            error = mapping(line.get("error"))
            reason = text_of(first(error, "formatted", "message", "error") or line.get("error"))
            status = integer(error.get("status") or line.get("error_status"))
            yield ErrorEvent(origin="provider", message=reason, status_code=status, **common)
            attempt = (count(first(line, "retryAttempt", "attempt")) or 1) + 1
            yield RetryEvent(attempt=attempt, reason=reason, **common)
        elif subtype == "model_fallback":
            yield RetryEvent(
                reason=text_of(line.get("content")), model=label(line.get("fallbackModel")), **common
            )
        elif subtype == "init" and isinstance(line.get("tools"), list):
            yield ContextEvent(action="prompt", tools=list(map(label, line["tools"])), **common)


def session_of(line: dict[str, Any]) -> str:
    return label(first(line, "sessionId", "session_id"))


def _is_mislabelled(kind: str, line: dict[str, Any]) -> bool:
    """New kinds of bookkeeping come with most releases, so an unknown type alone is no damage."""
    message = mapping(line.get("message"))
    if kind in ("user", "assistant"):
        return "content" not in message or keyword(message.get("role", kind)) != kind
    if kind in ("system", "attachment"):
        return False
    holds_activity = "role" in message or "attachment" in line or line.get("subtype") in _SYSTEM_ACTIVITY
    return holds_activity or not kind


def _place(line: dict[str, Any]) -> dict[str, Any]:
    session = session_of(line)
    if not (line.get("isSidechain") or line.get("parent_tool_use_id")):
        return {"session": session}
    child = label(first(line, "agentId", "parent_tool_use_id")) or "sidechain"
    return {"session": f"agent-{child}", "parent": session or "main", "trigger": "subagent"}


def _reply_id(line: dict[str, Any]) -> str:
    return label(mapping(line.get("message")).get("id") or line.get("requestId"))


def _prompt(text: str, common: dict[str, Any]) -> Iterator[Event]:
    """Much that is written under the user's name is Claude Code's own."""
    if text.startswith("[Request interrupted by user"):
        yield StateTransition(state="turn_end", details={"outcome": "aborted"}, **common)
    elif text.startswith("<bash-input>"):
        yield StateTransition(
            state="user_command", details={"command": _inside("bash-input", text)}, **common
        )
    elif text.startswith("<task-notification>"):
        yield Message(role="system", text=text, **common)
    elif text.startswith("<command-name>"):  # a command that runs locally, and asks nothing of the model
        if _inside("command-name", text) == "/clear":
            yield ContextEvent(action="reset", **common)
    elif text.startswith("<command-message>"):
        request = f"{_inside('command-name', text)} {_inside('command-args', text)}"
        yield Message(role="user", text=request.strip(), **common)
    elif request := _without_reminders(text):
        yield Message(role="user", text=request, **common)


def _without_reminders(text: str) -> str:
    if text.startswith("<system-reminder>"):
        text = text.rpartition("</system-reminder>")[2].strip()
    return "" if text.startswith(_LOCAL_OUTPUT) else text


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _attachment(line: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
    attachment = mapping(line.get("attachment"))
    if attachment.get("type") == "skill_listing" and attachment.get("isInitial") and attachment.get("names"):
        yield SkillEvent(action="offered", skills=list(map(label, attachment["names"])), **common)
    elif attachment.get("type") == "queued_command":  # typed while the agent was at work
        yield from _prompt(text_of(attachment.get("prompt")).strip(), common)
