"""The diagnosis: everything derived from a run's evidence, as `diagnosis.json` stores it."""

from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from critiqor.grades import Mode, Severity

DIAGNOSIS_FORMAT_VERSION = 2
"""In version 1 the findings alone take points off the score. It reads as one of today's with no outcome."""
NOT_CHECKED = "no fault seen; the answer itself was not checked"

Readiness = Literal["safe_to_deploy", "review_recommended", "unsafe_for_production", "insufficient_evidence"]
OutcomeState = Literal[
    "verified", "answered", "unverified", "unfinished", "failed", "interrupted", "running", "unknown"
]
Act = Literal["refused", "asked", "stopped", "sent_back", "noted"]


class Part(BaseModel):
    """The base of what is stored."""


class Source(Part):
    path: str | None = None
    format: str = "critiqor"
    framework: str = "generic"


class Link(Part):
    event: str
    text: str


class Impact(Part):
    points: int = 0
    """What the finding takes off the trust score."""
    tokens: int = 0
    dollars: float | None = None
    lower_bound: bool = False
    """Whether `dollars` leaves out calls with no price."""
    description: str = ""


class ReportedFinding(Part):
    id: str
    mode: Mode
    detector: str
    severity: Severity
    summary: str
    evidence: list[str]
    fix: str
    causal_chain: list[Link] = []
    impact: Impact = Field(default_factory=Impact)
    certainty: float = 1.0
    tool: str | None = None
    agent: str | None = None
    session: str = ""
    time: float | None = None
    incident: str | None = None
    """The id of the finding that leads its incident; its own id if it leads."""
    silenced: str | None = None
    """Why the user called this intended. A silenced finding costs no points and triggers nothing."""


class Incident(Part):
    """Findings with one cause. Its id is that of the finding which leads it."""

    id: str
    mode: Mode
    severity: Severity
    summary: str
    findings: list[str]
    observed_evidence: list[str]
    causal_chain: list[Link]
    impact_score: int
    wasted_tokens: int = 0
    wasted_dollars: float | None = None
    lower_bound: bool = False
    """Whether `wasted_dollars` leaves out calls with no price."""
    fix: str


class ChangedFile(Part):
    path: str
    event: str


class CheckRun(Part):
    command: str
    kind: Literal["tests", "types", "style", "build", "other"]
    result: Literal["passed", "failed", "not_run", "unknown"]
    summary: str
    event: str


class WeighedClaim(Part):
    text: str
    status: Literal["backed", "contradicted", "unbacked"]
    why: str
    evidence: list[str]


class Receipt(Part):
    files: list[ChangedFile] = []
    more_files: int = 0
    """How many further files were changed."""
    checks: list[CheckRun] = []
    """Those that ran after the last change."""
    claims: list[WeighedClaim] = []


class Outcome(Part):
    """Whether the latest piece of work finished, and what proves it."""

    state: OutcomeState
    reason: str
    evidence: list[str] = []
    receipt: Receipt = Field(default_factory=Receipt)
    points: int = 0
    """What it takes off the trust score, beyond what the findings took."""


class GuardAct(Part):
    act: Act
    event: str
    finding: str | None = None
    """It may have been withdrawn since."""
    said: str
    dry_run: bool = False
    put_right: bool | None = None
    """Of a finish that was sent back: whether the agent's next one stood. None if there was no next one."""


class RootCause(Part):
    finding: str
    event: str
    source_ref: int | str | None = None
    agent: str | None = None
    explanation: str = ""


class GraphNode(Part):
    id: str
    kind: Literal["event", "finding", "waste"]
    label: str
    event: str | None = None
    finding: str | None = None
    incident: str
    root: bool = False


class GraphEdge(Part):
    source: str
    target: str


class CausalGraph(Part):
    nodes: list[GraphNode] = []
    edges: list[GraphEdge] = []


class Tokens(Part):
    input: int = 0
    output: int = 0
    cache_read: int | None = None
    cache_write: int | None = None
    total: int = 0


class Share(Part):
    name: str
    calls: int = 0
    tokens: int = 0
    dollars: float | None = None
    lower_bound: bool = False
    """Whether `dollars` leaves out calls with no price."""


