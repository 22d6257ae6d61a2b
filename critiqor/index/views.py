"""What the index answers, in Python and over HTTP. Scores are 0 to 100, and times are Unix seconds."""

from typing import Any, Literal

from critiqor.analysis.standing import Trend
from critiqor.diagnosis import Part
from critiqor.index.visibility import Scope, Visibility


class View(Part):
    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class Receipt(View):
    status: Literal["accepted", "duplicate", "refused"]
    run_id: str | None = None
    run_hash: str | None = None
    visibility: Visibility | None = None
    """As stored. A duplicate does not change it."""
    error: str | None = None

    def __getitem__(self, name: str) -> Any:
        """It also reads like the index's other answers, which are dicts."""
        return self.to_dict()[name]


class Receipts(View):
    results: list[Receipt]
    """One for each run sent, in the same order."""


class ScorePart(View):
    value: float
    weight: float
    points: float


class EvidenceStatistics(View):
    runs: int
    runs_with_failures: int
    runs_with_stated_confidence: int
    levels: dict[str, int]
    """Runs by evidence level."""


class BenchmarkUse(View):
    benchmark_id: str
    version: str
    difficulty: float
    runs: int


class Entry(View):
    rank: int
    tenant_id: str
    agent_id: str
    agent_name: str
    category: str
    ranking_score: float
    trust_score: float
    """The mean of the agent's runs."""
    percentile: int
    run_count: int
    provisional: bool
    """Too few runs to rely on."""
    trend: Trend | None
    dominant_failure: str | None
    score_breakdown: dict[str, ScorePart]
    evidence_statistics: EvidenceStatistics
    benchmark_metadata: list[BenchmarkUse]
    reasoning: str
    impact: str
    recommendation: str


class Leaderboard(View):
    category: str
    scope: Scope
    benchmark_id: str | None
    population: str
    """A sentence on which runs were counted."""
    total: int
    next_offset: int | None
    entries: list[Entry]


class FailureShare(View):
    type: str
    count: int
    runs: int
    share_of_runs: float
    """0 to 1."""


class FailureDistribution(View):
    runs: int
    runs_with_failures: int
    dominant_failure: str | None
    failures: list[FailureShare]
    """Most widespread first."""


class Band(View):
    low: int
    high: int
    runs: int


class ScoreDistribution(View):
    runs: int
    mean: float | None
    median: float | None
    p10: float | None
    p90: float | None
    histogram: list[Band]


class Difference(View):
    """The mean trust score of two groups of runs. `direction` is None with under two runs in either."""

    before: float | None
    after: float | None
    runs_before: int
    runs_after: int
    change: float | None
    direction: Trend | None


class Day(View):
    date: str
    runs: int
    trust_score: float


class Trends(Difference):
    tenant_id: str
    agent_id: str
    regression: bool
    summary: str
    days: list[Day]


class RunScore(View):
    trust_score: float
    timestamp: float | None
    benchmark_id: str
    failed: bool


class AgentDetail(Entry):
    """The agent's leaderboard entry, and what lies behind it."""

    ranked_agents: int
    trust_percentile: int
    """Where its mean trust score stands among the category's runs, anonymous ones included."""
    categories: list[str]
    trends: Trends
    failures: FailureDistribution
    recent_runs: list[RunScore]
    """Latest first."""


class Comparison(View):
    a: Entry
    b: Entry
    trust_change: float
    """b minus a."""
    more_reliable: Literal["a", "b"] | None
    """None when the difference could be noise."""
    summary: str


class BenchmarkStatistics(View):
    benchmark_id: str
    version: str | None
    trust_scores: ScoreDistribution
    weighted_score: float | None
    """The mean of the runs' scores under the weights of their spec."""
    failures: FailureDistribution
    specs: list[dict[str, Any]]
    """The versions that the caller's own tenant has sent."""


class Ecosystem(View):
    category: str
    categories: list[str]
    leaderboard: Leaderboard
    trust_scores: ScoreDistribution
    failure_distribution: FailureDistribution


class RunListing(View):
    run_id: str
    agent_id: str
    local_run_id: str | None
    category: str
    trust_score: float
    visibility: Visibility


class RunPage(View):
    runs: list[RunListing]
    next_offset: int | None
