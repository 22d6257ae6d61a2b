import type {
  Diagnosis,
  Kind,
  Mode,
  Readiness,
  ReportedFinding,
  SessionInfo,
  Severity,
  Status,
} from "../api/types";
import { printable, words } from "./format";

export type Tone = "good" | "warn" | "bad" | "neutral" | "accent";

export const READINESS: Record<Readiness, { label: string; headline: string; tone: Tone }> = {
  safe_to_deploy: { label: "Safe to deploy", headline: "This run looks healthy", tone: "good" },
  review_recommended: { label: "Review recommended", headline: "This run needs a look", tone: "warn" },
  unsafe_for_production: { label: "Unsafe for production", headline: "This run went wrong", tone: "bad" },
  insufficient_evidence: {
    label: "Too little evidence",
    headline: "This run cannot be judged",
    tone: "neutral",
  },
};

export const SEVERITY_TONE: Record<Severity, Tone> = {
  low: "neutral",
  medium: "warn",
  high: "bad",
  critical: "bad",
};

export const STATUS: Record<Status, string> = { live: "Live", open: "Not finalized", finalized: "Finalized" };

export const KINDS: Record<Kind, string> = {
  tool: "Tool calls",
  message: "Messages",
  model: "Model calls",
  memory: "Memory",
  skill: "Skills",
  context: "Context",
  error: "Errors and retries",
  guard: "Guard and budgets",
  critic: "Critic and guardrails",
  state: "Lifecycle",
  progress: "Progress and ticks",
};

export const MODES: Record<Mode, string> = {
  other: "",
  infinite_tool_loop: "Infinite tool loop",
  memory_degradation: "Memory degradation",
  ignoring_tool_outputs: "Ignoring tool outputs",
  context_pollution: "Context pollution",
  cost_explosion: "Cost explosion",
  skill_failure: "Skill failure",
};

export const findingTitle = ({ detector }: ReportedFinding) => words(printable(detector));

/** Session ids are long and alike, so they go by their place in the run. */
export function sessionNames(sessions: SessionInfo[]): Map<string, string> {
  const named = sessions.filter(({ id }) => id);
  const roots = named.filter(({ parent }) => !parent).length;
  let [root, child] = [0, 0];
  const names = named.map(({ id, parent }): [string, string] => [
    id,
    parent ? `Sub-agent ${++child}` : roots > 1 ? `Session ${++root}` : "Main agent",
  ]);
  return new Map([["", roots ? "Critiqor" : "Main agent"], ...names]);
}

/** The one finding that is about the recording, and not about the agent. */
export const isEvidenceGap = (finding: ReportedFinding) => finding.detector === "evidence_gap";

export const findingTone = (finding: ReportedFinding): Tone =>
  finding.silenced || isEvidenceGap(finding) ? "neutral" : SEVERITY_TONE[finding.severity];

export const workingDetectors = ({ detectors }: Diagnosis) => detectors.filter(({ error }) => !error).length;

export const faults = (findings: ReportedFinding[]) =>
  findings.filter((finding) => !finding.silenced && !isEvidenceGap(finding));
