import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { spool } from "../../clawhub/critiqor-openclaw/src/evidence.js";
import { HOOKS } from "../../clawhub/critiqor-openclaw/src/observer.js";
import { MAIN, Rig, text, USAGE } from "./rig.mjs";

const kinds = (events) => events.map((event) => event.state ?? event.type);

test("a step is recorded once, its tokens first", (t) => {
  const rig = new Rig(t);
  rig.hook("before_agent_run");
  rig.hook("llm_input", { systemPrompt: "<skill>\n <name>greet</name>", tools: [{ name: "exec" }] });
  rig.step("c1", "exec", { command: "false" }, text("no", { status: "completed", exitCode: 1 }));
  rig.hook("agent_end", { success: true });
  rig.hook("llm_output", { usage: USAGE, harnessId: "openclaw" });

  assert.equal(
    kinds(rig.events()).join(" "),
    "turn_start context_event skill_event model_start token_usage tool_call tool_output turn_end",
  );
  const [usage, output] = rig.events("token_usage", "tool_output");
  assert.partialDeepStrictEqual(usage, { input: 900, cache_read: 400, cost: 0.003, context_window: 128000 });
  assert.partialDeepStrictEqual(output, { call_id: "c1", exit_code: 1, duration_ms: 7, session: MAIN, turn: "turn-1" });
});

test("thinking is never recorded, and a price of zero is unknown", (t) => {
  const rig = new Rig(t);
  const content = [{ type: "thinking", thinking: "private" }, { type: "text", text: "Hello" }];
  rig.reply(content, { usage: { ...USAGE, cost: { total: 0 } } });
  assert.doesNotMatch(JSON.stringify(rig.events()), /private|cost/);
  assert.equal(rig.events("message")[0].text, "Hello");
});

test("a wrapped call is one call, of the tool inside", (t) => {
  const rig = new Rig(t);
  const inner = { toolCallId: "tool_search_code:c1:memory_search:1", toolName: "memory_search", params: { query: "q" } };
  const found = text("{}", { results: [], disabled: true, error: "index is broken" });
  rig.step("c1", "tool_call", { id: "openclaw:core:memory_search", args: { query: "q" } }, text("wrapper", { result: found }), () => {
    rig.hook("before_tool_call", inner);
    rig.hook("after_tool_call", { ...inner, result: found });
  });
  const events = rig.events("tool_call", "tool_output", "memory_event");
  assert.equal(events.length, 3);
  assert.partialDeepStrictEqual(events, [
    { tool: "memory_search", args: { query: "q" } },
    { tool: "memory_search", text: "{}" },
    { action: "search", status: "unavailable", text: "index is broken" },
  ]);
});

test("a backgrounded command is running, and a provider may reuse call ids", (t) => {
  const rig = new Rig(t);
  rig.step("c1", "exec", { command: "make" }, text("still running", { status: "running" }));
  rig.step("c1", "exec", { command: "ls" }, text("a"));
  assert.deepEqual(rig.events("tool_output").map((event) => event.status), ["running", "ok"]);
  assert.equal(rig.events("tool_call").length, 2);
});

test("a harness with its own transcript is recorded from the hooks, and not again from its mirror", (t) => {
  const rig = new Rig(t);
  const call = { toolCallId: "c1", toolName: "exec", params: { command: "ls" } };
  rig.hook("before_tool_call", call);
  rig.hook("after_tool_call", { ...call, error: "denied" });
  rig.hook("llm_output", { usage: USAGE, harnessId: "other", assistantTexts: ["Done"] });
  rig.reply([{ type: "toolCall", id: "c1", name: "exec", arguments: call.params }], { usage: {} });
  rig.write({ role: "toolResult", toolCallId: "c1", toolName: "exec", ...text("denied") });
  assert.deepEqual(kinds(rig.events()), ["tool_call", "tool_output", "token_usage", "message"]);
  assert.equal(rig.events("token_usage")[0].summed, true);
});

