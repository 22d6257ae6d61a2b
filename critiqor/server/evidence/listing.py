"""Answers what the Evidence section asks: a page of rows, one row in full, or the timeline."""

import json
import sqlite3
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from time import monotonic

from critiqor.diagnosis import Diagnosis
from critiqor.runs.folder import RunFolder
from critiqor.server.evidence.content import as_searched
from critiqor.server.evidence.folds import Fold, cited_rows, fold_loops
from critiqor.server.evidence.rows import LatestRows, Row, RowDetail, RowFilter, RowPage, RowQuery, row_detail
from critiqor.server.evidence.table import EvidenceTable
from critiqor.server.evidence.timeline import Timeline, timeline_of

READING_SECONDS = 0.25
"""How long a request reads on before it answers with the rows so far."""
RESULT_WITHIN_EVENTS = 5000
LATEST_ROWS = 8


class Listing:
    """For one thread at a time."""

    def __init__(self, folder: RunFolder) -> None:
        self._table = EvidenceTable(folder)
        self._db = self._table.db
        self._folds: dict[int, Fold] = {}
        self._folded_for: object = None
        self._matches: Sequence[int] = ()
        self._matched_for: object = None

    def page(self, query: RowQuery, diagnosis: Diagnosis) -> RowPage:
        if query.locate:
            self._read(through=int(query.locate[1:]))
        complete = self._read(seconds=READING_SECONDS)
        matches = self._matching(query, diagnosis)
        return RowPage(
            rows=[self._row(seq) for seq in matches[query.offset : query.offset + query.limit]],
            offset=query.offset,
            total=len(matches),
            complete=complete,
            located=self._position(query.locate, matches) if query.locate else None,
        )

    def latest(self, diagnosis: Diagnosis) -> LatestRows:
        """Unlike a page, it does not go through every row, so a live page can keep asking."""
        if not self._read(seconds=READING_SECONDS):
            return LatestRows(rows=[], complete=False)
        self._fold(diagnosis)
        condition, values = self._condition(RowFilter(), diagnosis)
        found = self._db.execute(
            f"SELECT seq FROM rows WHERE {condition} ORDER BY seq DESC LIMIT {LATEST_ROWS}", values
        )
        return LatestRows(rows=[self._row(seq) for (seq,) in found], complete=True)

    def detail(self, event_id: str, diagnosis: Diagnosis) -> RowDetail | None:
        self._read(through=int(event_id[1:]) + RESULT_WITHIN_EVENTS)
        self._fold(diagnosis)
        return next(map(self._detail, cited_rows(self._db, [event_id])), None)

    def read_all(self, diagnosis: Diagnosis) -> int:
        """Gives the number of rows."""
        self._read()
        self._fold(diagnosis)
        return int(self._db.execute("SELECT count(*) FROM rows").fetchone()[0])

    def details(self) -> Iterator[RowDetail]:
        """Every row that has been read, in order."""
        return map(self._detail, self._db.execute("SELECT * FROM rows ORDER BY seq"))

    def timeline(self) -> Timeline:
        self._read(seconds=READING_SECONDS)
        return timeline_of(self._db)

    def _read(self, *, seconds: float = float("inf"), through: float = float("inf")) -> bool:
        """Reads on for at most `seconds`, or until it is past event `through`. True if nothing is left."""
        deadline = monotonic() + seconds
        while self._table.seq <= through and monotonic() < deadline:
            if not self._table.read_batch():
                return True
        return False

    def _matching(self, wanted: RowFilter, diagnosis: Diagnosis) -> Sequence[int]:
        """The `seq` of each row that the filter lets through."""
        self._fold(diagnosis)
        condition, values = self._condition(wanted, diagnosis)
        if self._matched_for != (key := (condition, values, self._folded_for)):
            found = self._db.execute(f"SELECT seq FROM rows WHERE {condition} ORDER BY seq", values)
            self._matches, self._matched_for = array("q", (seq for (seq,) in found)), key
        return self._matches

    def _condition(self, wanted: RowFilter, diagnosis: Diagnosis) -> tuple[str, list[object]]:
        tests: dict[str, object] = {}
        if text := as_searched(wanted.q):
            tests["seq IN (SELECT row FROM words WHERE instr(text, ?))"] = text
        if wanted.kind:
            tests["kind = ?"] = wanted.kind
        if wanted.session:
            tests["session = ?"] = wanted.session
        if wanted.failed:
            tests["failed = ?"] = True
        if wanted.finding:
            cited = (e for found in diagnosis.findings if found.id == wanted.finding for e in found.evidence)
            looping = "SELECT seq FROM folded JOIN rows USING (seq) WHERE finding = ? AND kind = 'tool'"
            rows = [*cited_rows(self._db, cited), *self._db.execute(looping, [wanted.finding])]
            seqs = [row["seq"] for row in rows]
            tests["seq IN (SELECT value FROM json_each(?))"] = json.dumps(seqs)
        if not tests:
            closed = [seq for seq, fold in self._folds.items() if fold.id not in wanted.unfold.split(",")]
            hidden = "SELECT seq FROM folded WHERE seq != fold AND fold IN (SELECT value FROM json_each(?))"
            tests[f"seq NOT IN ({hidden})"] = json.dumps(closed)
            tests["(kind != 'progress' OR ?)"] = wanted.progress
        return " AND ".join(tests), list(tests.values())

    def _fold(self, diagnosis: Diagnosis) -> None:
        if self._folded_for != (key := (self._table.seq, diagnosis.findings)):
            with self._db:
                self._folds, self._folded_for = fold_loops(self._db, diagnosis.findings), key

    def _position(self, event_id: str, matches: Sequence[int]) -> int | None:
        for row in cited_rows(self._db, [event_id]):
            position = bisect_left(matches, row["seq"])
            if position < len(matches) and matches[position] == row["seq"]:
                return position
        return None

    def _row(self, seq: int) -> Row:
        row = self._db.execute(
            "SELECT * FROM rows LEFT JOIN folded USING (seq) WHERE seq = ?", [seq]
        ).fetchone()
        events = [f"e{number}" for number in sorted({seq, row["result_seq"] or seq})]
        return Row(**{**row, "id": events[0], "events": events, "fold": self._folds.get(row["fold"])})

    def _detail(self, row: sqlite3.Row) -> RowDetail:
        stored = self._db.execute(
            "SELECT json FROM events WHERE seq IN (:seq, :result_seq) ORDER BY seq", dict(row)
        )
        return row_detail(
            row=self._row(row["seq"]),
            events=[json.loads(text) for (text,) in stored],
            previous_call=self._neighbour(row, "seq < :seq ORDER BY seq DESC"),
            next_call=self._neighbour(row, "seq > :seq ORDER BY seq"),
        )

    def _neighbour(self, row: sqlite3.Row, nearest: str) -> str | None:
        if row["kind"] != "tool":
            return None
        same = "kind = 'tool' AND label = :label AND session = :session"
        found = self._db.execute(
            f"SELECT seq FROM rows WHERE {same} AND {nearest} LIMIT 1", dict(row)
        ).fetchone()
        return f"e{found['seq']}" if found else None
