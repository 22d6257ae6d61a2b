// The plugin's observer, writing into a temporary run folder, with hooks called as OpenClaw calls them.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Evidence, runFolder } from "../../clawhub/critiqor-openclaw/src/evidence.js";
import { Observer } from "../../clawhub/critiqor-openclaw/src/observer.js";

export const MAIN = "agent:main:main";
export const USAGE = { input: 900, output: 20, cacheRead: 400, cacheWrite: 0, cost: { total: 0.003 } };

export class Rig {
  aborted = [];
  parents = {};
  context = { sessionKey: MAIN, sessionId: "id-1", agentId: "main", runId: "turn-1", trigger: "user" };

  constructor(test, destination = runFolder) {
    this.folder = mkdtempSync(join(tmpdir(), "critiqor-plugin-"));
    test.after(() => rmSync(this.folder, { recursive: true, force: true }));
    const host = { abort: (id) => this.aborted.push(id), parentOf: (key) => this.parents[key] };
    this.observer = new Observer(new Evidence(destination(this.folder)), host);
  }

  hook(name, event = {}, context = {}) {
    return this.observer.hear(name, event, { ...this.context, ...context });
  }

  write(message, context) {
    return this.hook("before_message_write", { message }, context);
  }

  reply(content, more = {}) {
    this.write({ role: "assistant", content, model: "m", provider: "p", usage: USAGE, ...more });
  }

  /** One model call and the tool call that it asks for. Gives the answer of `before_tool_call`. */
  step(id, toolName, params, result = {}, during = () => {}) {
    this.hook("model_call_started", { model: "m" });
    this.hook("model_call_ended", { durationMs: 40, contextTokenBudget: 128000 });
    this.reply([{ type: "toolCall", id, name: toolName, arguments: params }]);
    const answer = this.hook("before_tool_call", { toolCallId: id, toolName, params });
    during();
    this.hook("after_tool_call", { toolCallId: id, toolName, params, result, durationMs: 7 });
    this.write({ role: "toolResult", toolCallId: id, toolName, ...result });
    return answer;
  }

  order(controls) {
    const fields = { schema_version: 1, stopped: null, orders: [], ...controls };
    writeFileSync(join(this.folder, "control.json"), JSON.stringify(fields));
  }

  events(...kinds) {
    const lines = readFileSync(join(this.folder, "events.jsonl"), "utf8").split("\n").filter(Boolean);
    const events = lines.map((line) => JSON.parse(line));
    return events.filter((event) => kinds.length === 0 || kinds.includes(event.state ?? event.type));
  }
}

export function text(value, details = {}) {
  return { content: [{ type: "text", text: value }], details };
}
