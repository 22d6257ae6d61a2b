// Tool calls and results as events, with the uses of memory and skills that they amount to.

/** @import { Call, Event, Loose } from "./types.js" */

const MEMORY_FILE = /(?:^|[/\\])(?:MEMORY\.md|memory[/\\][^\n]{1,200}\.md)$/;
const SKILL_FILE = /(?:^|[/\\])([^/\\]+)[/\\]SKILL\.md$/;
const FAILED = new Set(["error", "failed", "timeout"]);
const REFUSED = new Set(["blocked", "forbidden", "denied", "approval-unavailable"]);
const UNFINISHED = new Set(["running", "approval-pending"]);

/**
 * Most tools are reached through the wrapper `tool_call`. That is one call, of the tool that it names.
 * @param {string} id
 * @param {string} tool
 * @param {Loose | undefined} args
 * @returns {Call}
 */
export function unwrapCall(id, tool, args) {
  if (tool !== "tool_call" || typeof args?.id !== "string") return { id, tool, args: args ?? {}, wrapped: false };
  return { id, tool: args.id.slice(args.id.lastIndexOf(":") + 1), args: args.args ?? {}, wrapped: true };
}

/**
 * @param {Call} call
 * @returns {Event}
 */
export function callEvent(call) {
  return { type: "tool_call", call_id: call.id, tool: call.tool, args: call.args };
}

/**
 * @param {Call} call
 * @param {Loose} result with `content`, `details` and `isError`
 * @returns {Event[]}
 */
export function resultEvents(call, result) {
  const inner = call.wrapped && result.details?.result?.content ? result.details.result : result;
  const details = inner.details ?? {};
  const text = textOf(inner.content);
  const status = statusOf(details, result.isError || inner.isError);
  const output = {
    type: "tool_output",
    call_id: call.id,
    tool: call.tool,
    status,
    exit_code: Number.isInteger(details.exitCode) ? details.exitCode : undefined,
    duration_ms: call.durationMs,
    attachments: blocksOf(inner.content).filter((block) => block.type !== "text").length || undefined,
    text,
  };
  const use = status === "blocked" ? undefined : (memoryUse(call, status, details, text) ?? skillUse(call, status));
  return use ? [output, { ...use, call_id: call.id }] : [output];
}

/**
 * Thinking blocks are never part of it.
 * @param {unknown} content
 */
export function textOf(content) {
  if (typeof content === "string") return content;
  const texts = blocksOf(content).filter((block) => block.type === "text");
  return texts.map((block) => block.text ?? "").join("\n");
}

/**
 * @param {unknown} content
 * @returns {Loose[]}
 */
export function blocksOf(content) {
  return Array.isArray(content) ? content.filter(Boolean) : [];
}

/**
 * @param {Loose} details
 * @param {unknown} isError
 */
function statusOf(details, isError) {
  if (REFUSED.has(details.status)) return "blocked";
  if (UNFINISHED.has(details.status)) return "running";
  return isError || FAILED.has(details.status) ? "error" : "ok";
}

/**
 * @param {Call} call
 * @param {string} status
 * @param {Loose} details
 * @param {string} text
 * @returns {Event | undefined}
 */
function memoryUse({ tool, args }, status, details, text) {
  const path = pathOf(args);
  const action = memoryAction(tool, path);
  if (!action) return undefined;
  const event = { type: "memory_event", action, query: asText(args.query), path };
  const reason = asText(details.error) ?? text;
  if (details.disabled || details.unavailable) return { ...event, status: "unavailable", text: reason };
  if (details.status === "not_found") return { ...event, status: "not_found" };
  if (status === "error") {
    return { ...event, status: action === "get" && /not found|ENOENT/i.test(text) ? "not_found" : "error", text: reason };
  }
  if (action === "search") return { ...event, hits: details.results?.length };
  if (action === "get") return { ...event, text: asText(details.text) ?? text };
  const edits = blocksOf(args.edits).map((edit) => edit.newText);
  const replaces = tool === "write" && !details.appendOnly;
  return { ...event, replaces, text: asText(args.content ?? args.newText) ?? edits.join("\n") };
}

/**
 * @param {string} tool
 * @param {string | undefined} path
 */
function memoryAction(tool, path) {
  if (tool === "memory_search") return "search";
  if (tool === "memory_get") return "get";
  if (!path || !MEMORY_FILE.test(path)) return undefined;
  return tool === "read" ? "get" : tool === "write" || tool === "edit" ? "write" : undefined;
}

/**
 * @param {Call} call
 * @param {string} status
 * @returns {Event | undefined}
 */
function skillUse({ tool, args }, status) {
  const path = pathOf(args);
  const name = tool === "read" && path && SKILL_FILE.exec(path)?.[1];
  if (!name) return undefined;
  return { type: "skill_event", action: "read", skills: [name], path, status: status === "ok" ? "ok" : "error" };
}

/** @param {Loose} args */
function pathOf(args) {
  return asText(args.path ?? args.file_path);
}

/** @param {unknown} value */
export function asText(value) {
  return typeof value === "string" ? value : undefined;
}
