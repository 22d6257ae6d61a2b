"""The digest: what the agents did in a period, what it cost, and what to fix first."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import get_args

from critiqor.diagnosis import OutcomeState, Part
from critiqor.fleet.patterns import Pattern, patterns_in
from critiqor.fleet.remedies import Fix, Trend, fixes_for, trends_in
from critiqor.fleet.search import Count, was_active
from critiqor.fleet.spend import SLACK, Spend, Spending
from critiqor.runs.faults import EVIDENCE_GAP
from critiqor.runs.summary import RunSummary, badness
from critiqor.wording import excerpt

DIGEST_FORMAT_VERSION = 1
MOST_LOOKS = 20
MOST_FIXES = 3
TREND_PERIODS = 7
HOUR = 3600
LONGEST_REPEATED_PERIOD = 8 * 24 * HOUR


class Spent(Part):
    calls: int
    tokens: int
    dollars: float | None
    """For the calls that have a price. None if none has."""
    unpriced_calls: int
    """If there are any, `dollars` is a lower bound."""


class Look(Part):
    run_id: str
    agent: str
    project: str | None
    task: str
    outcome: OutcomeState | None
    faults: list[str]
    why: str
    """It may quote the run."""
    trust_score: int | None
    dollars: float | None
    lower_bound: bool


class Digest(Part):
    schema_version: int = DIGEST_FORMAT_VERSION
    since: float
    until: float
    stored_runs: int
    """In any period."""
    latest_activity: float | None
    runs: int
    """Those that were at work at some time in the period."""
    live: int
    outcomes: list[Count]
    need_a_look: int
    looks: list[Look]
    """The worst of them."""
    spend: Spent
    """Of the model calls made in the period, as `critiqor cost` adds them up."""
    spend_before: Spent
    """Of the period of the same length just before."""
    runs_without_usage: int
    """They did work, and their logs count no tokens, so the spend leaves them out."""
    guard: dict[str, int]
    """The sum of the runs' own counts."""
    fixes: list[Fix]
    trends: list[Trend]
    patterns: list[Pattern]
    """Of scheduled work, whose runs can each look harmless."""
    problems: list[str]
    """Why some runs are not counted in full."""


def digest_of(
    summaries: Iterable[RunSummary], spending: Spending, since: float | None, until: float | None = None
) -> Digest:
    """Without `until`, up to now. Without `since`, 24 hours long."""
    stored = list(summaries)
    end = time.time() if until is None else until
    since = end - 24 * 3600 if since is None else since
    runs = [run for run in stored if was_active(run, since, until)]
    troubled = sorted((run for run in runs if run.needs_look), key=badness)
    outcomes = Counter(run.outcome or "unknown" for run in runs)
    guard = Counter[str]()
    for run in runs:
        if run.guard:
            guard.update(run.guard)
    before, limit = 2 * since - end, math.inf if until is None else until
    spenders = [
        run.run_id for run in stored if run.status != "finalized" or run.last_active >= before - SLACK
    ]
    report = spending.by_period(lambda _, when: "now" if when >= since else "before", spenders, before, limit)
    earlier = [run for run in stored if run.began < limit]
    return Digest(
        since=since,
        until=end,
        stored_runs=len(stored),
        latest_activity=max((run.last_active for run in stored), default=None),
        runs=len(runs),
        live=sum(run.status == "live" for run in runs),
        outcomes=[Count(name=name, runs=outcomes[name]) for name in get_args(OutcomeState) if outcomes[name]],
        need_a_look=len(troubled),
        looks=[look_at(run) for run in troubled[:MOST_LOOKS]],
        spend=_spent(report.rows["now"]),
        spend_before=_spent(report.rows["before"]),
        runs_without_usage=sum(bool(run.tool_calls) and run.tokens is None for run in runs),
        guard=guard,
        fixes=fixes_for(runs)[:MOST_FIXES],
        trends=trends_in(earlier, _period_starts(runs, since, end)),
        patterns=_patterns(earlier, runs),
        problems=report.problems,
    )


def look_at(run: RunSummary) -> Look:
    return Look(
        run_id=run.run_id,
        agent=run.agent_name,
        project=run.project,
        task=run.title,
        outcome=run.outcome,
        faults=[fault.name for fault in run.faults],
        why=excerpt(_why(run), 200),
        trust_score=run.trust_score,
        dollars=run.known_cost,
        lower_bound=run.cost is None and run.known_cost is not None,
    )


def _why(run: RunSummary) -> str:
    grave = [fault for fault in run.faults if fault.severity != "low"]
    if found := [fault.summary for fault in grave if fault.name != EVIDENCE_GAP]:
        return found[0]
    if grave and run.outcome not in ("failed", "unfinished"):
        return grave[0].summary
    return run.problem or run.outcome_reason or run.primary_diagnosis or ""


def _patterns(stored: Sequence[RunSummary], runs: Sequence[RunSummary]) -> list[Pattern]:
    scheduled = {run.run_id: run.agent for run in runs if run.job or "heartbeat" in run.triggers}
    agents = set(scheduled.values())
    found = patterns_in(run for run in stored if run.agent in agents)
    return [pattern for pattern in found if pattern.runs[-1] in scheduled]


def _spent(spend: Spend) -> Spent:
    known = spend.known_dollars
    return Spent(
        calls=spend.calls,
        tokens=spend.tokens,
        dollars=known and round(known, 6),
        unpriced_calls=spend.unpriced_calls,
    )


def _period_starts(runs: Sequence[RunSummary], since: float, until: float) -> list[float]:
    """A short period is set beside those before it. A long one is divided."""
    length = until - since
    if length > LONGEST_REPEATED_PERIOD:
        length = (until - min((run.last_active for run in runs), default=since) + 1) / TREND_PERIODS
    return [until - back * max(length, HOUR) for back in range(TREND_PERIODS, 0, -1)]
