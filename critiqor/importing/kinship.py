"""The order in which drafts become runs, so that a session keeps its history and a fork of it does not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from critiqor.importing.drafts import Draft

OPENING_MARKS = 5


def originals_first(drafts: Sequence[Draft]) -> Iterator[Draft]:
    """As given, but for the older sessions with whose records a draft opens, which go just before it."""
    openings = [set(islice(filter(None, draft.marks), OPENING_MARKS)) for draft in drafts]
    sought = set[int]().union(*openings)
    holders = defaultdict[int, list[int]](list)
    for place, draft in enumerate(drafts):
        for mark in sought.intersection(draft.marks if draft.age else ()):
            holders[mark].append(place)
    waiting = dict(enumerate(drafts))
    for place, draft in enumerate(drafts):
        kin = {other for mark in openings[place] for other in holders[mark]}
        older = sorted((age, other) for other in kin if (age := drafts[other].age or ()) < (draft.age or ()))
        for due in (*(other for _, other in older), place):
            if due in waiting:
                yield waiting.pop(due)
