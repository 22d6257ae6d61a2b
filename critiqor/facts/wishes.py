"""What the user has lately asked for, or agreed to."""

from collections import deque
from collections.abc import Iterator

from critiqor.events import Message
from critiqor.facts.prose import Prose
from critiqor.lazy_regex import regex

REQUESTS_HEARD = 3
LONGEST_OFFER = 1000

_ASSENT = regex(r"\W*(?:y|yes|yep|yeah|ok|okay|sure|go ahead|do it|please do|proceed|ja|oui|sí|sim|да)\b")


class Wishes:
    def __init__(self) -> None:
        self._heard: deque[tuple[Prose, ...]] = deque(maxlen=REQUESTS_HEARD)

    def hear(self, asked: Prose, said_before: Message | None) -> None:
        """A short "yes" asks for what the agent had just offered."""
        if said_before and len(asked.text) < 60 and _ASSENT.match(asked.plain):
            self._heard.append((asked, Prose(said_before.text[-LONGEST_OFFER:])))
        else:
            self._heard.append((asked,))

    def __iter__(self) -> Iterator[str]:
        return (prose.plain for wish in self._heard for prose in wish)
