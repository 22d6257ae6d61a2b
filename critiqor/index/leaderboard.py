"""Rankings within a category. The database adds up each agent's runs; `ranking` scores the sums."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa

from critiqor.analysis.standing import percentile
from critiqor.index.errors import Refused
from critiqor.index.payload import DEFAULT_CATEGORY, DEFAULT_TENANT, UNSTATED
from critiqor.index.ranking import TREND_RUNS, Standing
from critiqor.index.samples import SUMS, Sample
from critiqor.index.schema import HUNDREDTHS, failures, runs
from critiqor.index.selection import Condition, Selection
from critiqor.index.store import ReliabilityIndexStore
from critiqor.index.views import BenchmarkUse, Entry, EvidenceStatistics, Leaderboard
from critiqor.index.visibility import Scope

AGENTS_PER_QUERY = 500
_AGENT = (runs.c.tenant_id, runs.c.agent_id)


class LeaderboardService:
    def __init__(self, store: ReliabilityIndexStore) -> None:
        self._database = store.database

    def rank(
        self,
        category: str = DEFAULT_CATEGORY,
        *,
        tenant_id: str | None = DEFAULT_TENANT,
        scope: Scope | None = None,
        benchmark_id: str | None = None,
        benchmark_version: str | None = None,
        limit: int | None = 50,
        offset: int = 0,
    ) -> Leaderboard:
        """As `tenant_id` sees it. With no limit, every agent."""
        if offset < 0 or (limit is not None and limit < 1):
            raise Refused("A page has a limit of at least 1 and an offset of at least 0.")
        if benchmark_version and not benchmark_id:
            raise Refused("benchmark_version needs a benchmark_id. Give both.")
        selection = Selection.of(
            tenant_id,
            scope,
            category=category or "",
            benchmark_id=benchmark_id,
            benchmark_version=benchmark_version,
        )
        with self._database.reading() as connection:
            ranked = standings(connection, selection)
            places = range(len(ranked))[offset:][:limit]
            return Leaderboard(
                category=str(selection.category),
                scope=selection.scope,
                benchmark_id=selection.benchmark_id,
                population=selection.population,
                total=len(ranked),
                next_offset=places.stop if places.stop < len(ranked) else None,
                entries=entries(connection, selection, ranked, places),
            )


def standings(connection: sa.Connection, selection: Selection) -> list[Standing]:
    """Every agent that the selection names, best first."""
    confidence = sa.func.coalesce(runs.c.confidence, int(UNSTATED * HUNDREDTHS))
    totals = (sa.func.sum(column) for column in (confidence, runs.c.difficulty, runs.c.failed))
    query = sa.select(*_AGENT, *SUMS, *totals, sa.func.max(runs.c.position), _recent_scores(selection))
    rows = connection.execute(query.where(selection.named()).group_by(*_AGENT))
    found = []
    for tenant_id, agent_id, size, total, squares, confidences, difficulties, failed, latest, recent in rows:
        trust = Sample(size, total, squares)
        scores = list(map(int, recent.split(","))) if recent else []
        found.append(Standing(tenant_id, agent_id, trust, confidences, difficulties, failed, latest, scores))
    return sorted(found, key=Standing.order)


def _recent_scores(selection: Selection) -> sa.ScalarSelect[str]:
    """One string for each agent: a short index scan each is far cheaper than a window over all runs."""
    history, latest_first = _history(selection, "trust")
    recent = latest_first.where(history.c.position >= 0).limit(TREND_RUNS).subquery()
    return sa.select(sa.func.aggregate_strings(sa.cast(recent.c.trust, sa.Text), ",")).scalar_subquery()


def _history(selection: Selection, column: str) -> tuple[sa.FromClause, sa.Select[str]]:
    """The runs of the enclosing query's agent, latest first."""
    history = runs.alias()
    same_agent = (history.c.tenant_id == runs.c.tenant_id, history.c.agent_id == runs.c.agent_id)
    query = sa.select(history.c[column]).where(selection.named(history), *same_agent).correlate(runs)
    return history, query.order_by(history.c.position.desc(), history.c.run_id.desc())


