import type { RawEvent } from "../../api/types";
import { words } from "../../text/format";

export interface Block {
  title: string;
  text: string;
}

const ENVELOPE = [
  "id",
  "v",
  "type",
  "seq",
  "time",
  "session",
  "parent",
  "agent",
  "turn",
  "trigger",
  "job",
  "call_id",
];
const SHOWN_ELSEWHERE = [
  "text",
  "args",
  "summary",
  "message",
  "details",
  "tool",
  "role",
  "state",
  "final",
  "sha256",
  "size",
  "duration_ms",
];

/** The long parts of an event: what was said, asked for or returned. */
export function blocksOf(event: RawEvent): Block[] {
  const title =
    { tool_call: "Arguments", tool_output: "Result", state_transition: "Details" }[event.type] ?? "Text";
  const text = asText(event.args ?? event.details ?? event.text ?? event.summary ?? event.message ?? "");
  return text ? [{ title, text }] : [];
}

/** The short fields that are worth a line of their own. */
export function factsOf(event: RawEvent): [string, string][] {
  const isNoise = (name: string, value: unknown) =>
    ENVELOPE.includes(name) ||
    SHOWN_ELSEWHERE.includes(name) ||
    value === "" ||
    (!value && ["masked", "attachments", "replaces"].includes(name));
  return Object.entries(event)
    .filter(([name, value]) => !isNoise(name, value))
    .map(([name, value]) => [
      name === "masked" ? "Secrets masked" : words(name),
      Array.isArray(value) ? value.join(", ") : String(value),
    ]);
}

/** Fields one to a line, with text as it was written and not as JSON escapes it. */
function asText(value: unknown, indent = ""): string {
  if (typeof value === "string") return value;
  if (!value || typeof value !== "object") return String(value);
  const lines = Object.entries(value).map(([name, part]) => {
    const nested = part && typeof part === "object";
    return `${indent}${Array.isArray(value) ? "-" : `${name}:`}${nested ? "\n" : " "}${asText(part, `${indent}  `)}`;
  });
  return lines.join("\n");
}
