// One conversation: what has to be remembered between hooks in order to record each thing once.

import { count, messageEvents, offeredSkills, promptEvent, providerError, transition, usageEvents } from "./messages.js";
import { asText, blocksOf, callEvent, resultEvents, textOf, unwrapCall } from "./tools.js";

/** @import { Call, Event, Loose } from "./types.js" */

const REMEMBERED_CALLS = 500;
const WAITING_MESSAGES = 20;
const NESTED_CALL = /^tool_search_code:([^]+):[^:]+:\d+$/;

/**
 * The transcript is the main source, since it holds what the model saw and the tokens of each call. The tool
 * hooks add the calls that never reach it: those of a script, or of a harness other than OpenClaw's own.
 */
export class Session {
  /** @type {Session | undefined} */ parent;
  /** @type {string | undefined} */ id;
  /** @type {string | undefined} */ agent;
  /** @type {string | undefined} */ turn;
  /** @type {string | undefined} */ trigger;
  /** @type {string | undefined} */ job;
  /** @type {Loose} */ modelCall = {};
  /** @type {{text: string} | undefined} while it is the last thing that the agent did */ finalReply;
  busy = false;
  /** @type {"ok" | "error" | "aborted"} */ outcome = "ok";

  /** @type {Map<string, {call: Call, inTranscript: boolean} | null>} null once the result is recorded */
  #calls = new Map();
  /** @type {Set<string>} */ #fromHooks = new Set();
  /** @type {string | undefined} */ #failure;
  /** @type {Loose | undefined} */ #compaction;
  /** @type {Event[]} a Gateway stores a request before the turn that it belongs to begins */ #waiting = [];
  #attempts = 1;
  #heardReply = false;
  #usedTools = false;
  #restarted = false;
  #request = "";
  /** @type {string | undefined} */ #cwd;

  /** @param {string} key */
  constructor(key) {
    this.key = key;
  }

  /** @returns {Session} */
  get root() {
    return this.parent?.root ?? this;
  }

