import type { ComponentChildren } from "preact";
import type { OutcomeState, Severity, Status } from "../api/types";
import { words } from "../text/format";
import { OUTCOMES, SEVERITY_TONE, STATUS, type Tone } from "../text/labels";

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function SeverityBadge({ severity }: { severity: Severity }) {
  return <Badge tone={SEVERITY_TONE[severity]}>{words(severity)}</Badge>;
}

/** Beside a fault that needs a look, a good outcome gets no reassuring colour. */
export function OutcomeBadge({ state, troubled }: { state: OutcomeState | null; troubled: boolean }) {
  if (!state) return null;
  const { tone } = OUTCOMES[state];
  return (
    <Badge tone={troubled && tone !== "warn" && tone !== "bad" ? "neutral" : tone}>{words(state)}</Badge>
  );
}

export function StatusBadge({ status }: { status: Status }) {
  return (
    <Badge tone={status === "live" ? "accent" : "neutral"}>
      {status === "live" && <span class="pulse" />}
      {STATUS[status]}
    </Badge>
  );
}
