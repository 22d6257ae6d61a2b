"""The order in which drafts become runs, so that a session keeps its history and a fork of it does not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TypeVar

from critiqor.importing.drafts import Draft

OPENING_MARKS = 5

Other = TypeVar("Other")


def originals_first(entries: Sequence[Draft | Other]) -> Iterator[Draft | Other]:
    """As given, but for the older sessions with whose records a draft opens, which go just before it."""
    drafts = {place: entry for place, entry in enumerate(entries) if isinstance(entry, Draft)}
    ages = {
        place: (draft.started, draft.ended) for place, draft in drafts.items() if draft.started is not None
    }
    openings = {place: set(islice(filter(None, drafts[place].marks), OPENING_MARKS)) for place in ages}
    sought = set[int]().union(*openings.values())
    holders = defaultdict[int, list[int]](list)
    for place in ages:
        for mark in sought.intersection(drafts[place].marks):
            holders[mark].append(place)
    waiting = dict(enumerate(entries))
    for place in range(len(entries)):
        older = {kin for mark in openings.get(place, ()) for kin in holders[mark] if ages[kin] < ages[place]}
        for due in (*sorted(older, key=lambda kin: (ages[kin], kin)), place):
            if due in waiting:
                yield waiting.pop(due)