@dataclass
class _Particulars:
    """What an entry shows beside its score. It is read for the agents on the page only."""

    name: str | None = None
    stated_confidence: int = 0
    levels: Counter[str] = field(default_factory=Counter)
    benchmarks: Counter[tuple[str, str, int]] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)


def entries(
    connection: sa.Connection, selection: Selection, ranked: Sequence[Standing], places: Sequence[int]
) -> list[Entry]:
    """The entries of those places in `ranked`."""
    particulars: defaultdict[tuple[str, str], _Particulars] = defaultdict(_Particulars)
    for start in range(0, len(places), AGENTS_PER_QUERY):
        page = [ranked[place] for place in places[start : start + AGENTS_PER_QUERY]]
        particulars.update(_particulars(connection, selection, page))
    scores = [standing.score for standing in ranked]
    return [
        _entry(selection, place + 1, standing, scores, particulars[standing.tenant_id, standing.agent_id])
        for place, standing in ((place, ranked[place]) for place in places)
    ]


def _particulars(
    connection: sa.Connection, selection: Selection, page: Sequence[Standing]
) -> dict[tuple[str, str], _Particulars]:
    found: defaultdict[tuple[str, str], _Particulars] = defaultdict(_Particulars)
    where: Condition = sa.and_(
        selection.named(),
        runs.c.tenant_id.in_({standing.tenant_id for standing in page}),
        runs.c.agent_id.in_({standing.agent_id for standing in page}),
    )
    kind = (*_AGENT, *runs.c["benchmark_id", "benchmark_version", "difficulty", "evidence_level"])
    counts = sa.select(*kind, sa.func.count(), sa.func.count(runs.c.confidence)).where(where).group_by(*kind)
    for tenant_id, agent_id, benchmark, version, difficulty, level, count, stated in connection.execute(
        counts
    ):
        agent = found[tenant_id, agent_id]
        agent.benchmarks[benchmark, version, difficulty] += count
        agent.levels[level or "unstated"] += count
        agent.stated_confidence += stated

    history, names = _history(selection, "agent_name")
    latest_name = names.where(history.c.agent_name.is_not(None)).limit(1).scalar_subquery()
    for tenant_id, agent_id, name in connection.execute(
        sa.select(*_AGENT, latest_name).where(where).group_by(*_AGENT)
    ):
        found[tenant_id, agent_id].name = name

    failed = sa.select(*_AGENT, failures.c.type, sa.func.count()).where(where, runs.c.failed == 1)
    failed = failed.join_from(runs, failures, runs.c.sequence_id == failures.c.sequence_id)
    for tenant_id, agent_id, failure, count in connection.execute(failed.group_by(*_AGENT, failures.c.type)):
        found[tenant_id, agent_id].failures[failure] = count
    return found


def _entry(
    selection: Selection, rank: int, standing: Standing, scores: Sequence[float], agent: _Particulars
) -> Entry:
    dominant = min(agent.failures, key=lambda name: (-agent.failures[name], name), default=None)
    return Entry(
        rank=rank,
        tenant_id=standing.tenant_id,
        agent_id=standing.agent_id,
        agent_name=agent.name or standing.agent_id,
        category=str(selection.category),
        ranking_score=standing.score,
        trust_score=round(standing.trust.mean, 2),
        percentile=percentile(standing.score, scores),
        run_count=standing.trust.size,
        provisional=standing.provisional,
        trend=standing.trend,
        dominant_failure=dominant,
        score_breakdown=standing.breakdown(),
        evidence_statistics=EvidenceStatistics(
            runs=standing.trust.size,
            runs_with_failures=standing.failed_runs,
            runs_with_stated_confidence=agent.stated_confidence,
            levels=dict(sorted(agent.levels.items())),
        ),
        benchmark_metadata=[
            BenchmarkUse(benchmark_id=name, version=version, difficulty=difficulty / HUNDREDTHS, runs=count)
            for (name, version, difficulty), count in sorted(agent.benchmarks.items())
        ],
        reasoning=standing.reasoning(),
        impact=standing.impact(),
        recommendation=standing.recommendation(dominant),
    )
