// Puts a question to Critiqor, and gives up soon enough that the agent hardly notices a dead or stuck one.

import { connect } from "node:net";

/** @import { Answer, Loose } from "./types.js" */

const PROTOCOL = 1;
/** The question is in Critiqor's own words, and needs no agent's hooks to translate it. */
const OBSERVER = "-";
const PATIENCE_SECONDS = 0.8;

/**
 * Never rejects: whatever goes wrong, there is no objection.
 * @param {string} socket
 * @param {Loose} question critiqor/hooks.py defines it
 * @returns {Promise<Answer | undefined>}
 */
export function ask(socket, question) {
  const patience = Number(process.env.CRITIQOR_HOOK_SECONDS) || PATIENCE_SECONDS;
  const said = `${PROTOCOL} ${OBSERVER} ${Date.now() / 1000 + patience}\n${JSON.stringify(question)}`;
  return new Promise((resolve) => {
    let received = "";
    const line = connect({ path: socket, allowHalfOpen: true }).setEncoding("utf8").end(said);
    const timer = setTimeout(() => line.destroy(), patience * 1000);
    line.on("data", (text) => (received += text));
    line.on("error", () => {});
    line.on("close", () => (clearTimeout(timer), resolve(received)));
  })
    .then((received) => JSON.parse(received))
    .then((answer) => (answer.act ? answer : undefined))
    .catch(() => undefined);
}
