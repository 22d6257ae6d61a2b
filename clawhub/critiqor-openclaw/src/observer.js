// Routes each hook to its session, and keeps every fault of ours away from the agent.

import { Enforcer } from "./enforcer.js";
import { Finishes } from "./finishes.js";
import { transition } from "./messages.js";
import { Session } from "./session.js";
import { callEvent, unwrapCall } from "./tools.js";

/** @import { Evidence } from "./evidence.js" */
/** @import { Event, Host, Loose } from "./types.js" */
/** @typedef {(session: Session, event: Loose, context: Loose) => Event[]} Recorder */

const REMEMBERED_SESSIONS = 1000;
const ORDER_POLL_MS = 250;
const UPDATE_GAP_MS = 5000;
/** The user has asked that nothing of these sessions reach the disk. */
const INCOGNITO = /^agent:[^:]+:(?:dashboard|subagent|internal-session-effects):incognito-/i;
/** These end a session's record in the Gateway, and not the conversation. */
const PAUSES = new Set(["compaction", "shutdown", "restart"]);

/** @type {Record<string, Recorder>} */
const RECORDERS = {
  session_start: () => [transition("session_start")],
  session_end: (session, { reason }) => [
    ...session.compactionEvents(),
    ...(PAUSES.has(reason) ? [] : [transition("session_end", { reason })]),
  ],
  before_reset: (session) => [...session.compactionEvents(), { type: "context_event", action: "reset" }],
  before_agent_run: (session, _, context) => session.startTurn(context),
  llm_input: (session, input, context) => [...session.startTurn(context), ...session.prompt(input)],
  model_call_started: (session, call) => (session.busy ? session.startModelCall(call) : []),
  model_call_ended: (session, call) => ((session.modelCall = call), []),
  before_message_write: (session, { message }) => session.transcribe(message),
  before_tool_call: (session, call) => session.startTool(call),
  after_tool_call: (session, call) => session.endTool(call),
  after_compaction: (session, compaction) => (session.compacted(compaction), []),
  agent_end: (session, end) => session.endTurn(end),
  llm_output: (session, output) => session.summarizeTurn(output),
  subagent_spawned: (_, { childSessionKey, label }) => [
    transition("subagent_start", { child: childSessionKey, task: label }),
  ],
  subagent_ended: (_, { targetSessionKey, outcome }) => [transition("subagent_end", { child: targetSessionKey, outcome })],
};

export const HOOKS = [...Object.keys(RECORDERS), "before_prompt_build", "message_sending"];
/** While any plugin has this hook, OpenClaw holds each reply back until it is whole. */
export const REVISING_HOOK = "before_agent_finalize";

export class Observer {
  /** @type {Map<string, Session>} least recently heard first */
  #sessions = new Map();
  /** @type {WeakMap<Session, number>} */
  #lastUpdate = new WeakMap();

  /**
   * @param {Evidence} evidence
   * @param {Host} host
   */
  constructor(evidence, host) {
    this.evidence = evidence;
    this.host = host;
    this.enforcer = new Enforcer(evidence, host);
    this.finishes = new Finishes(this.enforcer);
  }

  /** @param {string | undefined} version */
  start(version) {
    this.#safely(undefined, () => this.evidence.record(undefined, [transition("attached", { version })]));
    // A stop must also reach a turn that is inside one long call.
    setInterval(() => {
      for (const session of this.#sessions.values()) {
        if (session.busy) this.#safely(session, () => this.enforcer.endIfOrdered(session));
      }
    }, ORDER_POLL_MS).unref();
  }

  /**
   * What it returns is the hook's answer: nothing, unless Critiqor objects.
   * @param {string} hook
   * @param {Loose} event
   * @param {Loose} context
   */
  hear(hook, event, context) {
    const session = this.#safely(undefined, () => this.#sessionOf(event, context));
    if (!session) return undefined;
    const recorder = RECORDERS[hook];
    if (recorder) this.#safely(session, () => this.evidence.record(session, recorder(session, event, context)));
    const answer = this.#safely(session, () => this.#enforce(hook, session, event, context));
    return answer instanceof Promise ? answer.catch(() => undefined) : answer;
  }

