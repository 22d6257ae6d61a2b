"""Telling when a log holds model calls that were also recorded live, so that each is paid for once."""

import sqlite3

from critiqor.runs.calls import Call, Heading

SAME_MOMENT_SECONDS = 10
"""The plugin and the agent's own store each read the clock for themselves."""

# A live reply may be cut off before its last output tokens, and a log may not name its session.
_CLAIM = """
UPDATE calls SET claimant = :claimant WHERE rowid = (
    SELECT rowid FROM calls
    WHERE prompt = :prompt AND time BETWEEN :time - :slack AND :time + :slack AND claimant != :claimant
        AND (output = :output OR (session = :session AND session != '')) AND (:imported OR path = :path)
    ORDER BY time LIMIT 1
)
"""


class LiveCalls:
    """Give it the runs that were recorded live before those that were imported."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")  # a temporary file, so memory stays bounded
        self._database.executescript(
            "CREATE TABLE calls (prompt, time, output, session, path, claimant);"
            "CREATE INDEX by_prompt ON calls (prompt, time);"
        )

    def close(self) -> None:
        self._database.close()

    def is_repeat(self, call: Call, run_id: str, run: Heading) -> bool:
        """Whether another run has counted this call. Each live call answers for one imported call at most."""
        values = {
            "prompt": ascii([call.model, call.prompt]),
            "time": call.time if call.is_dated else 0,
            "output": call.output,
            "session": ascii(call.session) if call.session else "",
            "path": ascii(run.source_path),
            "claimant": "import" if run.is_imported else run_id,
            "imported": run.is_imported,
            "slack": SAME_MOMENT_SECONDS,
        }
        if (run.is_imported or run.source_path) and self._database.execute(_CLAIM, values).rowcount:
            return True
        if not run.is_imported:
            self._database.execute(
                "INSERT INTO calls VALUES (:prompt, :time, :output, :session, :path, :claimant)", values
            )
        return False
