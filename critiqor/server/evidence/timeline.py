"""The timeline: a lane for each session, in a fixed number of slots however long the run is."""

import sqlite3

from pydantic import Field

from critiqor.diagnosis import Part

SLOTS = 120
MOST_LANES = 12


class Slot(Part):
    position: int
    rows: int
    failed: int
    row: str
    """The first failed row in the slot, or else its first row."""


class Lane(Part):
    session: str
    slots: list[Slot]


class Timeline(Part):
    slots: int = SLOTS
    start: float | None = None
    end: float | None = None
    """None when the evidence has no usable times, and the slots go by the order of events."""
    lanes: list[Lane] = Field(default_factory=list)
    omitted_lanes: int = 0


def timeline_of(db: sqlite3.Connection) -> Timeline:
    # Ticks and lifecycle events would stretch the axis over hours in which the agent did nothing.
    work = "FROM rows WHERE (kind NOT IN ('state', 'progress') OR failed)"
    rows, timed, start, end, first, last = db.execute(
        f"SELECT count(*), count(time), min(time), max(time), min(seq), max(seq) {work}"
    ).fetchone()
    if not rows:
        return Timeline()
    by_time = timed == rows and end > start
    axis, low, high = ("time", start, end) if by_time else ("seq", first, last + 1)
    slots = db.execute(
        f"SELECT session, min({SLOTS - 1}, CAST(({axis} - ?) * {SLOTS} / ? AS INTEGER)) AS position, "
        f"count(*), sum(failed), coalesce(min(CASE WHEN failed THEN seq END), min(seq)) {work} "
        "GROUP BY session, position ORDER BY min(seq)",
        [low, float(high - low)],
    )
    lanes: dict[str, list[Slot]] = {}
    omitted = set()
    for session, position, count, failed, seq in slots:
        if session in lanes or len(lanes) < MOST_LANES:
            slot = Slot(position=position, rows=count, failed=failed, row=f"e{seq}")
            lanes.setdefault(session, []).append(slot)
        else:
            omitted.add(session)
    return Timeline(
        start=start if by_time else None,
        end=end if by_time else None,
        lanes=[Lane(session=session, slots=found) for session, found in lanes.items()],
        omitted_lanes=len(omitted),
    )
