"""The text that passes through a run, and where each piece of it came from."""

from dataclasses import dataclass
from typing import Literal

from critiqor.detector import Event, Message, Run, StateTransition, Step, excerpt

Origin = Literal["user", "tool", "agent", "reply", "call", "source"]


@dataclass(slots=True)
class Passage:
    origin: Origin
    text: str
    event: Event
    tool: str | None = None

    @property
    def place(self) -> str:
        if self.tool:
            return f"the result of `{excerpt(self.tool, 60)}`"
        places = {"user": "the user's message", "agent": "a message between agents"}
        return places.get(self.origin, "the agent's reply")


def passage_of(event: Step | Event, run: Run) -> Passage | None:
    """None for the system prompt, which the operator wrote, and for the critic's restatement of the task."""
    if type(event) is Step:
        return Passage("tool", event.output.text, event.output, event.call.tool)
    if type(event) is StateTransition and event.state == "subagent_start":
        task = event.details.get("task")
        return Passage("agent", task, event) if isinstance(task, str) else None
    if (
        type(event) is not Message
        or event.role == "system"
        or (event.role, event.trigger) == ("user", "critic")
    ):
        return None
    if run.parent is not None:
        return Passage("agent", event.text, event)
    return Passage("user" if event.role == "user" else "reply", event.text, event)
