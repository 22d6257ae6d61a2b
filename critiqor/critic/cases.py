"""What an evaluator is given: one run, or one case from a file, in the same form."""

from collections import deque
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from critiqor.critic.evidence import CRITIC
from critiqor.events import ContextEvent, Event, Message, StateTransition, ToolCallEvent, ToolOutputEvent
from critiqor.runs.evaluations import conversation_sha256
from critiqor.runs.evidence import read_events
from critiqor.runs.folder import RunFolder
from critiqor.sdk.values import as_text

MOST_ENTRIES = 5000
MOST_CHARACTERS = 8_000_000
MOST_NAMES = 1000


@dataclass(frozen=True, slots=True)
class Entry:
    kind: Literal["system", "user", "reply", "note", "call", "result"]
    """A `reply` is meant for the user. A `note` is anything else that an agent said, or was told by one."""
    text: str
    """For a call, its arguments as JSON."""
    tool: str = ""
    _: KW_ONLY
    event: str | None = None
    whole: bool = True
    """False if the agent saw more than `text`: it was cut, or came with images."""


@dataclass(frozen=True)
class Retry:
    """A critic loop that asked more than once."""

    task: str
    first: str
    returned: str


@dataclass
class Case:
    id: str
    entries: list[Entry] = field(default_factory=list)
    _: KW_ONLY
    agents: list[str] = field(default_factory=list)
    """The other agents that were called."""
    tools_used: list[str] = field(default_factory=list)
    tools_offered: list[str] = field(default_factory=list)
    retries: list[Retry] = field(default_factory=list)
    complete: bool = True
    """False for a run so long that `entries` holds only its first request and its end."""
    expected_agents: list[str] | None = None
    """Empty: no agent should be called. None: the case does not say."""
    needs_fresh_facts: bool = False
    reference: str | None = None
    """A known good answer."""
    topic: str | None = None
    run_id: str | None = None
    """The stored run that it was made from."""
    conversation_sha256: str | None = field(default=None, init=False)
    """The state that the run was in."""

    @property
    def task(self) -> str:
        """Everything that the user asked."""
        return "\n\n".join(entry.text for entry in self.of("user"))

    @property
    def answer(self) -> str:
        replies = self.of("reply")
        return replies[-1].text if replies else ""

    def of(self, *kinds: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind in kinds]


def case_of(name: str, events: Iterable[Event]) -> Case:
    reader = _Reader(Case(name))
    for event in events:
        reader.read(event)
    reader.case.entries = [*reader.opening, *reader.entries]
    return reader.case


def case_of_run(name: str, folder: RunFolder) -> Case:
    state = conversation_sha256(folder)  # first, so that a run which grows meanwhile counts as grown
    case = case_of(name, read_events(folder))
    case.run_id, case.conversation_sha256 = folder.id, state
    return case


class _Reader:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.entries: deque[Entry] = deque()
        self.opening: list[Entry] = []
        self._characters = 0
        self._lead: str | None = None
        self._children: dict[str, None] = {}
        self._attempts: dict[tuple[str, str], dict[str, Any]] = {}

    def read(self, event: Event) -> None:
        if event.session == CRITIC or (event.trigger == CRITIC and isinstance(event, Message)):
            return
        self._follow_agents(event)
        if isinstance(event, Message):
            self._keep(Entry(_kind_of(event), event.text, event=event.id, whole=event.size is None))
        elif isinstance(event, ToolCallEvent):
            _note(self.case.tools_used, event.tool)
            self._keep(Entry("call", as_text(event.args), event.tool, event=event.id))
        elif isinstance(event, ToolOutputEvent):
            whole = event.size is None and not event.attachments
            self._keep(Entry("result", event.text, event.tool, event=event.id, whole=whole))
        elif isinstance(event, ContextEvent) and event.tools:
            self.case.tools_offered = event.tools
        elif isinstance(event, StateTransition):
            self._follow_critic(event.state, event.details)

    def _follow_agents(self, event: Event) -> None:
        if event.parent is not None:
            if event.session not in self._children:
                self._children[event.session] = None
                _note(self.case.agents, event.agent or event.session)
        elif event.agent and not (isinstance(event, Message) and event.role != "assistant"):
            self._lead = self._lead or event.agent
            if event.agent != self._lead:
                _note(self.case.agents, event.agent)

    def _follow_critic(self, state: str, details: dict[str, Any]) -> None:
        loop = str(details.get("loop"))
        if state == "critic_verdict" and "loop" in details:
            self._attempts[loop, str(details.get("attempt"))] = details
            if len(self._attempts) > MOST_NAMES:
                del self._attempts[next(iter(self._attempts))]
        elif (
            state == "critic_result" and (loop, "2") in self._attempts and len(self.case.retries) < MOST_NAMES
        ):
            first, returned = (self._attempts.get((loop, str(n))) for n in (1, details.get("returned")))
            if first and returned:
                texts = first.get("task"), first.get("answer"), returned.get("answer")
                self.case.retries.append(Retry(*map(as_text, texts)))

    def _keep(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._characters += len(entry.text)
        while len(self.entries) > MOST_ENTRIES or self._characters > MOST_CHARACTERS:
            dropped = self.entries.popleft()
            self._characters -= len(dropped.text)
            if dropped.kind == "user" and not self.opening:
                self.opening.append(dropped)
            self.case.complete = False


def _kind_of(message: Message) -> Literal["system", "user", "reply", "note"]:
    if message.role == "system":
        return "system"
    if message.parent is not None:
        return "note"
    return "user" if message.role == "user" else "reply" if message.final else "note"


def _note(names: list[str], name: str) -> None:
    if name not in names and len(names) < MOST_NAMES:
        names.append(name)
