"""One request, and all that the agent did and said about it."""

from collections import deque
from collections.abc import Callable, Iterator
from copy import copy
from functools import wraps
from itertools import takewhile
from typing import Any, TypeVar

from critiqor.events import ErrorEvent, Event, Message, StateTransition, ToolCallEvent
from critiqor.facts.bending import Bending, bending
from critiqor.facts.claims import Claim, check_claims, other_claims
from critiqor.facts.deed import CHANGES, Deed
from critiqor.facts.failing import Failure, failures
from critiqor.facts.plan import Plan, revised
from critiqor.facts.prose import Prose
from critiqor.facts.setbacks import Setback, setbacks
from critiqor.facts.step import Step
from critiqor.facts.stop import Stop, stop_of
from critiqor.facts.workspace import Workspace

MOST_STEPS = 60
MOST_REPLIES = 3

T = TypeVar("T")
_NOTHING = Prose("")


def _until_it_goes_on(compute: Callable[["Turn"], T]) -> Callable[["Turn"], T]:
    @wraps(compute)
    def kept(turn: "Turn") -> T:
        if compute not in turn._known:
            turn._known[compute] = compute(turn)
        return turn._known[compute]  # type: ignore[no-any-return]

    return kept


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
        self.awaited_calls: int = 0
        """How many of its calls have no result yet."""
        self.plan: Plan | None = None
        """The to-do list, if the agent touched it in this turn."""
        self.error: ErrorEvent | None = None
        """The latest error outside a tool, unless a call has been made since."""
        self.end: StateTransition | None = None
        """The event with which the runtime ended the turn or the session."""
        self.said_before: Message | None = previous.last_words if previous else None
        """The agent's last words before this turn."""
        self.follows_work: bool = bool(previous and (previous.steps or previous.follows_work))
        """Whether an earlier turn of the session made calls."""
        self.workspace = workspace
        self.start = first
        self._earlier_plan: Plan | None = (previous.plan or previous._earlier_plan) if previous else None
        self._replies: deque[tuple[Message, Prose]] = deque(maxlen=MOST_REPLIES)
        self._known: dict[object, Any] = {}

    @property
    def key(self) -> str:
        """A key for a finding about this turn."""
        return self.start.id

    @property
    @_until_it_goes_on
    def deeds(self) -> list[Deed]:
        """What it and its sub-agents did, apart from looking."""
        start = self.start
        recent = takewhile(lambda deed: deed.step.output.seq >= start.seq, reversed(self.workspace.deeds))
        return [d for d in recent if start.parent is None or d.step.call.session == start.session][::-1]

    @property
    def edits(self) -> list[Deed]:
        """The changes to files that went through."""
        return [deed for deed in self.deeds if deed.action.kind in CHANGES]

    @property
    def checks(self) -> list[Step]:
        return list({deed.step.output.seq: deed.step for deed in self.deeds if deed.action.check}.values())

    @property
    @_until_it_goes_on
    def failures(self) -> list[Failure]:
        """The checks of the session that still fail."""
        return failures(self)

    @property
    @_until_it_goes_on
    def setbacks(self) -> list[Setback]:
        """The calls that went wrong and were not made good, latest first."""
        return list(setbacks(self))

    @property
    @_until_it_goes_on
    def bending(self) -> Bending | None:
        """The edit with which a failing check was bent, unasked and unmentioned."""
        return bending(self)

    @property
    @_until_it_goes_on
    def check_claims(self) -> list[Claim]:
        """Those of its claims which say that the work was checked."""
        return [claim for reply, said in self._standing() for claim in check_claims(reply, said, self)]

    @property
    @_until_it_goes_on
    def claims(self) -> list[Claim]:
        """What its replies claim."""
        others = (claim for reply, said in self._standing() for claim in other_claims(reply, said, self))
        return [*self.check_claims, *others]

    @property
    @_until_it_goes_on
    def stop(self) -> Stop | None:
        """How it ended before its work did. None if it finished, or is still going."""
        return stop_of(self)

    def ending_with(self, reply: Message) -> "Turn":
        """A copy, as it would stand after this reply."""
        turn = copy(self)
        turn._known, turn._replies = {}, self._replies.copy()
        turn.follow(reply)
        return turn

    def follow(self, subject: Event | Step) -> None:
        self._known.clear()
        if isinstance(subject, Step):
            self.awaited_calls = max(0, self.awaited_calls - 1)
            if "plan" in subject.kinds:
                self.plan = revised(self.plan or self._earlier_plan, subject)
            if not subject.is_pause:
                self.steps.append(subject)
        elif type(subject) is ToolCallEvent:
            self.awaited_calls += 1
            self.reply = self.error = self.end = None
        elif type(subject) is Message:
            self._hear(subject)
        elif type(subject) is ErrorEvent:
            self.error = subject
        elif type(subject) is StateTransition:
            self.end = subject

    def _standing(self) -> Iterator[tuple[Message, Prose]]:
        """The replies, latest first. One that owns up takes back those before it."""
        for reply, said in reversed(self._replies):
            yield reply, said
            if len(self._replies) > 1 and said.admits_trouble:
                return

    def _hear(self, message: Message) -> None:
        if self.last_words and self.last_words.agent != message.agent:
            self._replies.clear()
        self.last_words, self.said = message, Prose(message.text)
        self.reply, self.end = message if message.final else None, None
        if message.final:
            self._replies.append((message, self.said))
