"""The lines of one Claude Code transcript, or of its `stream-json` output, as events."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from critiqor.importer import (
    ContextEvent,
    ErrorEvent,
    Event,
    Message,
    StateTransition,
    TokenUsage,
    ToolCallEvent,
    ToolOutputEvent,
    UnknownRecord,
)
from critiqor.lazy_regex import regex
from critiqor.reading.usage import token_usage
from critiqor.recent import Recent
from critiqor_adapters.chat.conversation import Conversation
from critiqor_adapters.claude_code.notes import attachment_events, system_events
from critiqor_adapters.claude_code.prompts import prompt_events
from critiqor_adapters.claude_code.results import Totals, ending_of
from critiqor_adapters.claude_code.shapes import (
    BOOKKEEPING,
    call_id_of,
    identity_of,
    is_mislabelled,
    record_id_of,
    reply_id_of,
    request_in,
    session_of,
)
from critiqor_adapters.claude_code.tools import result_events
from critiqor_adapters.content import text_of
from critiqor_adapters.directory import working_in
from critiqor_adapters.record_ids import under
from critiqor_adapters.values import amount, first, integer, keyword, label, mapping, seconds

MOST_HELD_EVENTS = 1000

_API_STATUS = regex(r"API Error:? \(?([45]\d\d)\b")


@dataclass
class _Reply:
    """One model call. Each of its blocks gets a line, and every line repeats the usage."""

    usage: TokenUsage | None = None
    stated: object = None
    """The usage as the latest line wrote it."""
    output: int = 0
    texts: list[Message] = field(default_factory=list)
    has_calls: bool = False
    written: bool = False


class TranscriptLines:
    """Holds the events of a reply back until its last line, whose usage is the true one."""

    def __init__(self, has_file: Callable[[str], bool] = lambda agent: False) -> None:
        self._has_file = has_file
        self._totals = Totals()
        self._conversation = Conversation()
        self._held: list[Event] = []
        self._replies: Recent[str, _Reply] = Recent()
        self._unwritten: list[_Reply] = []
        self._calls: Recent[str, ToolCallEvent] = Recent(1000)
        self._seen: Recent[str, None] = Recent()
        self._late_output = 0
        self._cwd: object = None
        self._compaction: ContextEvent | None = None
        self._ended: str | None = None
        """The outcome, if the latest event ended a turn."""
        self._sidechains: Recent[str, str] = Recent()
        self._request_sums: Recent[str, str] = Recent()

    def take(self, line: dict[str, Any], ref: int | str) -> Iterator[Event]:
        """The events that this line completes."""
        if identity := identity_of(line):  # a resumed session can repeat its history
            if identity in self._seen:
                return
            self._seen[identity] = None
        kind = keyword(line.get("type"))
        if kind == "progress":
            yield from self._progress(line, ref)
        if kind in BOOKKEEPING:
            return
        starts_reply = kind == "assistant" and reply_id_of(line) not in self._replies
        if (starts_reply and not self._calls) or len(self._held) > MOST_HELD_EVENTS:
            yield from self.flush()
        time = seconds(first(line, "timestamp", "written_at"))
        common = {**self._place(line), "time": time, "source_ref": ref, "record_id": self._record_id(line)}
        readers = {
            "assistant": self._assistant,
            "user": self._user,
            "system": system_events,
            "result": self._result,
            "attachment": attachment_events,
        }
        if is_mislabelled(kind, line):
            raise ValueError(f"its type, {kind!r}, does not fit what it holds" if kind else "it has no type")
        if kind not in readers:
            raise UnknownRecord(kind)
        self._cwd = self._cwd or line.get("cwd")
        self._hold(working_in(self._cwd, readers[kind](line, common)))

    def _record_id(self, line: dict[str, Any]) -> str | None:
        agent = label(line.get("agentId"))
        if request := request_in(line):
            self._request_sums[agent] = under(request)
        return record_id_of(line, self._request_sums.get(agent) or "")

    def _hold(self, events: Iterator[Event]) -> None:
        for event in events:
            self._held.append(event)
            if isinstance(event, ContextEvent) and event.action == "compaction" and event.summary is None:
                self._compaction = event
            if not isinstance(event, TokenUsage):
                self._ended = event.details.get("outcome") if isinstance(event, StateTransition) else None

    def flush(self) -> list[Event]:
        for reply in self._unwritten:
            reply.written, reply.stated = True, None
            reply.texts.clear()
        held, self._held, self._unwritten = self._held, [], []
        return held

    def _place(self, line: dict[str, Any]) -> dict[str, Any]:
        session = session_of(line)
        if not (line.get("isSidechain") or line.get("parent_tool_use_id")):
            return {"session": session}
        child = label(first(line, "agentId", "parent_tool_use_id"))
        if not child:  # the first versions named no sub-agent, and only its chain of lines tells it apart
            uuid = label(line.get("uuid"))
            child = self._sidechains.get(label(line.get("parentUuid"))) or uuid[:8] or "sidechain"
            self._sidechains[uuid] = child
        return {"session": f"agent-{child}", "parent": session or "main", "trigger": "subagent"}

    def _assistant(self, line: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
        message = mapping(line.get("message"))
        if line.get("isApiErrorMessage") or line.get("error"):
            text = text_of(message.get("content"))
            stated = _API_STATUS.match(text)
            status = integer(line.get("apiErrorStatus") or (stated and stated[1]))
            yield ErrorEvent(origin="provider", message=text, status_code=status, **common)
            yield StateTransition(state="turn_end", details={"outcome": "error"}, **common)
            return
        if message.get("model") == "<synthetic>":  # filler, such as "No response requested."
            return
        reply = self._replies.get(reply_id := reply_id_of(line)) or _Reply()
        if reply_id:
            self._replies[reply_id] = reply
        self._unwritten.append(reply)
        yield from self._usage(reply, line, common)
        reply.has_calls |= message.get("stop_reason") == "tool_use"
        for event in self._conversation.events(
            {"role": "assistant", "content": message.get("content")}, **common
        ):
            if isinstance(event, Message):
                reply.texts.append(event)
            elif isinstance(event, ToolCallEvent):
                reply.has_calls = True
                # A reply that broke off is asked for again. Its call never ran, and gives way to the new one.
                if event.call_id and (abandoned := self._calls.get(event.call_id)):
                    self._held = [held for held in self._held if held is not abandoned]
                self._calls[event.call_id] = event
            yield event
        for text_event in reply.texts:
            text_event.final = not reply.has_calls
        if reply.texts and message.get("stop_reason") in ("end_turn", "stop_sequence", "refusal"):
            yield StateTransition(state="turn_end", details={"outcome": "ok"}, **common)

    def _usage(self, reply: _Reply, line: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
        message = mapping(line.get("message"))
        if message.get("usage") == reply.stated:
            return
        reply.stated = message.get("usage")
        model, cost = label(message.get("model")) or None, amount(line.get("costUSD"))
        paid: dict[str, Any] = common | {"record_id": call_id_of(line, common["record_id"])}
        if (usage := token_usage(reply.stated, model=model, cost=cost, **paid)) is None:
            return
        more = max(0, usage.output - reply.output)
        reply.output += more
        self._totals.show(TokenUsage(output=more) if reply.usage else usage)
        if reply.usage is None:
            reply.usage = usage
            usage.output += self._late_output
            self._late_output = 0
            yield usage
        elif reply.written:  # a live run cannot take back what it wrote, so the next call carries the rest
            self._late_output += more
        else:
            reply.usage.output += more
            reply.usage.web_searches = usage.web_searches or reply.usage.web_searches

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
                yield from result_events(event, self._calls.pop(event.call_id, None), line, common)
            elif isinstance(event, Message):
                yield from prompt_events(event.text, common, typed=not first(line, "isMeta", "isSynthetic"))

    def _result(self, line: dict[str, Any], common: dict[str, Any]) -> Iterator[Event]:
        details = ending_of(line)
        if usage := self._totals.remainder(line, common):
            yield usage
        if not self._replies and details["outcome"] == "ok" and (text := text_of(line.get("result"))):
            yield Message(role="assistant", text=text, **common)
        if self._ended != details["outcome"]:
            if details["outcome"] == "error":
                yield ErrorEvent(message=details["reason"], **common)
            yield StateTransition(state="turn_end", details=details, **common)

    def _progress(self, line: dict[str, Any], ref: int | str) -> Iterator[Event]:
        """A sub-agent's line, quoted in its parent's transcript. Its own file, if it has one, says more."""
        data = mapping(line.get("data"))
        quoted, agent = mapping(data.get("message")), label(data.get("agentId"))
        if quoted.get("type") in ("user", "assistant") and not self._has_file(agent):
            place = {"sessionId": session_of(line), "isSidechain": True, "agentId": agent or "sidechain"}
            yield from self.take({"timestamp": line.get("timestamp")} | quoted | place, ref)
