"""Which rows fold into one. The detectors say what a loop is; nothing is judged here."""

import json
import sqlite3
from collections.abc import Iterable

from critiqor.diagnosis import Part, ReportedFinding

FEWEST_CALLS = 3


class Fold(Part):
    id: str
    """The id of its first row, which stands for it while it is closed."""
    calls: int


def cited_rows(db: sqlite3.Connection, event_ids: Iterable[str]) -> list[sqlite3.Row]:
    seqs = json.dumps([int(event_id[1:]) for event_id in event_ids])
    return db.execute(
        "SELECT * FROM rows WHERE seq IN "
        "(SELECT row FROM events WHERE seq IN (SELECT value FROM json_each(?))) ORDER BY seq",
        [seqs],
    ).fetchall()


def fold_loops(db: sqlite3.Connection, findings: Iterable[ReportedFinding]) -> dict[int, Fold]:
    """Fills the `folded` table. A loop takes the calls to its tools, from the first it cites to the last."""
    db.execute("DELETE FROM folded")
    for finding in findings:
        if finding.mode != "infinite_tool_loop":
            continue
        cited = cited_rows(db, finding.evidence)
        calls = [row for row in cited if row["kind"] == "tool" and row["session"] == finding.session]
        if len(calls) < FEWEST_CALLS:
            continue
        db.execute(
            "INSERT OR IGNORE INTO folded SELECT seq, :first FROM rows "
            "WHERE seq BETWEEN :first AND :last AND session = :session "
            "AND (aside OR kind = 'tool' AND label IN (SELECT value FROM json_each(:tools))) "
            "AND NOT EXISTS (SELECT 1 FROM folded WHERE seq = :first)",
            {
                "first": calls[0]["seq"],
                "last": calls[-1]["seq"],
                "session": finding.session,
                "tools": json.dumps([row["label"] for row in calls]),
            },
        )
    sizes = db.execute("SELECT fold, sum(kind = 'tool') FROM folded JOIN rows USING (seq) GROUP BY fold")
    return {first: Fold(id=f"e{first}", calls=calls) for first, calls in sizes}
