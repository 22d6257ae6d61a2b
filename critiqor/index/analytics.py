"""Questions about agents, failures and benchmarks. Each answer comes from one moment of the database."""

import sqlalchemy as sa

from critiqor.index import aggregates
from critiqor.index.errors import NotFound, Refused
from critiqor.index.leaderboard import entries, standings
from critiqor.index.ranking import Standing
from critiqor.index.samples import direction
from critiqor.index.schema import HUNDREDTHS, runs, tallies
from critiqor.index.selection import Selection
from critiqor.index.store import ReliabilityIndexStore, stored_specs
from critiqor.index.tenants import Asker
from critiqor.index.views import (
    AgentDetail,
    BenchmarkStatistics,
    Comparison,
    FailureDistribution,
    ScoreDistribution,
    Trends,
)
from critiqor.index.visibility import Scope
from critiqor.wording import counted, excerpt


class AnalyticsEngine:
    """Works out what `PublicAPILayer` answers. A `Selection` says who is asking, and about which runs."""

    def __init__(self, store: ReliabilityIndexStore) -> None:
        self._database = store.database
        self._tenants = store.tenants

    def selection_for(self, tenant_id: Asker, scope: Scope | None, **filters: str | None) -> Selection:
        return Selection.of(self._tenants.asking(tenant_id), scope, **filters)

    def score_distribution(self, selection: Selection) -> ScoreDistribution:
        with self._database.reading() as connection:
            return aggregates.score_distribution(connection, selection)

    def categories(self, selection: Selection) -> list[str]:
        with self._database.reading() as connection:
            return aggregates.categories(connection, selection)

    def failure_distribution(self, selection: Selection) -> FailureDistribution:
        with self._database.reading() as connection:
            if selection.agent_id:
                selection = _find(connection, selection).narrowed(category=selection.category)
            return aggregates.failure_distribution(connection, selection)

    def agent_trends(self, agent: Selection, since: float | None = None) -> Trends:
        with self._database.reading() as connection:
            return aggregates.trends(connection, _find(connection, agent), since)

    def agent_detail(self, agent: Selection) -> AgentDetail:
        with self._database.reading() as connection:
            agent = _find(connection, agent)
            rivals = agent.narrowed(owner=None, agent_id=None)
            ranked = standings(connection, rivals)
            (entry,) = entries(connection, rivals, ranked, [_place(ranked, agent)])
            return AgentDetail(
                **dict(entry),
                ranked_agents=len(ranked),
                trust_percentile=aggregates.score_percentile(connection, rivals, entry.trust_score) or 0,
                categories=aggregates.categories(connection, agent),
                trends=aggregates.trends(connection, agent),
                failures=aggregates.failure_distribution(connection, agent),
                recent_runs=aggregates.recent_runs(connection, agent),
            )

    def comparison(self, a: Selection, b: Selection) -> Comparison:
        """Within one category: by default, that of `a`."""
        with self._database.reading() as connection:
            a = _find(connection, a)
            b = _find(connection, b.narrowed(category=a.category))
            rivals = a.narrowed(owner=None, agent_id=None)
            ranked = standings(connection, rivals)
            places = [_place(ranked, a), _place(ranked, b)]
            first, second = entries(connection, rivals, ranked, places)
        found = direction(*(ranked[place].trust for place in places))
        verdicts = {
            None: "Telling them apart needs two runs of each.",
            "steady": "The difference is within the noise.",
            "improving": f"{second.agent_name} is more reliable.",
            "declining": f"{first.agent_name} is more reliable.",
        }
        figures = ", ".join(
            f"{entry.agent_name} averages {entry.trust_score:.1f} over {counted(entry.run_count, 'run')}"
            for entry in (first, second)
        )
        return Comparison(
            a=first,
            b=second,
            trust_change=round(second.trust_score - first.trust_score, 2),
            more_reliable="b" if found == "improving" else "a" if found == "declining" else None,
            summary=f"{figures}. {verdicts[found]}",
        )

    def benchmark_statistics(self, selection: Selection) -> BenchmarkStatistics:
        name = str(selection.benchmark_id)
        sums = sa.select(sa.func.count(runs.c.weighted), sa.func.sum(runs.c.weighted))
        with self._database.reading() as connection:
            scores = aggregates.score_distribution(connection, selection)
            if not scores.runs:
                raise NotFound(f"No runs of benchmark {name} that you can see. Check its id and version.")
            weighed, total = connection.execute(sums.where(selection.counted())).one()
            specs = stored_specs(connection, selection.tenant_id, name) if selection.tenant_id else {}
            return BenchmarkStatistics(
                benchmark_id=name,
                version=selection.benchmark_version,
                trust_scores=scores,
                weighted_score=round(total / (weighed * HUNDREDTHS), 2) if weighed else None,
                failures=aggregates.failure_distribution(connection, selection),
                specs=[spec.to_dict() for spec in specs.values()],
            )


def _find(connection: sa.Connection, agent: Selection) -> Selection:
    """Fills in the agent's tenant (the asker's own comes first) and its category (that of its latest run)."""
    found = connection.execute(
        sa.select(*tallies.c["latest", "category", "tenant_id"]).where(agent.named(tallies))
    ).all()
    owners = sorted({row.tenant_id for row in found})
    if not (owners and agent.agent_id):
        place = f" in {agent.category}" if agent.category else ""
        asker = f"tenant {agent.tenant_id}" if agent.tenant_id else "a caller with no key"
        raise NotFound(
            f"No agent {agent.agent_id}{place} that {asker} can see. The leaderboard lists the agents; "
            "a private one is seen only when its own tenant asks."
        )
    if agent.tenant_id not in owners and len(owners) > 1:
        listed = excerpt(", ".join(owners), 200)
        raise Refused(f"Several tenants have an agent {agent.agent_id} ({listed}). Name one as its owner.")
    owner = agent.tenant_id if agent.tenant_id in owners else owners[0]
    return agent.narrowed(owner=owner, category=max(row for row in found if row.tenant_id == owner).category)


def _place(ranked: list[Standing], agent: Selection) -> int:
    return [standing.key for standing in ranked].index((str(agent.owner), str(agent.agent_id)))
