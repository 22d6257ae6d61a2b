"""The index, put together from its parts."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from critiqor.errors import CritiqorError
from critiqor.index.analytics import AnalyticsEngine
from critiqor.index.api import DashboardDataLayer, PublicAPILayer
from critiqor.index.events import EventStream
from critiqor.index.ingestion import IngestionAPI
from critiqor.index.leaderboard import LeaderboardService
from critiqor.index.store import ReliabilityIndexStore
from critiqor.index.views import Receipt

Location = str | os.PathLike[str]


class AgentReliabilityIndex:
    """`database` is a SQLite file or a PostgreSQL URL; with none, SQLite in memory.

    With `event_log_path`, the events are also kept in that file, and whatever it holds is replayed first.
    """

    def __init__(self, event_log_path: Location | None = None, *, database: Location | None = None) -> None:
        self.store = ReliabilityIndexStore(database, event_log_path)
        self.events = EventStream(self.store.database)
        self.ingestion = IngestionAPI(self.store)
        self.analytics = AnalyticsEngine(self.store)
        self.leaderboard = LeaderboardService(self.store)
        self.api = PublicAPILayer(self.analytics, self.leaderboard)
        self.dashboard = DashboardDataLayer(self.analytics, self.leaderboard)

    @classmethod
    def from_event_log(cls, path: Location, *, database: Location | None = None) -> Self:
        """Rebuilds an index from its log, and goes on logging there."""
        if not Path(path).expanduser().is_file():
            raise CritiqorError(f"There is no event log at {path}. Check the path.")
        return cls(path, database=database)

    def ingest_run(self, payload: Mapping[str, Any]) -> Receipt:
        return self.ingestion.ingest_run(payload)

    def close(self) -> None:
        self.store.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
