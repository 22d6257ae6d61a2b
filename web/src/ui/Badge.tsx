import type { ComponentChildren } from "preact";
import type { Severity, Status } from "../api/types";
import { words } from "../text/format";
import { SEVERITY_TONE, STATUS, type Tone } from "../text/labels";

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function SeverityBadge({ severity }: { severity: Severity }) {
  return <Badge tone={SEVERITY_TONE[severity]}>{words(severity)}</Badge>;
}

export function StatusBadge({ status }: { status: Status }) {
  return (
    <Badge tone={status === "live" ? "accent" : "neutral"}>
      {status === "live" && <span class="pulse" />}
      {STATUS[status]}
    </Badge>
  );
}
