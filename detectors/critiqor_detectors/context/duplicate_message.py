import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    ErrorEvent,
    Finding,
    Message,
    Run,
    Series,
    Waste,
    excerpt,
    size_of,
    tokens_in,
)

TOO_LONG_TO_RETYPE = 200
REDELIVERY_SECONDS = 120
HARMFUL_SIZE = 20_000


@dataclass
class DuplicateMessage(Detector):
    """One inbound message was recorded several times.

    Why it matters: each copy stays in the context, and the agent may act on each.

    Example: a channel delivers the same request four times before the agent has answered.

    Not this: a user who says "continue" twice, asks the same thing again later or resends after an error,
    or a scheduled prompt.

    Fix: drop repeats by message id where messages come in, and compact the session.
    """

    copies: int = 3
    """How many copies in a row."""
    characters: int = 20
    """Shorter messages are ones that people do repeat."""

    _copies: Series[Message] = field(default_factory=Series, init=False)

    def observe(self, event: ErrorEvent | Message, run: Run) -> Iterator[Finding]:
        copies = self._copies
        if not isinstance(event, Message):
            copies.clear()
        elif event.role == "user":
            if copies and not self._is_copy(copies.latest, event, run):
                copies.clear()
            copies.add(event, size_of(event) if copies else 0)
            if copies.count >= max(2, self.copies):
                yield self._finding(copies, run)

    def _is_copy(self, previous: Message, message: Message, run: Run) -> bool:
        text = message.text
        if text != previous.text or len(text) < self.characters or not run.profile.is_from_person(message):
            return False
        if run.turn.said_before is None or "message_id" in text:
            return True
        pause = message.time - previous.time if message.time and previous.time else math.inf
        return len(text) >= TOO_LONG_TO_RETYPE and pause <= REDELIVERY_SECONDS

    def _finding(self, copies: Series[Message], run: Run) -> Finding:
        text = excerpt(copies.latest.text, 60)
        return Finding(
            key=copies.key,
            mode="context_pollution",
            severity="medium" if copies.total >= HARMFUL_SIZE or copies.count >= 2 * self.copies else "low",
            summary=f'The message "{text}" entered the conversation {copies.count} times in a row.',
            evidence=copies.events,
            chain=[Cause(copies.events[1], "A message that was in the conversation was added again.")],
            waste=Waste(start=copies.latest, tokens_each=tokens_in(copies.total)),
            fix=run.profile.fix("duplicate_message", "Drop repeats by message id where they come in."),
        )