  /**
   * Output from a running tool shows that it is alive. A chatty one is noted only now and then.
   * @param {Loose} event of OpenClaw's agent event stream
   */
  hearProgress(event) {
    this.#safely(undefined, () => {
      if (event.stream !== "tool" || event.data?.phase !== "update") return;
      const session = this.#sessions.get(event.sessionKey) ?? this.#find((known) => known.turn === event.runId);
      if (!session || Date.now() - (this.#lastUpdate.get(session) ?? 0) < UPDATE_GAP_MS) return;
      this.#lastUpdate.set(session, Date.now());
      this.evidence.record(session, [transition("tool_update", { call_id: event.data.toolCallId })]);
    });
  }

  /**
   * @param {string} hook
   * @param {Session} session
   * @param {Loose} event
   * @param {Loose} context
   */
  #enforce(hook, session, event, context) {
    if (hook === REVISING_HOOK) return this.finishes.revision(session);
    if (hook === "agent_end") return this.finishes.noteIfUnheard(session);
    if (hook === "message_sending") return this.finishes.withNote(session, event.content);
    if (hook === "before_prompt_build") return this.finishes.reminder(session, context.runId);
    if (hook === "model_call_started") this.enforcer.endIfOrdered(session);
    if (hook === "before_tool_call") {
      const blockReason = this.enforcer.refusal(session, event);
      if (blockReason !== undefined) return { block: true, blockReason };
      const call = callEvent(unwrapCall(event.toolCallId, event.toolName, event.params));
      const asked = this.enforcer.ask(session, { moment: "call", call });
      return asked?.then((answer) => answer && { block: true, blockReason: answer.reason });
    }
    if (hook === "before_agent_run") {
      const reason = this.enforcer.stopped(session);
      if (reason === undefined) return { outcome: "pass" };
      session.outcome = "aborted";
      return { outcome: "block", reason, message: `Critiqor has stopped this run. ${reason}` };
    }
    return undefined;
  }

  /**
   * @param {Loose} event
   * @param {Loose} context
   */
  #sessionOf(event, context) {
    const id = context.sessionId ?? event.sessionId;
    const key = context.requesterSessionKey ?? context.sessionKey ?? event.sessionKey;
    if (INCOGNITO.test(key ?? "")) return undefined;
    const session = key ? this.#session(key) : id && (this.#find((known) => known.id === id) ?? this.#session(id));
    if (!session) return undefined;
    if (context.requesterSessionKey) {
      if (event.childSessionKey) this.#adopt(this.#session(event.childSessionKey), session);
    } else {
      session.id = id ?? session.id;
      session.agent ??= context.agentId;
    }
    return /** @type {Session} */ (session);
  }

  /** @param {string} key */
  #session(key) {
    const known = this.#sessions.get(key);
    const session = known ?? new Session(key);
    this.#sessions.delete(key);
    this.#sessions.set(key, session);
    if (known) return session;
    session.agent = /^agent:([^:]+):/.exec(key)?.[1];
    if (this.#sessions.size > REMEMBERED_SESSIONS) this.#sessions.delete(this.#find((old) => !old.busy)?.key ?? "");
    // A sub-agent can be at work before its spawning is announced, and after the Gateway has restarted.
    const parent = /:(?:subagent|acp):/.test(key) && this.#safely(session, () => this.host.parentOf(key, session.agent));
    if (parent) this.#adopt(session, this.#session(parent));
    return session;
  }

  /**
   * @param {Session} child
   * @param {Session} parent
   */
  #adopt(child, parent) {
    if (parent.root !== child) child.parent ??= parent;
  }

  /** @param {(session: Session) => boolean} wanted */
  #find(wanted) {
    for (const session of this.#sessions.values()) if (wanted(session)) return session;
    return undefined;
  }

  /**
   * A hook that throws would block the tool or the turn.
   * @template T
   * @param {Session | undefined} session
   * @param {() => T} work
   */
  #safely(session, work) {
    try {
      return work();
    } catch (error) {
      this.evidence.noteGap(session, `The plugin missed an event: ${error instanceof Error ? error.message : "unknown fault"}`);
      return undefined;
    }
  }
}
