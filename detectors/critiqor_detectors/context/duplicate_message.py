from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, ErrorEvent, Finding, Message, Run, Trail, Waste, excerpt
from critiqor_detectors.signs.context import size_of, tokens_in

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

    _latest: Message | None = field(default=None, init=False)
    _trail: Trail = field(default_factory=Trail, init=False)
    _count: int = field(default=0, init=False)
    _answered: bool = field(default=False, init=False)

    def observe(self, event: ErrorEvent | Message, run: Run) -> Iterator[Finding]:
        if type(event) is not Message:
            self._latest = None
        elif event.role == "assistant":
            self._answered = True
        elif event.role == "user":
            previous, self._latest = self._latest, event
            if previous and self._is_copy(previous, event, run):
                if self._count == 1:
                    self._trail = Trail([previous])
                self._trail.add(event)
                self._count += 1
                if self._count >= self.copies:
                    yield self._finding(event, run)
            else:
                self._count = 1
            self._answered = False

    def _is_copy(self, previous: Message, message: Message, run: Run) -> bool:
        text = message.text
        if text != previous.text or len(text) < self.characters or not run.profile.is_from_person(message):
            return False
        if not self._answered or "message_id" in text:
            return True
        if message.time is None or previous.time is None:
            return False
        return len(text) >= TOO_LONG_TO_RETYPE and message.time - previous.time <= REDELIVERY_SECONDS

    def _finding(self, latest: Message, run: Run) -> Finding:
        extra = size_of(latest) * (self._count - 1)
        return Finding(
            key=self._trail[0].id,
            mode="context_pollution",
            severity="medium" if extra >= HARMFUL_SIZE or self._count >= 2 * self.copies else "low",
            summary=(
                f'The message "{excerpt(latest.text, 60)}" entered the conversation {self._count} times in a'
                " row."
            ),
            evidence=self._trail,
            chain=[Cause(self._trail[1], "A message that was already in the conversation was added again.")],
            waste=Waste(start=latest, tokens_each=tokens_in(extra)),
            fix=run.profile.fix(
                "duplicate_message",
                (
                    "Drop repeats by message id where messages come in, and do not add the prompt again on a"
                    " retry."
                ),
            ),
        )
