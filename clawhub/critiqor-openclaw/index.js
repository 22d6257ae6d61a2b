import { existsSync } from "node:fs";
import { join } from "node:path";
import { abortAgentHarnessRun } from "openclaw/plugin-sdk/agent-harness-runtime";
import { initializeGlobalHookRunner } from "openclaw/plugin-sdk/hook-runtime";
import { getGlobalHookRunner } from "openclaw/plugin-sdk/plugin-runtime";
import { Evidence, runFolder, spool } from "./src/evidence.js";
import { HOOKS, Observer, REVISING_HOOK } from "./src/observer.js";

/** @import { Loose } from "./src/types.js" */

// OpenClaw loads and registers a plugin several times in one process, and all of them must share one memory.
const SHARED = Symbol.for("critiqor.observer");

export default {
  id: "critiqor",
  name: "Critiqor",
  /** @param {Loose} api */
  register(api) {
    if (api.registrationMode === "cli-metadata") return;
    // `openclaw chat` never starts the hook runner, so no hook would fire.
    if (!getGlobalHookRunner()) initializeGlobalHookRunner({ hooks: [], typedHooks: [], plugins: [] });

    const observer = sharedObserver(api);
    const revises = existsSync(join(process.env.CRITIQOR_RUN || ownFolder(api), "send-back"));
    for (const hook of revises ? [...HOOKS, REVISING_HOOK] : HOOKS) {
      api.on(hook, (/** @type {Loose} */ event, /** @type {Loose} */ context) => observer.hear(hook, event, context));
    }
    api.runtime.events?.onAgentEvent?.((/** @type {Loose} */ event) => observer.hearProgress(event));
  },
};

/** @param {Loose} api */
function ownFolder(api) {
  return join(api.runtime.state.resolveStateDir(), "critiqor");
}

/**
 * @param {Loose} api
 * @returns {Observer}
 */
function sharedObserver(api) {
  const host = {
    abort: abortAgentHarnessRun,
    /** @type {import("./src/types.js").Host["parentOf"]} */
    parentOf: (sessionKey, agentId) => api.runtime.agent.session.getSessionEntry({ agentId, sessionKey })?.spawnedBy,
  };
  const shared = /** @type {Record<symbol, Observer>} */ (/** @type {unknown} */ (globalThis));
  if (shared[SHARED]) {
    Object.assign(shared[SHARED].host, host); // an earlier registration's API may have been retired
    return shared[SHARED];
  }
  const run = process.env.CRITIQOR_RUN;
  const destination = run ? runFolder(run) : spool(join(ownFolder(api), "spool"));
  shared[SHARED] = new Observer(new Evidence(destination), host);
  shared[SHARED].start(api.runtime.version);
  return shared[SHARED];
}
