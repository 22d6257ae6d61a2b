"""Something that happens again and again."""

from typing import Generic, TypeVar

from critiqor.events import Event
from critiqor.facts.step import Step
from critiqor.findings import Trail, Waste

T = TypeVar("T", bound=Event | Step)


class Series(Generic[T]):
    """Counts steps or events of one kind in bounded memory. It is false while it is empty."""

    first: T
    latest: T

    def __init__(self, *members: T) -> None:
        self.clear()
        for member in members:
            self.add(member)

    def __bool__(self) -> bool:
        return self.count > 0

    def clear(self) -> None:
        self.count: int = 0
        self.total: int = 0
        """The sum of the amounts that were added."""
        self.events: Trail = Trail()
        """The evidence."""

    def add(self, member: T, amount: int = 0) -> None:
        if not self.count:
            self.first = member
        self.latest = member
        self.count += 1
        self.total += amount
        self.events.add(*_events(member))

    @property
    def key(self) -> str:
        """A key for a finding about it."""
        return _events(self.first)[0].id

    @property
    def waste(self) -> Waste:
        """The model calls from its first member to its latest."""
        return Waste(start=_events(self.first)[-1], end=_events(self.latest)[-1])


def _events(member: Event | Step) -> tuple[Event, ...]:
    return member.events if isinstance(member, Step) else (member,)