test("a retry repeats neither the request nor any tokens", (t) => {
  const rig = new Rig(t);
  for (const reply of [{ stopReason: "error", errorMessage: "529 busy", usage: { input: 0 } }, {}]) {
    rig.hook("before_agent_run");
    rig.write({ role: "user", content: "Hello" });
    rig.hook("model_call_started", { model: "m" });
    rig.reply([], reply);
    rig.hook("agent_end", { success: true });
  }
  const events = rig.events("message", "error_event", "retry_event", "token_usage");
  assert.deepEqual(kinds(events), ["message", "error_event", "retry_event", "token_usage"]);
  assert.equal(events[1].status_code, 529);
  assert.deepEqual(rig.events("turn_end").map((event) => event.details.outcome), ["error", "ok"]);
});

test("a request that is stored early belongs to the turn that it begins", (t) => {
  const rig = new Rig(t);
  rig.hook("before_agent_run", {}, { trigger: "heartbeat" });
  rig.hook("agent_end", { success: true });
  rig.write({ role: "user", content: "Hello" });
  rig.hook("before_agent_run", {}, { runId: "turn-2", workspaceDir: "/work" });
  assert.partialDeepStrictEqual(rig.events("message"), [{ text: "Hello", turn: "turn-2", trigger: "user", cwd: "/work" }]);
});

test("an incognito session leaves nothing on disk", (t) => {
  const rig = new Rig(t);
  rig.context.sessionKey = "agent:main:dashboard:incognito-1";
  rig.step("c1", "exec", { command: "ls" });
  assert.deepEqual(readdirSync(rig.folder), []);
});

test("nothing is written after the seal, and the file is the owner's alone", (t) => {
  const rig = new Rig(t);
  rig.hook("session_start");
  writeFileSync(join(rig.folder, "session.json"), "{}");
  rig.hook("before_agent_run");
  assert.deepEqual(kinds(rig.events()), ["session_start"]);
  assert.equal(statSync(join(rig.folder, "events.jsonl")).mode & 0o777, 0o600);
});

test("a failed write never reaches the agent, and is admitted afterwards", (t) => {
  const rig = new Rig(t);
  mkdirSync(join(rig.folder, "events.jsonl"));
  assert.equal(rig.step("c1", "exec", {}), undefined);
  rmSync(join(rig.folder, "events.jsonl"), { recursive: true });
  rig.hook("agent_end", { success: true });
  assert.deepEqual(kinds(rig.events()), ["capture_gap", "turn_end"]);
});

test("no hook throws or blocks, whatever it is handed", async (t) => {
  const rig = new Rig(t);
  const circle = {};
  circle.params = circle.message = circle.content = circle;
  for (const hook of HOOKS) {
    for (const odd of [undefined, null, 7, {}, circle, { message: { role: "assistant", content: [null, 1n] } }]) {
      for (const answer of [await rig.observer.hear(hook, odd, rig.context), await rig.observer.hear(hook, {}, odd)]) {
        assert.ok(answer === undefined || answer.outcome === "pass", hook);
      }
    }
  }
});

test("each session is spooled apart, with its sub-agents", (t) => {
  const rig = new Rig(t, (folder) => spool(join(folder, "spool")));
  rig.parents["agent:main:subagent:1"] = MAIN;
  for (const sessionKey of ["agent:main:subagent:1", MAIN, "agent:main:other"]) rig.hook("before_agent_run", {}, { sessionKey });
  const folder = join(rig.folder, "spool");
  const files = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8").trim().split("\n"));
  const [alone, family] = files.sort((a, b) => a.length - b.length);
  assert.equal(alone.length, 1);
  assert.partialDeepStrictEqual(family.map((line) => JSON.parse(line)), [{ parent: MAIN, trigger: "subagent" }, { session: MAIN }]);
  assert.equal(statSync(folder).mode & 0o777, 0o700);
});

test("a spool that nobody reads stops growing", (t) => {
  const rig = new Rig(t, (folder) => spool(folder, 10));
  writeFileSync(join(rig.folder, "old.jsonl"), "more than ten bytes");
  rig.hook("before_agent_run");
  const [mark, ...others] = readdirSync(rig.folder).filter((name) => name !== "old.jsonl");
  assert.deepEqual([mark.endsWith(".gap"), statSync(join(rig.folder, mark)).size, others], [true, 0, []]);
});
