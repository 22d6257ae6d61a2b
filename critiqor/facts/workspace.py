"""What an agent and its sub-agents have done to the files that they share."""

from collections import deque

from critiqor.facts.deed import CHANGES, Deed, deeds_of
from critiqor.facts.step import Step

MOST_DEEDS = 300
MOST_PATHS = 1000


class Workspace:
    def __init__(self) -> None:
        self.deeds: deque[Deed] = deque(maxlen=MOST_DEEDS)
        """The latest, oldest first."""
        self.changed: dict[str, int] = {}
        """Each path that was changed, with the `seq` of the latest call that did it."""

    def follow(self, step: Step) -> None:
        for deed in deeds_of(step):
            self.deeds.append(deed)
            if deed.action.kind in CHANGES:
                for path in deed.action.paths:
                    self.changed[path] = step.call.seq
                    if len(self.changed) > MOST_PATHS:
                        del self.changed[next(iter(self.changed))]
