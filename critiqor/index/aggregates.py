"""Distributions and trends over a selection of runs, added up by the database."""

from bisect import bisect_left
from datetime import date, timedelta
from itertools import accumulate
from math import ceil

import sqlalchemy as sa

from critiqor.index.ranking import TREND_RUNS
from critiqor.index.samples import SUMS, Sample, difference, halves
from critiqor.index.schema import HUNDREDTHS, LATEST_FIRST, failures, runs, tallies
from critiqor.index.selection import Condition, Selection
from critiqor.index.views import (
    Band,
    Day,
    Difference,
    FailureDistribution,
    FailureShare,
    RunScore,
    ScoreDistribution,
    Trends,
)
from critiqor.wording import counted

MOST_FAILURE_TYPES = 100
MOST_DAYS = 365


def failure_distribution(connection: sa.Connection, selection: Selection) -> FailureDistribution:
    where = selection.counted()
    total, failed = connection.execute(
        sa.select(sa.func.count(), sa.func.sum(runs.c.failed)).where(where)
    ).one()
    by_type = (
        sa.select(failures.c.type, sa.func.sum(failures.c.occurrences), sa.func.count())
        .join_from(runs, failures, runs.c.sequence_id == failures.c.sequence_id)
        .where(where, runs.c.failed == 1)
        .group_by(failures.c.type)
    )
    rows = sorted(connection.execute(by_type), key=lambda row: (-row[2], row[0]))[:MOST_FAILURE_TYPES]
    shares = [
        FailureShare(type=name, count=count, runs=affected, share_of_runs=round(affected / total, 4))
        for name, count, affected in rows
    ]
    dominant = shares[0].type if shares else None
    return FailureDistribution(
        runs=total, runs_with_failures=failed or 0, dominant_failure=dominant, failures=shares
    )


def score_distribution(connection: sa.Connection, selection: Selection) -> ScoreDistribution:
    query = sa.select(runs.c.trust, sa.func.count()).where(selection.counted()).group_by(runs.c.trust)
    counts = connection.execute(query.order_by(runs.c.trust)).all()
    running = list(accumulate(count for _, count in counts))
    total = running[-1] if running else 0
    bands = [Band(low=low, high=low + 10, runs=0) for low in range(0, 100, 10)]
    for trust, count in counts:
        bands[min(trust // (10 * HUNDREDTHS), 9)].runs += count

    def nearest_rank(percent: int) -> float | None:
        return counts[bisect_left(running, ceil(total * percent / 100))][0] / HUNDREDTHS if total else None

    mean = round(sum(trust * count for trust, count in counts) / (total * HUNDREDTHS), 2) if total else None
    return ScoreDistribution(
        runs=total,
        mean=mean,
        median=nearest_rank(50),
        p10=nearest_rank(10),
        p90=nearest_rank(90),
        histogram=bands,
    )


def score_percentile(connection: sa.Connection, selection: Selection, score: float) -> int | None:
    """The share of runs below the score, with ties counted half."""
    halves_below = sa.case(
        (runs.c.trust < round(score * HUNDREDTHS), 2), (runs.c.trust == round(score * HUNDREDTHS), 1), else_=0
    )
    total, below = connection.execute(
        sa.select(sa.func.count(), sa.func.sum(halves_below)).where(selection.counted())
    ).one()
    return round(50 * below / total) if total else None


def categories(connection: sa.Connection, selection: Selection) -> list[str]:
    query = sa.select(tallies.c.category).distinct().where(selection.narrowed(category=None).named(tallies))
    return sorted(connection.scalars(query))


def recent_runs(connection: sa.Connection, agent: Selection) -> list[RunScore]:
    rows = connection.execute(runs.select().where(agent.named()).order_by(*LATEST_FIRST).limit(TREND_RUNS))
    return [
        RunScore(
            trust_score=row.trust / HUNDREDTHS,
            timestamp=None if row.microseconds is None else row.microseconds / 10**6,
            benchmark_id=row.benchmark_id,
            failed=row.failed,
        )
        for row in rows
    ]


def trends(connection: sa.Connection, agent: Selection, since: float | None = None) -> Trends:
    """The halves of the agent's latest runs; or, given a time, all its runs before it and from it on."""
    if since is None:
        latest = sa.select(runs.c.trust).where(agent.named(), runs.c.position >= 0).order_by(*LATEST_FIRST)
        before, after = halves(connection.scalars(latest.limit(TREND_RUNS)).all())
    else:
        moment = sa.literal(round(since * 10**6), sa.BigInteger)
        before = _sample(connection, agent.named() & (runs.c.microseconds < moment))
        after = _sample(connection, agent.named() & (runs.c.microseconds >= moment))
    change = difference(before, after)
    return Trends(
        **dict(change),
        tenant_id=str(agent.owner),
        agent_id=str(agent.agent_id),
        regression=change.direction == "declining",
        summary=_summary(change),
        days=_days(connection, agent),
    )


def _sample(connection: sa.Connection, which: Condition) -> Sample:
    size, total, squares = connection.execute(sa.select(*SUMS).where(which)).one()
    return Sample(size, total or 0, squares or 0)


def _summary(change: Difference) -> str:
    if change.direction is None:
        return "Too few dated runs to tell: a trend needs two earlier runs and two later ones."
    verdict = {"improving": "an improvement", "declining": "a regression", "steady": "within the noise"}
    return (
        f"Trust went from {change.before:.1f} ({counted(change.runs_before, 'run')}) to {change.after:.1f} "
        f"({counted(change.runs_after, 'run')}), which is {verdict[change.direction]}."
    )


def _days(connection: sa.Connection, agent: Selection) -> list[Day]:
    day = (runs.c.microseconds // (86_400 * 10**6)).label("day")
    query = sa.select(day, *SUMS).where(agent.named(), runs.c.microseconds.is_not(None)).group_by("day")
    rows = connection.execute(query.order_by(day.desc()).limit(MOST_DAYS)).all()
    return [
        Day(
            date=str(date(1970, 1, 1) + timedelta(number)),
            runs=sums[0],
            trust_score=round(Sample(*sums).mean, 2),
        )
        for number, *sums in reversed(rows)
    ]