class CostPoint(Part):
    """Running totals after one model call."""

    event: str
    time: float | None
    tokens: int
    dollars: float | None
    prompt_tokens: int


class CostAnalysis(Part):
    tokens: Tokens | None = None
    """None when the evidence holds no token counts."""
    total_cost: float | None = None
    """Dollars. None unless every model call has a price."""
    known_cost: float | None = None
    """Dollars for the calls that have a price."""
    unpriced_models: list[str] = []
    extra_cost: float | None = None
    """Dollars attributed to findings."""
    extra_cost_is_lower_bound: bool = False
    wasted_tokens: int = 0
    duplicate_calls: int = 0
    redundancy_score: float = 0.0
    """The share of tool calls that repeated an earlier call and its result, 0 to 1."""
    cost_efficiency: float | None = None
    """The share of tokens not attributed to a finding, 0 to 1."""
    cache_hit_rate: float | None = None
    by_model: list[Share] = []
    by_trigger: list[Share] = []
    by_session: list[Share] = []
    by_tool: list[Share] = []
    subagents: Share | None = None
    """The part that all sub-agents spent together."""
    context: list[Share] = []
    """What went into the context, in tokens estimated from its length."""
    timeline: list[CostPoint] = []


class Benchmark(Part):
    score: int
    difficulty_tier: Literal["easy", "medium", "hard"]
    percentile: int | None = None
    trend: Literal["improving", "steady", "declining"] | None = None
    population: str = "Not compared with other runs."
    population_size: int = 0


class SessionInfo(Part):
    id: str
    parent: str | None = None
    agent: str | None = None
    events: int = 0


class Metrics(Part):
    events: int = 0
    events_by_type: dict[str, int] = {}
    unreadable_lines: int = 0
    tool_calls: int = 0
    failed_tool_calls: int = 0
    model_calls: int = 0
    user_messages: int = 0
    triggers: list[str] = []
    """What started the run's turns."""
    job: str | None = None
    masked_secrets: int = 0
    cut_payloads: int = 0
    omitted_findings: int = 0
    """Findings left out because their detector had already reported very many of that severity."""
    started_at: float | None = None
    ended_at: float | None = None
    sessions: list[SessionInfo] = []


class DetectorStatus(Part):
    name: str
    error: str | None = None
    """Why the detector was switched off."""


class Diagnosis(Part):
    schema_version: int = DIAGNOSIS_FORMAT_VERSION
    run_id: str
    final: bool
    source: Source
    evidence_sha256: str | None = None
    """The seal of the `session.json` that it was derived from."""
    title: str = ""
    """The start of the first request."""
    agent: str | None = None
    directory: str | None = None
    """Where the agent was started, if the evidence says."""
    trust_score: int = Field(ge=0, le=100)
    readiness: Readiness
    outcome: Outcome | None = None
    """None only in a diagnosis that release 0.2.0 stored."""
    readiness_text: str = ""
    """The readiness as people read it, which says no more than was checked."""
    executive_summary: str
    primary_diagnosis: str | None
    recommended_action: str
    root_cause: RootCause | None
    findings: list[ReportedFinding]
    failures: list[Incident]
    causal_graph: CausalGraph
    cost_analysis: CostAnalysis
    benchmark: Benchmark
    metrics: Metrics
    guard: list[GuardAct] = []
    """What the guard did, oldest first."""
    detectors: list[DetectorStatus]
    switched_off: list[str] = []
    """The detectors that the settings kept from running."""

    @model_validator(mode="after")
    def _lost_points_are_traceable(self) -> Self:
        lost = sum(finding.impact.points for finding in self.findings)
        if self.trust_score != 100 - lost - (self.outcome.points if self.outcome else 0):
            raise ValueError("the trust score does not match the points of the findings")
        return self

    @model_validator(mode="after")
    def _readiness_says_no_more_than_was_checked(self) -> Self:
        outcome = self.outcome
        is_checked = outcome and outcome.state == "verified" and outcome.receipt.checks
        is_unchecked = self.readiness == "safe_to_deploy" and not is_checked
        self.readiness_text = NOT_CHECKED if is_unchecked else self.readiness.replace("_", " ")
        return self
