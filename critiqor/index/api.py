"""The index's answers as plain JSON.

`tenant_id` is who is asking: None for someone with no key. `owner` is the tenant of an agent, and is needed
only when several others have an agent with that id.
"""

from datetime import datetime
from typing import Any

from critiqor.index.analytics import AnalyticsEngine
from critiqor.index.leaderboard import LeaderboardService
from critiqor.index.payload import DEFAULT_CATEGORY, read_time
from critiqor.index.tenants import Asker
from critiqor.index.views import Ecosystem
from critiqor.index.visibility import Scope

Json = dict[str, Any]


class PublicAPILayer:
    def __init__(self, analytics: AnalyticsEngine, leaderboard: LeaderboardService) -> None:
        self._analytics = analytics
        self._leaderboard = leaderboard

    def get_leaderboard(self, category: str = DEFAULT_CATEGORY, **options: Any) -> Json:
        """Takes the options of `LeaderboardService.rank`."""
        return self._leaderboard.rank(category, **options).to_dict()

    def get_agent(
        self,
        agent_id: str,
        *,
        tenant_id: Asker = ...,
        scope: Scope | None = None,
        owner: str | None = None,
        category: str | None = None,
    ) -> Json:
        agent = self._analytics.selection_for(
            tenant_id, scope, agent_id=agent_id, owner=owner, category=category
        )
        return self._analytics.agent_detail(agent).to_dict()

    def get_trends(
        self,
        agent_id: str,
        *,
        since: float | str | datetime | None = None,
        tenant_id: Asker = ...,
        scope: Scope | None = None,
        owner: str | None = None,
        category: str | None = None,
    ) -> Json:
        """`since` is the time of a change: the runs before it are set against the rest."""
        agent = self._analytics.selection_for(
            tenant_id, scope, agent_id=agent_id, owner=owner, category=category
        )
        return self._analytics.agent_trends(agent, None if since is None else read_time(since)).to_dict()

    def get_failures(
        self,
        agent_id: str | None = None,
        *,
        tenant_id: Asker = ...,
        scope: Scope | None = None,
        owner: str | None = None,
        category: str | None = None,
    ) -> Json:
        selection = self._analytics.selection_for(
            tenant_id, scope, agent_id=agent_id, owner=owner, category=category
        )
        return self._analytics.failure_distribution(selection).to_dict()

    def compare_agents(
        self,
        a: str,
        b: str,
        *,
        tenant_id: Asker = ...,
        scope: Scope | None = None,
        owner_a: str | None = None,
        owner_b: str | None = None,
        category: str | None = None,
    ) -> Json:
        first = self._analytics.selection_for(tenant_id, scope, agent_id=a, owner=owner_a, category=category)
        second = self._analytics.selection_for(tenant_id, scope, agent_id=b, owner=owner_b)
        return self._analytics.comparison(first, second).to_dict()

    def get_benchmark(
        self,
        benchmark_id: str,
        *,
        version: str | None = None,
        tenant_id: Asker = ...,
        scope: Scope | None = None,
    ) -> Json:
        selection = self._analytics.selection_for(
            tenant_id, scope, benchmark_id=benchmark_id, benchmark_version=version
        )
        return self._analytics.benchmark_statistics(selection).to_dict()


class DashboardDataLayer:
    def __init__(self, analytics: AnalyticsEngine, leaderboard: LeaderboardService) -> None:
        self._analytics = analytics
        self._leaderboard = leaderboard
        api = PublicAPILayer(analytics, leaderboard)
        self.leaderboard_view = api.get_leaderboard
        self.agent_detail_view = api.get_agent

    def ecosystem_view(
        self,
        category: str = DEFAULT_CATEGORY,
        *,
        tenant_id: Asker = ...,
        scope: Scope | None = None,
    ) -> Json:
        """A category at a glance: its ten best agents, and how scores and failures are spread."""
        selection = self._analytics.selection_for(tenant_id, scope, category=category)
        leaderboard = self._leaderboard.rank(category, tenant_id=selection.tenant_id, scope=scope, limit=10)
        return Ecosystem(
            category=leaderboard.category,
            categories=self._analytics.categories(selection),
            leaderboard=leaderboard,
            trust_scores=self._analytics.score_distribution(selection),
            failure_distribution=self._analytics.failure_distribution(selection),
        ).to_dict()
