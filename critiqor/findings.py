"""What a detector reports."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from critiqor.events import Event
from critiqor.grades import MODES, SEVERITIES, Mode, Severity


@dataclass(frozen=True, slots=True)
class Cause:
    """One link in a causal chain: an event, and a sentence on what it did."""

    event: Event
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Waste:
    """The model calls that a fault made needless or dearer: those of `start`'s session, `start` to `end`."""

    start: Event
    end: Event | None = None
    """None: up to the session's next compaction or reset, or its last event."""
    tokens_each: int | None = None
    """Only this many prompt tokens of each call were needless. None: the whole call was."""
    cache_writes_only: bool = False
    """Only the premium of writing the cache, over reading it, was needless."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One fault. Yielding the same `key` again updates it."""

    mode: Mode
    severity: Severity
    summary: str
    evidence: Sequence[Event]
    fix: str
    key: str = ""
    chain: Sequence[Cause] = ()
    """How it came about, earliest first. The first link is the event that explains the rest."""
    waste: Waste | None = None
    tool: str | None = None
    certainty: float = 1.0
    """Above 0 and at most 1. It scales the points that the finding costs."""
    challenge: str | None = None
    """What to say to an agent that is about to finish on this fault. The guard sends it back with this."""

    def __post_init__(self) -> None:
        # Copied, so that a detector can go on adding to its own lists.
        object.__setattr__(self, "evidence", tuple(self.evidence))
        object.__setattr__(self, "chain", tuple(self.chain))
        for complaint in self._complaints():
            raise ValueError(f"Invalid finding: {complaint}")

    def _complaints(self) -> Iterator[str]:
        if self.mode not in MODES:
            yield f"mode must be one of {', '.join(MODES)}"
        if self.severity not in SEVERITIES:
            yield f"severity must be one of {', '.join(SEVERITIES)}"
        if not (_is_text(self.summary) and _is_text(self.fix)):
            yield "summary and fix must be text"
        if not (isinstance(self.key, str) and isinstance(self.tool, str | None)):
            yield "key and tool must be text"
        if self.challenge is not None and not _is_text(self.challenge):
            yield "challenge must be text"
        if not self.evidence or not all(isinstance(event, Event) for event in self.evidence):
            yield "evidence must be one or more events"
        if not all(
            isinstance(c, Cause) and isinstance(c.event, Event) and _is_text(c.text) for c in self.chain
        ):
            yield "chain must hold Cause(event, text) items"
        if self.waste is not None and not _is_waste(self.waste):
            yield "waste must be a Waste between two events"
        if not 0 < self.certainty <= 1:
            yield "certainty must be above 0 and at most 1"


@dataclass(frozen=True, slots=True)
class Withdrawal:
    """Takes back the finding with this key: later events showed that nothing was wrong."""

    key: str = ""


class Trail(Sequence[Event]):
    """Evidence for something that may repeat without end: it keeps the first and the latest events."""

    def __init__(self, events: Iterable[Event] = (), *, keep: int = 10) -> None:
        self._keep = keep
        self._first: list[Event] = []
        self._latest: deque[Event] = deque(maxlen=keep)
        self.add(*events)

    def add(self, *events: Event) -> None:
        for event in events:
            (self._first if len(self._first) < self._keep else self._latest).append(event)

    def __iter__(self) -> Iterator[Event]:
        yield from self._first
        yield from self._latest

    def __len__(self) -> int:
        return len(self._first) + len(self._latest)

    def __getitem__(self, index: int) -> Event:  # type: ignore[override]
        return [*self._first, *self._latest][index]


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is_waste(waste: object) -> bool:
    return (
        isinstance(waste, Waste)
        and isinstance(waste.start, Event)
        and isinstance(waste.end, Event | None)
        and (waste.tokens_each is None or (isinstance(waste.tokens_each, int) and waste.tokens_each >= 0))
    )
