"""Rankings within a category. The database adds up each agent's runs; `ranking` scores the sums."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from critiqor.index.errors import Refused, check_page
from critiqor.index.payload import DEFAULT_CATEGORY
from critiqor.index.ranking import TREND_RUNS, Standing
from critiqor.index.samples import Sample
from critiqor.index.schema import HUNDREDTHS, LATEST_FIRST, failures, runs, tallies
from critiqor.index.selection import Condition, Selection
from critiqor.index.store import ReliabilityIndexStore
from critiqor.index.tenants import Asker
from critiqor.index.views import BenchmarkUse, Entry, EvidenceStatistics, Leaderboard
from critiqor.index.visibility import Scope

AGENTS_PER_QUERY = 500
_AGENT = (runs.c.tenant_id, runs.c.agent_id)
_TALLIED_AGENT = (tallies.c.tenant_id, tallies.c.agent_id)


class LeaderboardService:
    def __init__(self, store: ReliabilityIndexStore) -> None:
        self._database = store.database
        self._tenants = store.tenants

    def rank(
        self,
        category: str = DEFAULT_CATEGORY,
        *,
        tenant_id: Asker = ...,
        scope: Scope | None = None,
        benchmark_id: str | None = None,
        benchmark_version: str | None = None,
        limit: int | None = 50,
        offset: int = 0,
    ) -> Leaderboard:
        """As `tenant_id` sees it. With no limit, every agent."""
        check_page(limit, offset)
        if benchmark_version and not benchmark_id:
            raise Refused("benchmark_version needs a benchmark_id. Give both.")
        selection = Selection.of(
            self._tenants.asking(tenant_id),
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
    sums = tallies.c["size", "trust", "trust_squares", "confidence", "difficulty", "failed"]
    totals = (sa.cast(sa.func.sum(column), sa.BigInteger) for column in sums)
    query = sa.select(*_TALLIED_AGENT, *totals, sa.func.max(tallies.c.latest), _recent_scores(selection))
    rows = connection.execute(query.where(selection.named(tallies)).group_by(*_TALLIED_AGENT)).all()
    found = []
    for tenant_id, agent_id, size, total, squares, confidences, difficulties, failed, latest, recent in rows:
        trust = Sample(size, total, squares)
        scores = list(map(int, str(recent).split(","))) if recent else []
        found.append(Standing(tenant_id, agent_id, trust, confidences, difficulties, failed, latest, scores))
    return sorted(found, key=Standing.order)


def _recent_scores(selection: Selection) -> sa.ScalarSelect[str]:
    """One string for each agent: a short index scan each is far cheaper than a window over all runs."""
    recent = _history(selection, runs.c.trust).where(runs.c.position >= 0).limit(TREND_RUNS).subquery()
    return sa.select(sa.func.aggregate_strings(sa.cast(recent.c.trust, sa.Text), ",")).scalar_subquery()


def _history(selection: Selection, column: sa.Column[Any]) -> sa.Select[Any]:
    """The runs of the agent whose tallies the enclosing query reads, latest first."""
    same_agent = (runs.c.tenant_id == tallies.c.tenant_id, runs.c.agent_id == tallies.c.agent_id)
    return sa.select(column).where(selection.named(), *same_agent).correlate(tallies).order_by(*LATEST_FIRST)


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
    scores = [standing.score for standing in reversed(ranked)]
    return [
        _entry(selection, place + 1, ranked[place], scores, particulars[ranked[place].key])
        for place in places
    ]


def _particulars(
    connection: sa.Connection, selection: Selection, page: Sequence[Standing]
) -> dict[tuple[str, str], _Particulars]:
    found: defaultdict[tuple[str, str], _Particulars] = defaultdict(_Particulars)

    def on_page(table: sa.Table) -> Condition:
        return sa.and_(
            selection.named(table),
            table.c.tenant_id.in_({standing.tenant_id for standing in page}),
            table.c.agent_id.in_({standing.agent_id for standing in page}),
        )

    for tally in connection.execute(tallies.select().where(on_page(tallies))).all():
        agent = found[tally.tenant_id, tally.agent_id]
        agent.benchmarks[tally.benchmark_id, tally.benchmark_version, tally.difficulty // tally.size] += (
            tally.size
        )
        agent.levels[tally.evidence_level] += tally.size
        agent.stated_confidence += tally.stated

    latest_name = _history(selection, runs.c.agent_name).where(runs.c.agent_name.is_not(None)).limit(1)
    names = (
        sa.select(*_TALLIED_AGENT, latest_name.scalar_subquery())
        .where(on_page(tallies))
        .group_by(*_TALLIED_AGENT)
    )
    for tenant_id, agent_id, name in connection.execute(names):
        found[tenant_id, agent_id].name = name

    failed = sa.select(*_AGENT, failures.c.type, sa.func.count()).where(on_page(runs), runs.c.failed == 1)
    failed = failed.join_from(runs, failures, runs.c.sequence_id == failures.c.sequence_id)
    for tenant_id, agent_id, failure, count in connection.execute(failed.group_by(*_AGENT, failures.c.type)):
        found[tenant_id, agent_id].failures[failure] = count
    return found


def _percentile(score: float, ascending: Sequence[float]) -> int:
    return round(50 * (bisect_left(ascending, score) + bisect_right(ascending, score)) / len(ascending))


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
        percentile=_percentile(standing.score, scores),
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
