// Carries out the orders in a run's control file, and asks where that file says to. It decides nothing.

import { readFileSync, statSync } from "node:fs";
import { transition } from "./messages.js";
import { protect } from "./payloads.js";
import { ask } from "./questions.js";
import { callEvent, unwrapCall } from "./tools.js";

/** @import { Evidence } from "./evidence.js" */
/** @import { Session } from "./session.js" */
/** @import { Controls, Host, Loose, Order } from "./types.js" */

const CONTROL_FORMAT_VERSION = 1;
/** Critiqor touches the file every two seconds. An older one was left by a Critiqor that is dead or stuck. */
const LEASE_MS = 10_000;

export class Enforcer {
  /** @type {WeakMap<Session, {stamp: string, controls: Controls}>} */
  #read = new WeakMap();
  /** @type {WeakMap<Session, string | undefined>} the turn whose end is on record */
  #ended = new WeakMap();

  /**
   * @param {Evidence} evidence
   * @param {Host} host
   */
  constructor(evidence, host) {
    this.evidence = evidence;
    this.host = host;
  }

  /**
   * Why the session may not start a turn, if it may not.
   * @param {Session} session
   */
  stopped(session) {
    return this.#controls(session)?.stopped ?? undefined;
  }

  /**
   * Ends the session's turn if that has been ordered, and gives the reason.
   * @param {Session} session
   */
  endIfOrdered(session) {
    const controls = this.#controls(session);
    const order = ordersFor(session, controls).find(({ act }) => act === "end");
    if (order && !(this.#ended.has(session) && this.#ended.get(session) === session.turn)) {
      this.#ended.set(session, session.turn);
      this.#record(session, "guard_stopped", order);
    }
    const reason = controls?.stopped ?? (order && !order.dry_run ? order.reason : undefined);
    if (reason !== undefined && session.id) {
      session.outcome = "aborted";
      this.host.abort(session.id);
    }
    return reason;
  }

  /**
   * Why this call is refused, if it is.
   * @param {Session} session
   * @param {Loose} hook of `before_tool_call`
   */
  refusal(session, { toolCallId, toolName, params }) {
    const ending = this.endIfOrdered(session);
    if (ending !== undefined) return ending;
    const orders = ordersFor(session, this.#read.get(session)?.controls).filter(({ act }) => act === "refuse");
    if (orders.length === 0) return undefined;
    const call = unwrapCall(toolCallId, toolName, params);
    const text = JSON.stringify(protect(callEvent(call)).args, withSortedKeys);
    const order = orders.find(({ calls }) =>
      calls.some(({ tool, starts, ends }) => tool === call.tool && text.startsWith(starts) && text.endsWith(ends)),
    );
    if (!order) return undefined;
    this.#record(session, "guard_blocked", order);
    return order.dry_run ? undefined : order.reason;
  }

  /**
   * Critiqor's objection, if it has one. Unless it is guarding the session, there is nothing to wait for.
   * @param {Session} session
   * @param {Loose} question
   */
  ask(session, question) {
    const socket = this.#controls(session)?.socket;
    return socket ? ask(socket, { ...question, session: session.key }) : undefined;
  }

  /**
   * @param {Session} session
   * @param {string} state
   * @param {Order} order
   */
  #record(session, state, { reason, finding, dry_run }) {
    this.evidence.record(session, [transition(state, { reason, finding, dry_run })]);
  }

  /** @param {Session} session */
  #controls(session) {
    const known = this.#read.get(session);
    this.#read.delete(session);
    try {
      const path = this.evidence.destination.controlPath(session);
      const file = statSync(path, { throwIfNoEntry: false });
      if (!file || Date.now() - file.mtimeMs > LEASE_MS) return undefined;
      const stamp = `${file.ino} ${file.mtimeMs} ${file.size}`;
      /** @type {Controls} */
      const controls = known?.stamp === stamp ? known.controls : JSON.parse(readFileSync(path, "utf8"));
      if (controls.schema_version !== CONTROL_FORMAT_VERSION) return undefined;
      this.#read.set(session, { stamp, controls });
      return controls;
    } catch {
      return undefined; // orders that cannot be read are no orders
    }
  }
}

/**
 * @param {Session} session
 * @param {Controls | undefined} controls
 */
function ordersFor(session, controls) {
  return controls?.orders.filter((order) => order.session === session.key && order.turn === session.turn) ?? [];
}

/**
 * @param {string} _
 * @param {unknown} value
 */
function withSortedKeys(_, value) {
  if (!value || typeof value !== "object" || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
