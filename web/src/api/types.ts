// What the server sends. Each interface mirrors the Python model of the same name, and a test compares them.

export type Severity = "low" | "medium" | "high" | "critical";
export type Mode =
  | "infinite_tool_loop"
  | "memory_degradation"
  | "ignoring_tool_outputs"
  | "context_pollution"
  | "cost_explosion"
  | "skill_failure"
  | "other";
export type Readiness =
  "safe_to_deploy" | "review_recommended" | "unsafe_for_production" | "insufficient_evidence";
export type Status = "live" | "open" | "finalized";
export type Visibility = "private" | "public" | "anonymous" | "shared";
export type Trend = "improving" | "steady" | "declining";

// The diagnosis

export interface Diagnosis {
  run_id: string;
  final: boolean;
  source: Source;
  title: string;
  agent: string | null;
  trust_score: number;
  readiness: Readiness;
  executive_summary: string;
  primary_diagnosis: string | null;
  recommended_action: string;
  root_cause: RootCause | null;
  findings: ReportedFinding[];
  failures: Incident[];
  causal_graph: CausalGraph;
  cost_analysis: CostAnalysis;
  benchmark: Benchmark;
  metrics: Metrics;
  detectors: DetectorStatus[];
}

export interface Source {
  path: string | null;
  format: string;
  framework: string;
}

export interface RootCause {
  finding: string;
  event: string;
}

export interface ReportedFinding {
  id: string;
  mode: Mode;
  detector: string;
  severity: Severity;
  summary: string;
  evidence: string[];
  fix: string;
  causal_chain: Link[];
  impact: Impact;
  tool: string | null;
  agent: string | null;
  time: number | null;
  incident: string | null;
  silenced: string | null;
}

export interface Impact {
  points: number;
  tokens: number;
  dollars: number | null;
  description: string;
}

export interface Incident {
  id: string;
  mode: Mode;
  severity: Severity;
  summary: string;
  findings: string[];
  causal_chain: Link[];
  fix: string;
}

export interface Link {
  event: string;
  text: string;
}

export interface CausalGraph {
  nodes: GraphNode[];
  edges: GraphEdge[];
}

export interface GraphNode {
  id: string;
  kind: "event" | "finding" | "waste";
  label: string;
  event: string | null;
  finding: string | null;
  incident: string;
  root: boolean;
}

export interface GraphEdge {
  source: string;
  target: string;
}

export interface CostAnalysis {
  tokens: Tokens | null;
  total_cost: number | null;
  known_cost: number | null;
  unpriced_models: string[];
  extra_cost: number | null;
  wasted_tokens: number;
  duplicate_calls: number;
  redundancy_score: number;
  cost_efficiency: number | null;
  cache_hit_rate: number | null;
  by_model: Share[];
  by_trigger: Share[];
  by_session: Share[];
  by_tool: Share[];
  context: Share[];
  timeline: CostPoint[];
}

export interface Tokens {
  input: number;
  output: number;
  cache_read: number | null;
  cache_write: number | null;
  total: number;
}

export interface Share {
  name: string;
  calls: number;
  tokens: number;
  dollars: number | null;
}

export interface CostPoint {
  event: string;
  time: number | null;
  tokens: number;
  dollars: number | null;
  prompt_tokens: number;
}

export interface Benchmark {
  score: number;
  difficulty_tier: "easy" | "medium" | "hard";
  percentile: number | null;
  trend: Trend | null;
  population: string;
}

export interface Metrics {
  events: number;
  events_by_type: Record<string, number>;
  unreadable_lines: number;
  tool_calls: number;
  failed_tool_calls: number;
  model_calls: number;
  masked_secrets: number;
  cut_payloads: number;
  omitted_findings: number;
  started_at: number | null;
  ended_at: number | null;
  sessions: SessionInfo[];
}

export interface SessionInfo {
  id: string;
  parent: string | null;
  agent: string | null;
}

export interface DetectorStatus {
  name: string;
  error: string | null;
}

// The run beside its diagnosis

