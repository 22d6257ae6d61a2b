"""One request, and all that the agent did and said about it."""

from collections import deque
from itertools import takewhile

from critiqor.events import ErrorEvent, Event, Message, StateTransition, ToolCallEvent
from critiqor.facts.deed import CHANGES, Deed
from critiqor.facts.plan import Plan, revised
from critiqor.facts.prose import Prose
from critiqor.facts.step import Step
from critiqor.facts.workspace import Workspace

MOST_STEPS = 60

_NOTHING = Prose("")


class Turn:
    """Built by the engine as events arrive. Detectors only read it."""

    def __init__(self, first: Event, workspace: Workspace, previous: "Turn | None" = None) -> None:
        self.request: Message | None = first if type(first) is Message and first.role == "user" else None
        self.asked: Prose = Prose(self.request.text) if self.request else _NOTHING
        self.steps: deque[Step] = deque(maxlen=MOST_STEPS)
        """The latest, without pauses."""
        self.last_words: Message | None = None
        """The agent's latest message."""
        self.said: Prose = _NOTHING
        """The text of `last_words`."""
        self.reply: Message | None = None
        """`last_words`, if they were final and no call has followed them."""
        self.plan: Plan | None = None
        """The to-do list, if the agent touched it in this turn."""
        self.error: ErrorEvent | None = None
        """The latest error outside a tool, unless a call has been made since."""
        self.end: StateTransition | None = None
        """The event with which the runtime ended the turn, the session or the run."""
        self.said_before: Message | None = previous.last_words if previous else None
        """The agent's last words before this turn."""
        self.follows_work: bool = bool(previous and (previous.steps or previous.follows_work))
        """Whether an earlier turn of the session made calls."""
        self._start = first
        self._workspace = workspace
        self._earlier_plan: Plan | None = (previous.plan or previous._earlier_plan) if previous else None

    @property
    def key(self) -> str:
        """A key for a finding about this turn."""
        return self._start.id

    @property
    def deeds(self) -> list[Deed]:
        """What it and its sub-agents did, apart from looking."""
        start = self._start
        recent = takewhile(lambda deed: deed.step.output.seq >= start.seq, reversed(self._workspace.deeds))
        return [d for d in recent if start.parent is None or d.step.call.session == start.session][::-1]

    @property
    def edits(self) -> list[Deed]:
        """The changes to files that went through."""
        return [deed for deed in self.deeds if deed.action.kind in CHANGES]

    @property
    def checks(self) -> list[Step]:
        steps = {deed.step.output.seq: deed.step for deed in self.deeds if deed.action.check}
        return list(steps.values())

    def follow(self, subject: Event | Step) -> None:
        if isinstance(subject, Step):
            if "plan" in subject.kinds:
                self.plan = revised(self.plan or self._earlier_plan, subject)
            if not subject.is_pause:
                self.steps.append(subject)
        elif type(subject) is ToolCallEvent:
            self.reply = self.error = self.end = None
        elif type(subject) is Message:
            self.last_words, self.said = subject, Prose(subject.text)
            self.reply, self.end = subject if subject.final else None, None
        elif type(subject) is ErrorEvent:
            self.error = subject
        elif type(subject) is StateTransition:
            self.end = subject
