"""A session that is both followed and imported has one run, whichever came first."""

import heapq
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from critiqor.errors import CritiqorError
from critiqor.events import Event, StateTransition
from critiqor.files import replacing
from critiqor.importing.drafts import Draft
from critiqor.importing.ending import is_added_ending
from critiqor.runs.folder import RunFolder
from critiqor.runs.ledger import Ledger
from critiqor.runs.normalizer import event_line, parse_event
from critiqor.runs.recorded import EARLIER_USAGE, Recorded
from critiqor.runs.store import RunStore

KEY_PREFIX = "followed:"

_PLACE_IN_FINDING_ID = re.compile(r"(?<=-e)\d+")


def followed_holders(store: RunStore, ledger: Ledger, marks: Sequence[int]) -> dict[int, str]:
    """The followed run that holds each mark, where one does."""
    held, followed = ledger.holders(marks, live=True), set()
    for run in set(held.values()):
        with suppress(CritiqorError):
            if (store.get(run).info().key or "").startswith(KEY_PREFIX):
                followed.add(run)
    return {mark: run for mark, run in held.items() if run in followed}


def is_of_the_session(folder: RunFolder, draft: Draft) -> bool:
    """An id alone does not show it: `s1` can be the id of many."""
    recorded = Recorded(event for event, _ in _lines(folder.events_path) if event)
    return any(event and recorded.holds(event) for event, _ in _lines(draft.evidence))


def complete(folder: RunFolder, draft: Draft, held_elsewhere: Container[int]) -> bool:
    """Gives a followed run what it lacks of its session. False if it is being recorded, and so left alone."""
    with folder.exclusive():
        if folder.status() == "live":
            return False
        recorded = Recorded(event for event, _ in _own_lines(folder) if event)
        offered = (
            event
            for (event, _), mark in zip(_lines(draft.evidence), draft.marks, strict=True)
            if event and mark not in held_elsewhere and not is_added_ending(event)
        )
        if missing := recorded.news(offered, Counter()):
            with replacing(folder.events_path) as evidence:
                evidence.writelines(_merged(missing, _own_lines(folder)))
                folder.unseal()
        folder.unclosed_path.unlink(missing_ok=True)  # what a kill cut off has been made good
        if draft.unreadable != (info := folder.info()).unreadable_source_lines:
            folder.unseal()
            folder.write_info(info.model_copy(update={"unreadable_source_lines": draft.unreadable}))
    return True


def _merged(missing: list[Event], own: Iterable[tuple[Event | None, bytes]]) -> Iterator[bytes]:
    """In order of time. The guard names a finding by the place of its first event, which moves."""
    places: dict[str, str] = {}
    for place, (event, line) in enumerate(heapq.merge(((e, b"") for e in missing), own, key=_time), 1):
        if event and line:
            places[str(event.seq)] = str(place)
        if isinstance(event, StateTransition) and isinstance(finding := event.details.get("finding"), str):
            event.details["finding"] = _PLACE_IN_FINDING_ID.sub(lambda at: places.get(at[0], at[0]), finding)
            yield event_line(event)
        else:
            yield event_line(event) if event and not line else line


def _own_lines(folder: RunFolder) -> Iterator[tuple[Event | None, bytes]]:
    """Without the notes of what was spent before the run, since that becomes part of it."""
    for event, line in _lines(folder.events_path):
        if not (isinstance(event, StateTransition) and event.state == EARLIER_USAGE):
            yield event, line


def _lines(evidence: Path) -> Iterator[tuple[Event | None, bytes]]:
    with evidence.open("rb") as lines:
        for place, line in enumerate(lines, 1):
            if event := parse_event(line):
                event.seq = place
            yield event, line.rstrip(b"\n") + b"\n"


def _time(entry: tuple[Event | None, bytes]) -> float:
    return (entry[0] and entry[0].time) or 0
