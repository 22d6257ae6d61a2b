"""What the guard keeps of one session: how far the evidence has got, and what it has already said."""

from collections import deque
from dataclasses import dataclass, field

from critiqor.events import Event, Message, StateTransition, ToolCallEvent, ToolOutputEvent
from critiqor.facts.step import Step
from critiqor.hooks import MARK
from critiqor.masking import mask

LOSS = "loss: "
REMEMBERED_CALLS = 30
COMPARED_CHARACTERS = 80


@dataclass
class Conversation:
    reply: Message | None = None
    """The final reply, if the agent has done nothing since."""
    raised: set[str] = field(default_factory=set)
    """The faults that the agent has been told of since the user last spoke, and each `LOSS` ever."""
    _asked: deque[int] = field(default_factory=lambda: deque(maxlen=REMEMBERED_CALLS))
    _answered: deque[str] = field(default_factory=lambda: deque(maxlen=REMEMBERED_CALLS))
    _let_through: str = ""

    def follow(self, event: Event) -> None:
        match event:
            case Message(role="assistant"):
                self.reply = event if event.final else None
            case Message(role="user") if MARK not in event.text:
                self.reply = None
                self.raised = {fault for fault in self.raised if fault.startswith(LOSS)}
            case ToolCallEvent():
                self.reply = None
            case ToolOutputEvent():
                self._answered.append(event.call_id)
            case StateTransition(state="guard_sent_back" | "guard_blocked"):
                faults = event.details.get("faults")
                self.raised.update(map(str, faults) if isinstance(faults, list) else ())

    def let_through(self, call: ToolCallEvent) -> None:
        self._asked.append(call_key(call))
        self._let_through = call.call_id

    def repeats(self, call: ToolCallEvent) -> bool:
        return self._asked.count(call_key(call)) >= 2

    @property
    def awaits_result(self) -> bool:
        """Whether the evidence still lacks the result of the last call that was let through."""
        return bool(self._let_through) and self._let_through not in self._answered

    def has_reply(self, text: str) -> bool:
        """By its end, since an agent may hand its hook all that it said in the turn."""
        return self.reply is not None and _ending(mask(text)[0]).endswith(_ending(self.reply.text))


def call_key(call: ToolCallEvent) -> int:
    return Step(call, ToolOutputEvent()).call_key


def _ending(text: str) -> str:
    return "".join(text.split())[-COMPARED_CHARACTERS:]
