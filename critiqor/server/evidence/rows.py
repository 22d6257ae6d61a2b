"""What the Evidence section asks for, and what it gets."""

import json
from typing import Annotated

from pydantic import Field

from critiqor.diagnosis import Part
from critiqor.server.evidence.content import Block, Fields, blocks_of, facts_of
from critiqor.server.evidence.folds import Fold
from critiqor.server.evidence.lines import Kind

EventId = Annotated[str, Field(pattern=r"^e[0-9]{1,15}$")]


class RowFilter(Part):
    q: str = Field("", max_length=500)
    kind: Kind | None = None
    session: str | None = None
    finding: str | None = None
    failed: bool = False
    progress: bool = False
    """Whether to list progress rows too. A search or a filter always does."""
    unfold: str = ""
    """The ids of the open folds, joined by commas. Nothing is folded under a search or a filter."""


class RowQuery(RowFilter):
    offset: int = Field(0, ge=0)
    limit: int = Field(100, ge=0, le=500)
    locate: EventId | None = None


class Row(Part):
    id: str
    events: list[str]
    session: str
    time: float | None
    kind: Kind
    label: str
    text: str
    result: str | None
    failed: bool
    duration_ms: float | None
    fold: Fold | None


class RowPage(Part):
    rows: list[Row]
    offset: int
    total: int
    complete: bool
    """False while the evidence is still being read: ask again for the rest."""
    located: int | None
    """The position in the list of the event that `locate` named."""


class LatestRows(Part):
    rows: list[Row]
    """Newest first."""
    complete: bool


class RowDetail(Part):
    row: Row
    blocks: list[Block]
    facts: dict[str, str]
    raw: str
    """Its events as JSON. It travels as text, since JavaScript would round a long number."""
    previous_call: str | None
    next_call: str | None
    """The neighbouring calls to the same tool in the same session."""


def row_detail(row: Row, events: list[Fields], previous_call: str | None, next_call: str | None) -> RowDetail:
    return RowDetail(
        row=row,
        blocks=[block for event in events for block in blocks_of(event)],
        facts={name: value for event in events for name, value in facts_of(event).items()},
        raw=json.dumps(events, ensure_ascii=False, indent=2),
        previous_call=previous_call,
        next_call=next_call,
    )
