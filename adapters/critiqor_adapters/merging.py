"""Joining the transcripts of a session and its sub-agents into one run."""

import heapq
from collections.abc import Iterable, Iterator

from critiqor.importer import Event

MOST_STREAMED = 100


def in_time_order(streams: Iterable[Iterable[Event]]) -> Iterator[Event]:
    """Each stream keeps its own order, whatever its clock did."""
    # Each stream holds a file open, and some systems allow only 256. The rest are read at once.
    timed = [
        stream if place < MOST_STREAMED else list(stream) for place, stream in enumerate(map(_timed, streams))
    ]
    return (event for _, event in heapq.merge(*timed, key=lambda pair: pair[0]))


def _timed(events: Iterable[Event]) -> Iterator[tuple[float, Event]]:
    latest = 0.0
    for event in events:
        latest = max(latest, event.time or 0)
        yield latest, event