  /**
   * A retry or a fallback starts the same turn again.
   * @param {Loose} context
   * @returns {Event[]}
   */
  startTurn(context) {
    const again = this.turn === context.runId;
    const wasBusy = this.busy;
    this.busy = true;
    if (again && wasBusy) return [];
    this.outcome = "ok";
    this.finalReply = undefined;
    this.#heardReply = false;
    this.#usedTools = false;
    this.#restarted = again;
    if (!again) {
      this.turn = context.runId;
      this.trigger = this.parent ? "subagent" : triggerOf(context);
      this.job = context.jobId ?? /:cron:([^:]+)/.exec(this.key)?.[1];
      this.#failure = undefined;
      this.#attempts = 1;
    }
    this.#cwd = context.workspaceDir;
    return [transition("turn_start"), ...this.#located(this.#waiting.splice(0))];
  }

  /** @param {Event[]} requests */
  #located(requests) {
    return requests.map((request) => ({ ...request, cwd: this.#cwd }));
  }

  /** A revision is another attempt at the same request. */
  expectRevision() {
    this.#restarted = true;
  }

  /**
   * @param {Loose} input
   * @returns {Event[]}
   */
  prompt(input) {
    const events = [...this.compactionEvents(input.historyMessages), promptEvent(input)];
    const skills = offeredSkills(input.systemPrompt ?? "");
    if (skills.length > 0) events.push({ type: "skill_event", action: "offered", skills });
    return events;
  }

  /**
   * @param {Loose} call
   * @returns {Event[]}
   */
  startModelCall(call) {
    const events = this.compactionEvents();
    if (this.#failure !== undefined) {
      events.push({ type: "retry_event", attempt: ++this.#attempts, reason: this.#failure, model: call.model });
    }
    this.#failure = undefined;
    this.modelCall = call;
    return [...events, transition("model_start", { model: call.model })];
  }

  /**
   * @param {Loose} message on its way into the transcript
   * @returns {Event[]}
   */
  transcribe(message) {
    if (message.role === "assistant") return this.#reply(message);
    if (message.role === "toolResult") return this.#result(message.toolCallId, message.toolName, message);
    if (message.role !== "user") return [];
    if (this.busy && this.outcome === "aborted") return []; // OpenClaw's stand-in for a refused request
    const text = textOf(message.content);
    if (this.busy && this.#restarted && text === this.#request) return []; // each attempt writes it again
    this.#request = text;
    const events = messageEvents("user", text);
    if (this.busy) return this.#located(events);
    this.#waiting = [...this.#waiting, ...events].slice(-WAITING_MESSAGES);
    return [];
  }

  /**
   * @param {Loose} hook of `before_tool_call` or `after_tool_call`
   * @returns {Event[]}
   */
  startTool({ toolCallId = "", toolName, params }) {
    const wrapper = this.#calls.get(NESTED_CALL.exec(toolCallId)?.[1] ?? "");
    if (wrapper?.call.wrapped || this.#calls.has(toolCallId)) return [];
    return [this.#announce(unwrapCall(toolCallId, toolName, params), false)];
  }

  /**
   * @param {Loose} hook
   * @returns {Event[]}
   */
  endTool(hook) {
    const events = this.startTool(hook);
    const known = this.#calls.get(hook.toolCallId ?? "");
    if (!known) return events;
    known.call.durationMs = count(hook.durationMs);
    if (known.inTranscript) return events;
    const { result, error } = hook;
    const content = result?.content ?? error ?? (typeof result === "string" ? result : JSON.stringify(result));
    const outcome = { content, details: result?.details, isError: error || result?.isError };
    return [...events, ...this.#result(known.call.id, hook.toolName, outcome)];
  }

  /**
   * @param {Loose} end of `agent_end`, whose `success` is true even after a provider's refusal
   * @returns {Event[]}
   */
  endTurn(end) {
    const events = this.compactionEvents(end.messages);
    if (!end.success && this.outcome === "ok") {
      this.outcome = end.error && !/abort/i.test(end.error) ? "error" : "aborted";
      if (this.outcome === "error") events.push({ type: "error_event", message: asText(end.error) });
    }
    this.busy = false;
    return [...events, transition("turn_end", { outcome: this.outcome })];
  }

  /**
   * A harness that keeps its own transcript reports only the whole turn, which with tools is several calls.
   * @param {Loose} output of `llm_output`
   * @returns {Event[]}
   */
  summarizeTurn(output) {
    if (this.#heardReply || output.harnessId === "openclaw") return [];
    const usage = usageEvents(output, output).map((event) => ({ ...event, summed: this.#usedTools || undefined }));
    return [...usage, ...messageEvents("assistant", output.assistantTexts?.at(-1) ?? "")];
  }

  /**
   * The hook does not carry the summary, so the event waits for the next sight of the history.
   * @param {Loose} compaction of `after_compaction`
   */
  compacted({ compactedCount, tokenCount }) {
    if (compactedCount !== 0) this.#compaction = { time: Date.now() / 1000, tokens_after: count(tokenCount) };
  }

  /**
   * @param {unknown} [history]
   * @returns {Event[]}
   */
  compactionEvents(history) {
    const compaction = this.#compaction;
    if (!compaction) return [];
    this.#compaction = undefined;
    const entry = blocksOf(history).findLast((message) => message.role === "compactionSummary");
    const learnt = { summary: asText(entry?.summary), tokens_before: count(entry?.tokensBefore) };
    return [{ type: "context_event", action: "compaction", ...compaction, ...learnt }];
  }

  /**
   * @param {Loose} reply
   * @returns {Event[]}
   */
  #reply(reply) {
    if (reply.provider === "openclaw") return []; // a copy of something delivered, not a model's reply
    this.#heardReply = true;
    const events = usageEvents(reply, this.modelCall);
    if (reply.stopReason === "aborted" || this.outcome === "aborted") {
      this.outcome = "aborted";
      if (reply.stopReason === "aborted" || reply.stopReason === "error") return events;
    } else if (reply.stopReason === "error") {
      this.outcome = "error";
      this.#failure = asText(reply.errorMessage) ?? "";
      return [...events, providerError(reply)];
    } else {
      this.outcome = "ok";
      this.#attempts = 1;
    }
    const calls = blocksOf(reply.content).filter((block) => block.type === "toolCall");
    const text = textOf(reply.content);
    this.finalReply = calls.length === 0 && text.trim() ? { text } : undefined;
    events.push(...messageEvents("assistant", text, calls.length === 0));
    for (const { id, name, arguments: args } of calls) {
      // Some providers number their calls afresh in each reply, so only the hooks' own calls count as known.
      if (!this.#fromHooks.has(id)) events.push(this.#announce(unwrapCall(id, name, args), true));
    }
    return events;
  }

  /**
   * @param {Call} call
   * @param {boolean} inTranscript
   */
  #announce(call, inTranscript) {
    this.#usedTools = true;
    this.#calls.set(call.id, { call, inTranscript });
    if (!inTranscript) this.#fromHooks.add(call.id);
    if (this.#calls.size > REMEMBERED_CALLS) {
      const [oldest = ""] = this.#calls.keys();
      this.#calls.delete(oldest);
      this.#fromHooks.delete(oldest);
    }
    return callEvent(call);
  }

  /**
   * @param {string} id
   * @param {string} tool
   * @param {Loose} result
   */
  #result(id, tool, result) {
    const known = this.#calls.get(id);
    if (known === null) return [];
    if (known && id) this.#calls.set(id, null);
    else this.#calls.delete(id);
    return resultEvents(known?.call ?? unwrapCall(id, tool, {}), result);
  }
}

/**
 * OpenClaw says `user` also of turns that another session or the system began.
 * @param {Loose} context
 */
function triggerOf({ trigger, sessionKey, inputProvenance: origin }) {
  if (sessionKey?.includes(":internal-session-effects:")) return "internal_system";
  if (origin?.sourceTool === "cron") return "cron"; // in the main session, a job rides on a heartbeat
  if (trigger !== "user" || !origin?.kind || origin.kind === "external_user") return trigger;
  return /subagent/.test(`${origin.sourceTool} ${origin.sourceSessionKey}`) ? "subagent" : origin.kind;
}
