import type { RawEvent } from "../../api/types";
import { words } from "../../text/format";

export interface Block {
  title: string;
  text: string;
}

const ENVELOPE = ["id", "v", "type", "seq", "time", "session", "parent", "turn", "trigger", "job", "call_id"];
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

const FACT_NAMES: Record<string, string> = {
  masked: "Secrets masked",
  source_ref: "Place in the log",
  status: "Reported status",
};

/** The long parts of an event: what was said, asked for or returned. */
export function blocksOf(event: RawEvent): Block[] {
  const title =
    { tool_call: "Arguments", tool_output: "Result", state_transition: "Details" }[String(event.type)] ??
    "Text";
  const content = event.args ?? event.details ?? event.text ?? event.summary ?? event.message ?? "";
  const text = event.type === "tool_output" ? laidOut(String(content)) : asText(content);
  const hasNoDetails = event.type === "state_transition" && !hasParts(content);
  return text && !hasNoDetails ? [{ title, text }] : [];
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
      FACT_NAMES[name] ?? words(name),
      Array.isArray(value) ? value.join(", ") : String(value),
    ]);
}

/** Fields one to a line, with text as it was written and not as JSON escapes it. */
function asText(value: unknown, indent = ""): string {
  if (typeof value === "string") return value;
  if (!hasParts(value)) return JSON.stringify(value);
  const lines = Object.entries(value).map(([name, part]) => {
    const text = asText(part, `${indent}  `);
    if (Array.isArray(value)) return `${indent}- ${hasParts(part) ? text.trimStart() : text}`;
    return `${indent}${name}:${hasParts(part) ? "\n" : " "}${text}`;
  });
  return lines.join("\n");
}

function hasParts(value: unknown): value is object {
  return typeof value === "object" && value !== null && Object.keys(value).length > 0;
}

/** A result that is JSON on one line, as its fields. Numbers keep their digits, which parsing would round. */
function laidOut(text: string): string {
  if (!/^[[{].*$/.test(text)) return text;
  const asWritten = (_: string, value: unknown, context?: { source?: string }) =>
    typeof value === "number" ? context!.source : value;
  try {
    return asText(JSON.parse(text, asWritten));
  } catch {
    return text; // it is not JSON, or this browser cannot give a number's digits
  }
}
