"""The one event model. Every source is turned into these types, and evidence stores one per line."""

from dataclasses import field
from typing import Annotated, Any, Literal, get_args

from pydantic import Field
from pydantic.dataclasses import dataclass

EVENT_FORMAT_VERSION = 1

Count = Annotated[int, Field(ge=0, le=2**53)]
Amount = Annotated[float, Field(ge=0, le=2**53)]

# Dataclasses, because detectors read a model's attributes five times more slowly.
# No `defer_build`: threads that race to build a validator can be given the parent class's.


@dataclass(kw_only=True)
class Event:
    """What every event carries. `None` always means unknown, never zero."""

    v: int = EVENT_FORMAT_VERSION
    type: str
    seq: int = 0
    """Position in the run's evidence, from 1. Readers assign it; writers leave it out."""
    time: Amount | None = None
    """Seconds since the Unix epoch."""
    session: str = ""
    """The conversation. Each sub-agent has its own."""
    parent: str | None = None
    """For a sub-agent, the session that started it."""
    agent: str | None = None
    turn: str | None = None
    trigger: str | None = None
    """What started the turn: `user`, `heartbeat`, `cron`, `subagent`, or the runtime's own word."""
    job: str | None = None
    """The scheduled job that the turn belongs to."""
    source_ref: int | str | None = None
    """The span id, line or message index in the user's own file."""
    record_id: str | None = None
    """From an importer: an id that every copy of the source's record keeps, in any session. Never stored."""

    @property
    def id(self) -> str:
        return f"e{self.seq}"


@dataclass(kw_only=True)
class Payload(Event):
    """An event whose content may have been masked or cut before it was written."""

    size: Count | None = None
    """True length in characters, given only when the content was cut."""
    sha256: str | None = None
    """Hash of the whole content, given only when it was cut."""
    masked: Count = 0
    """How many secrets were replaced."""


@dataclass(kw_only=True)
class Message(Payload):
    """Text from a user, an agent or the system. Never the model's private reasoning."""

    type: Literal["message"] = "message"
    role: Literal["user", "assistant", "system"]
    text: str = ""
    final: bool = True
    """False for assistant text that came together with a tool call."""
    cwd: str | None = None
    """The agent's working directory."""


@dataclass(kw_only=True)
class ToolCallEvent(Payload):
    type: Literal["tool_call"] = "tool_call"
    call_id: str = ""
    tool: str
    args: Any = None


@dataclass(kw_only=True)
class ToolOutputEvent(Payload):
    type: Literal["tool_output"] = "tool_output"
    call_id: str = ""
    tool: str = ""
    text: str = ""
    status: Literal["ok", "error", "blocked", "running"] | None = None
    """What the runtime reported, which can be wrong both ways: `Step.failed` is the verdict."""
    exit_code: int | None = None
    duration_ms: Amount | None = None
    attachments: Count = 0
    """Images and other blocks that are not text."""


@dataclass(kw_only=True)
class MemoryEvent(Event):
    """A use of long-term memory. It follows the tool output with the same `call_id`, if there is one."""

    type: Literal["memory_event"] = "memory_event"
    action: Literal["search", "get", "write"]
    call_id: str = ""
    status: Literal["ok", "not_found", "unavailable", "error"] = "ok"
    query: str | None = None
    path: str | None = None
    hits: Count | None = None
    replaces: bool = False
    """A write that replaced the whole file, as opposed to an append or an edit."""
    text: str = ""
    """What was written or read, or the reason for a failure."""


@dataclass(kw_only=True)
class RetryEvent(Event):
    """The runtime sent a model request again, or fell back to another model."""

    type: Literal["retry_event"] = "retry_event"
    attempt: Count | None = None
    reason: str = ""
    model: str | None = None


@dataclass(kw_only=True)
class ErrorEvent(Event):
    """A failure outside any tool. A failed tool call is a `ToolOutputEvent`."""

    type: Literal["error_event"] = "error_event"
    origin: Literal["provider", "runtime"] = "runtime"
    message: str = ""
    status_code: int | None = None
    model: str | None = None


@dataclass(kw_only=True)
class StateTransition(Event):
    """A change in the life of a run. docs/formats.md lists the states and their details."""

    type: Literal["state_transition"] = "state_transition"
    state: str
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(kw_only=True)
class TokenUsage(Event):
    """One model call. It comes before the message and the tool calls that the call produced."""

    type: Literal["token_usage"] = "token_usage"
    model: str | None = None
    provider: str | None = None
    input: Count = 0
    """Prompt tokens that were neither read from nor written to the cache."""
    output: Count = 0
    cache_read: Count | None = None
    cache_write: Count | None = None
    cache_write_1h: Count | None = None
    """The part of `cache_write` that is kept for an hour, which costs more."""
    web_searches: Count | None = None
    file_searches: Count | None = None
    """Uses of the provider's hosted tools, which have a fee each."""
    tier: str | None = None
    """The service, if it is not the standard one: `fast`, `priority`, `flex` or `batch`."""
    summed: bool | None = None
    """True when it adds up several calls, or what they left out, and so tells nothing of a prompt's size."""
    cost: Amount | None = None
    """Dollars, as the source reported them."""
    cost_so_far: Amount | None = None
    """Dollars that the source states for the whole run up to here. This one costs what the others leave."""
    duration_ms: Amount | None = None
    context_window: Count | None = None

    @property
    def prompt_tokens(self) -> int:
        return self.input + (self.cache_read or 0) + (self.cache_write or 0)

    @property
    def total_tokens(self) -> int:
        return self.input + (self.cache_read or 0) + (self.cache_write or 0) + self.output


@dataclass(kw_only=True)
class ContextEvent(Payload):
    """The context was built for a turn (`prompt`), summarised (`compaction`) or cleared (`reset`)."""

    type: Literal["context_event"] = "context_event"
    action: Literal["prompt", "compaction", "reset"]
    tokens_before: Count | None = None
    tokens_after: Count | None = None
    messages: Count | None = None
    """How many messages the history held, or the compaction replaced."""
    system_size: Count | None = None
    """Length of the system prompt in characters."""
    tools: list[str] | None = None
    """Names of the tools on offer."""
    summary: str | None = None


@dataclass(kw_only=True)
class SkillEvent(Event):
    """A skill was put on offer, or its instructions were read by the tool call `call_id`."""

    type: Literal["skill_event"] = "skill_event"
    action: Literal["offered", "read"]
    skills: list[str]
    call_id: str = ""
    status: Literal["ok", "error"] = "ok"
    path: str | None = None


AnyEvent = Annotated[
    Message
    | ToolCallEvent
    | ToolOutputEvent
    | MemoryEvent
    | RetryEvent
    | ErrorEvent
    | StateTransition
    | TokenUsage
    | ContextEvent
    | SkillEvent,
    Field(discriminator="type"),
]
EVENT_TYPES = frozenset(kind.type for kind in get_args(get_args(AnyEvent)[0]))
