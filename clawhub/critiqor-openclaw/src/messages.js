// Prompts and model replies as events.

import { characters } from "./payloads.js";
import { asText, blocksOf } from "./tools.js";

/** @import { Event, Loose } from "./types.js" */

/**
 * @param {string} state
 * @param {Loose} [details]
 * @returns {Event}
 */
export function transition(state, details) {
  return { type: "state_transition", state, details };
}

/**
 * @param {"user" | "assistant" | "system"} role
 * @param {string} text
 * @param {boolean} [final]
 * @returns {Event[]}
 */
export function messageEvents(role, text, final = true) {
  return text.trim() ? [{ type: "message", role, final: final && undefined, text }] : [];
}

/**
 * OpenClaw reports zeros for what it does not know: a request that failed, or a model without a price.
 * @param {Loose} reply with `usage`, `model` and `provider`
 * @param {Loose} call what the model-call hooks said of it
 * @returns {Event[]}
 */
export function usageEvents({ usage, model, provider }, call) {
  const [input, output, read, written] = [usage?.input, usage?.output, usage?.cacheRead, usage?.cacheWrite].map(count);
  if (!(input || output || read || written)) return [];
  return [
    {
      type: "token_usage",
      model,
      provider,
      input,
      output,
      cache_read: read,
      cache_write: written,
      cache_write_1h: count(usage.cacheWrite1h) || undefined,
      cost: usage.cost?.total > 0 ? usage.cost.total : undefined,
      duration_ms: count(call.durationMs),
      context_window: count(call.contextTokenBudget),
    },
  ];
}

/**
 * @param {Loose} reply
 * @returns {Event}
 */
export function providerError(reply) {
  const code = /^[45]\d\d\b/.exec(String(reply.errorCode ?? "")) ?? /^[45]\d\d\b/.exec(reply.errorMessage ?? "");
  return {
    type: "error_event",
    origin: "provider",
    message: asText(reply.errorMessage),
    status_code: code ? Number(code[0]) : undefined,
    model: reply.model,
  };
}

/**
 * @param {Loose} input of the hook `llm_input`
 * @returns {Event}
 */
export function promptEvent(input) {
  return {
    type: "context_event",
    action: "prompt",
    messages: input.historyMessages?.length,
    system_size: input.systemPrompt && characters(input.systemPrompt),
    tools: input.tools && blocksOf(input.tools).flatMap((tool) => tool.name ?? []),
  };
}

/** @param {string} systemPrompt */
export function offeredSkills(systemPrompt) {
  return [...systemPrompt.matchAll(/<skill>\s{0,20}<name>([^<]{1,200})<\/name>/g)].map((match) => match[1]);
}

/** @param {unknown} value */
export function count(value) {
  return typeof value === "number" && value >= 0 && value <= Number.MAX_SAFE_INTEGER ? Math.round(value) : undefined;
}
