"""Telling when a log holds model calls that were also recorded live, so that each is paid for once."""

import sqlite3
from pathlib import PurePath

from critiqor.events import TokenUsage
from critiqor.runs.folder import RunInfo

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

    def is_repeat(self, usage: TokenUsage, run: RunInfo) -> bool:
        """Whether another run has counted this call. Each live call answers for one imported call at most."""
        prompt = [usage.model, usage.input, usage.cache_read or 0, usage.cache_write or 0]
        if usage.time is None:  # only its place in its file identifies it
            prompt += [PurePath(run.source.path or run.run_id).name, usage.source_ref]
        call = {
            "prompt": ascii(prompt),
            "time": usage.time or 0,
            "output": usage.output,
            "session": ascii(usage.session) if usage.session else "",
            "path": ascii(run.source.path),
            "claimant": "import" if run.is_imported else run.run_id,
            "imported": run.is_imported,
            "slack": SAME_MOMENT_SECONDS,
        }
        if (run.is_imported or run.source.path) and self._database.execute(_CLAIM, call).rowcount:
            return True
        if not run.is_imported:
            self._database.execute(
                "INSERT INTO calls VALUES (:prompt, :time, :output, :session, :path, :claimant)", call
            )
        return False
