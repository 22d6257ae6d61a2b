"""Which rows fold into one. The detectors say what a loop is; nothing is judged here."""

import json
import sqlite3
from collections.abc import Iterable, Sequence

from critiqor.diagnosis import Part, ReportedFinding

FEWEST_CALLS = 3


class Fold(Part):
    id: str
    """The id of its first row, which stands for it while it is closed."""
    finding: str
    calls: int


def cited_rows(db: sqlite3.Connection, event_ids: Iterable[str]) -> list[sqlite3.Row]:
    seqs = json.dumps([int(event_id[1:]) for event_id in event_ids])
    return db.execute(
        "SELECT * FROM rows WHERE seq IN "
        "(SELECT row FROM events WHERE seq IN (SELECT value FROM json_each(?))) ORDER BY seq",
        [seqs],
    ).fetchall()


def fold_loops(db: sqlite3.Connection, findings: Iterable[ReportedFinding]) -> dict[int, Fold]:
    """Fills the `folded` table. A finding cites a sample, so a loop also takes the like calls in between."""
    db.execute("DELETE FROM folded")
    for finding in findings:
        if finding.mode != "infinite_tool_loop":
            continue
        cited = cited_rows(db, finding.evidence)
        calls = [row for row in cited if row["kind"] == "tool" and row["session"] == finding.session]
        if len(calls) < FEWEST_CALLS:
            continue
        likeness = f"json_array({', '.join(_shared_columns(calls))})"
        db.execute(
            "INSERT OR IGNORE INTO folded SELECT seq, :first, :finding FROM rows "
            "WHERE seq BETWEEN :first AND :last AND session = :session "
            f"AND (aside OR kind = 'tool' AND {likeness} IN "
            f"(SELECT {likeness} FROM rows WHERE seq IN (SELECT value FROM json_each(:cited)))) "
            "AND NOT EXISTS (SELECT 1 FROM folded WHERE seq = :first)",
            {
                "first": calls[0]["seq"],
                "last": calls[-1]["seq"],
                "finding": finding.id,
                "session": finding.session,
                "cited": json.dumps([row["seq"] for row in calls]),
            },
        )
    folds = db.execute(
        "SELECT fold, finding, sum(kind = 'tool') FROM folded JOIN rows USING (seq) GROUP BY fold"
    )
    return {first: Fold(id=f"e{first}", finding=finding, calls=calls) for first, finding, calls in folds}


def _shared_columns(calls: Sequence[sqlite3.Row]) -> list[str]:
    """What repeats in the cited calls: their arguments, or failing that their error."""
    repeating = [
        key for key in ("call_key", "error_key") if len({row[key] for row in calls}) * 2 <= len(calls)
    ]
    return ["label", "failed", *repeating[:1]]
