"""The reliability index: a team's runs in one database, and the leaderboards drawn from them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from critiqor.index.analytics import AnalyticsEngine
    from critiqor.index.api import DashboardDataLayer, PublicAPILayer
    from critiqor.index.events import EventStream
    from critiqor.index.ingestion import IngestionAPI
    from critiqor.index.leaderboard import LeaderboardService
    from critiqor.index.network import (
        AgentProfile,
        clear_network_state,
        generate_leaderboard,
        register_agent,
        submit_run,
    )
    from critiqor.index.payload import BenchmarkSpec
    from critiqor.index.service import AgentReliabilityIndex
    from critiqor.index.store import ReliabilityIndexStore
    from critiqor.index.tenants import TenantRecord

__all__ = [
    "AgentProfile",
    "AgentReliabilityIndex",
    "AnalyticsEngine",
    "BenchmarkSpec",
    "DashboardDataLayer",
    "EventStream",
    "IngestionAPI",
    "LeaderboardService",
    "PublicAPILayer",
    "ReliabilityIndexStore",
    "TenantRecord",
    "clear_network_state",
    "generate_leaderboard",
    "register_agent",
    "submit_run",
]

_HOMES = {
    "analytics": ["AnalyticsEngine"],
    "api": ["DashboardDataLayer", "PublicAPILayer"],
    "events": ["EventStream"],
    "ingestion": ["IngestionAPI"],
    "leaderboard": ["LeaderboardService"],
    "network": [
        "AgentProfile",
        "clear_network_state",
        "generate_leaderboard",
        "register_agent",
        "submit_run",
    ],
    "payload": ["BenchmarkSpec"],
    "service": ["AgentReliabilityIndex"],
    "store": ["ReliabilityIndexStore"],
    "tenants": ["TenantRecord"],
}


def __getattr__(name: str) -> object:
    # Late, so that the client and `critiqor publish` never load SQLAlchemy.
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
