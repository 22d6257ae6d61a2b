import type {
  Diagnosis,
  GuardAct,
  Kind,
  Mode,
  OutcomeState,
  Readiness,
  ReportedFinding,
  SessionInfo,
  Severity,
  Status,
} from "../api/types";
import { printable, words } from "./format";

export type Tone = "good" | "warn" | "bad" | "neutral" | "accent";

export const READINESS: Record<Readiness, { label: string; headline: string; tone: Tone }> = {
  safe_to_deploy: { label: "No fault seen", headline: "No fault seen", tone: "good" },
  review_recommended: { label: "Review recommended", headline: "This run needs a look", tone: "warn" },
  unsafe_for_production: { label: "Unsafe for production", headline: "This run went wrong", tone: "bad" },
  insufficient_evidence: {
    label: "Insufficient evidence",
    headline: "This run cannot be judged",
    tone: "neutral",
  },
};

export const OUTCOMES: Record<OutcomeState, { headline: string; tone: Tone }> = {
  verified: { headline: "Finished, with proof", tone: "good" },
  answered: { headline: "Answered", tone: "accent" },
  unverified: { headline: "Changed, without proof", tone: "warn" },
  unfinished: { headline: "Stopped before the end", tone: "warn" },
  failed: { headline: "Failed", tone: "bad" },
  interrupted: { headline: "Interrupted by the user", tone: "neutral" },
  running: { headline: "Still at work when last seen", tone: "neutral" },
  unknown: { headline: "Unknown", tone: "neutral" },
};

/** Green is kept for proof. Work that is merely not over is no cause for alarm. */
export function verdictTone(
  readiness: Readiness,
  state: OutcomeState | null | undefined,
  incidents: number,
): Tone {
  if (readiness === "safe_to_deploy") return state === "verified" ? "good" : "accent";
  if (readiness === "review_recommended" && state && (state === "failed" || !incidents))
    return OUTCOMES[state].tone;
  return READINESS[readiness].tone;
}

export const SEVERITY_TONE: Record<Severity, Tone> = {
  low: "neutral",
  medium: "warn",
  high: "bad",
  critical: "bad",
};

export const STATUS: Record<Status, string> = { live: "Live", open: "Not finalized", finalized: "Finalized" };

export const GUARD_ACTS: Record<GuardAct["act"], string> = {
  refused: "refused a call",
  asked: "put a call to the user",
  stopped: "stopped the agent",
  sent_back: "sent a reply back",
  noted: "objected to a reply",
};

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
