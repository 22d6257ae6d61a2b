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
            "CREATE TABLE growth (total, time, tokens, dollars);"
            "CREATE INDEX by_total ON growth (total);"
        )

    def close(self) -> None:
        self._database.close()

    def uncounted(self, call: Call, run_id: str, run: Heading) -> Call | None:
        """What no other run has counted of this call."""
        if call.is_total:
            return self._rest_of_total(call, run)
        return None if self._is_repeat(call, run_id, run) else call

    def _rest_of_total(self, call: Call, run: Heading) -> Call | None:
        total = ascii([call.session, call.model])
        if not run.is_imported:
            growth = (total, call.time, call.tokens, call.dollars)
            self._database.execute("INSERT INTO growth VALUES (?, ?, ?, ?)", growth)
            return call
        query = "SELECT total(tokens), total(dollars) FROM growth WHERE total = ? AND time <= ?"
        tokens, dollars = self._database.execute(query, (total, call.time)).fetchone()
        if call.tokens <= tokens:
            return None
        rest = call.dollars and max(0, call.dollars - dollars)
        return call._replace(tokens=call.tokens - int(tokens), dollars=rest)

    def _is_repeat(self, call: Call, run_id: str, run: Heading) -> bool:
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
