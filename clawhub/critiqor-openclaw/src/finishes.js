// Sends a finish back. OpenClaw drops a revision once the turn may have had a side effect, and then the
// objection goes to the user with the reply, and to the agent with its next turn.

import { transition } from "./messages.js";

/** @import { Enforcer } from "./enforcer.js" */
/** @import { Session } from "./session.js" */
/** @import { Answer } from "./types.js" */
/**
 * @typedef {object} Finish
 * @property {object} reply
 * @property {string | undefined} turn
 * @property {Promise<Answer | undefined>} answer
 * @property {boolean} [noted]
 * @property {string} [remindedIn]
 */

export class Finishes {
  /** @type {WeakMap<Session, Finish>} */
  #latest = new WeakMap();

  /** @param {Enforcer} enforcer */
  constructor(enforcer) {
    this.enforcer = enforcer;
  }

  /** @param {Session} session */
  async revision(session) {
    const answer = await this.#finish(session)?.answer;
    if (answer) session.expectRevision();
    return answer && { action: "revise", reason: answer.reason };
  }

  /**
   * A turn that is being revised does not end, so an objection that stands here was not heard.
   * @param {Session} session
   */
  async noteIfUnheard(session) {
    const answer = await this.#finish(session)?.answer;
    if (answer) this.enforcer.evidence.record(session, [transition("guard_noted")]);
  }

  /**
   * @param {Session} session
   * @param {unknown} content of an outgoing message
   */
  async withNote(session, content) {
    const finish = this.#finish(session);
    const answer = await finish?.answer;
    if (!finish || !answer || finish.noted || typeof content !== "string") return undefined;
    finish.noted = true;
    return { content: `${content}\n\nNote from Critiqor: ${answer.details.summary}` };
  }

  /**
   * @param {Session} session
   * @param {string | undefined} turn the one whose prompt is being built
   */
  async reminder(session, turn) {
    const finish = this.#latest.get(session);
    if (!finish || finish.turn === turn || (finish.remindedIn ??= turn) !== turn) return undefined;
    const answer = await finish.answer;
    return answer && { prependContext: `About your last reply: ${answer.reason}` };
  }

  /**
   * Each reply is asked about once, by whichever hook comes first.
   * @param {Session} session
   */
  #finish(session) {
    const { finalReply: reply, turn } = session;
    if (!reply) return undefined;
    if (this.#latest.get(session)?.reply !== reply) {
      const answer = this.enforcer.ask(session, { moment: "finish", reply: reply.text });
      this.#latest.set(session, { reply, turn, answer: Promise.resolve(answer) });
    }
    return this.#latest.get(session);
  }
}