export interface RunRecord {
  run_id: string;
  status: Status;
  control: "unavailable" | "running" | "stopped";
  visibility: Visibility;
  visibilities: Record<Visibility, string>;
  path: string | null;
  files: StoredFile[];
  evaluations: Evaluation[];
  problems: string[];
}

export interface StoredFile {
  name: string;
  bytes: number;
}

export interface Evaluation {
  evaluator: string;
  status: "passed" | "failed" | "not_judged" | "not_applicable";
  score: number | null;
  reason: string;
  evidence: string[];
  model: string | null;
}

export type SilenceField = "detector" | "tool" | "agent";

export interface SilenceRequest {
  finding: string;
  by: SilenceField[];
  reason?: string;
}

// Evidence

export type Kind =
  | "tool"
  | "message"
  | "model"
  | "memory"
  | "skill"
  | "context"
  | "error"
  | "guard"
  | "critic"
  | "state"
  | "progress";

export interface RowQuery {
  q?: string;
  kind?: string;
  session?: string;
  finding?: string;
  failed?: string;
  progress?: boolean;
  unfold?: string;
  offset?: number;
  limit?: number;
  locate?: string;
}

export interface RowPage {
  rows: Row[];
  offset: number;
  total: number;
  complete: boolean;
  located: number | null;
}

export interface LatestRows {
  rows: Row[];
  complete: boolean;
}

export interface Row {
  id: string;
  events: string[];
  session: string;
  time: number | null;
  kind: Kind;
  label: string;
  text: string;
  result: string | null;
  failed: boolean;
  duration_ms: number | null;
  fold: Fold | null;
}

export interface Fold {
  id: string;
  calls: number;
}

export type RawEvent = { id: string; type: string } & Record<string, unknown>;

export interface RowDetail {
  row: Row;
  events: RawEvent[];
  previous_call: string | null;
  next_call: string | null;
}

export interface Timeline {
  slots: number;
  start: number | null;
  end: number | null;
  lanes: Lane[];
  omitted_lanes: number;
}

export interface Lane {
  session: string;
  slots: Slot[];
}

export interface Slot {
  position: number;
  rows: number;
  failed: number;
  row: string;
}

// Run History

export interface HistoryQuery {
  q?: string;
  status?: string;
  readiness?: string;
  before?: number;
  sort?: string;
  order?: string;
  offset?: number;
  limit?: number;
}

export interface HistoryPage {
  runs: RunSummary[];
  matching: number;
  total: number;
  live: number;
}

export interface RunSummary {
  run_id: string;
  status: Status;
  title: string;
  agent: string | null;
  started_at: number | null;
  trust_score: number | null;
  readiness: Readiness | null;
  primary_diagnosis: string | null;
  incidents: number | null;
  tokens: number | null;
  cost: number | null;
  problem: string | null;
}

export interface PatternList {
  patterns: Pattern[];
}

export interface Pattern {
  id: string;
  agent: string | null;
  summary: string;
  fix: string;
  runs: string[];
}

// The index

export interface IndexOverview {
  leaderboard: Leaderboard | null;
  failures: FailureDistribution | null;
}

export interface Leaderboard {
  category: string;
  population: string;
  total: number;
  entries: Entry[];
}

export interface Entry {
  rank: number;
  tenant_id: string;
  agent_id: string;
  agent_name: string;
  ranking_score: number;
  trust_score: number;
  run_count: number;
  provisional: boolean;
  trend: Trend | null;
  score_breakdown: Record<string, ScorePart>;
  reasoning: string;
  recommendation: string;
}

export interface ScorePart {
  value: number;
  weight: number;
  points: number;
}

export interface AgentDetail extends Entry {
  trends: Trends;
  failures: FailureDistribution;
}

export interface Trends {
  summary: string;
}

export interface FailureDistribution {
  runs: number;
  runs_with_failures: number;
  failures: FailureShare[];
}

export interface FailureShare {
  type: string;
  runs: number;
  share_of_runs: number;
}

// An exported report

export interface Report {
  record: RunRecord;
  diagnosis: Diagnosis;
  timeline: Timeline;
  rows: RowDetail[];
  omitted_rows: number;
  content: boolean;
}
