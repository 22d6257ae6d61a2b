import assert from "node:assert/strict";
import { utimesSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { MAIN, Rig } from "./rig.mjs";

const REFUSAL = {
  act: "refuse",
  finding: "loop-e1",
  session: MAIN,
  turn: "turn-1",
  reason: "You are repeating yourself.",
  calls: [{ tool: "exec", starts: '{"command":"fetch ', ends: '","timeout":5}' }],
  dry_run: false,
};
const LOOPING = { timeout: 5, command: "fetch 41" };

function started(t, controls) {
  const rig = new Rig(t);
  rig.hook("before_agent_run");
  rig.order(controls);
  return rig;
}

test("only the looping call of that turn is refused", (t) => {
  const rig = started(t, { orders: [REFUSAL] });
  assert.deepEqual(rig.step("c1", "exec", LOOPING), { block: true, blockReason: REFUSAL.reason });
  assert.equal(rig.step("c2", "exec", { command: "ls", timeout: 5 }), undefined);
  rig.hook("before_agent_run", {}, { runId: "turn-2" });
  assert.equal(rig.step("c3", "exec", LOOPING), undefined);
  assert.equal(rig.events("guard_blocked").length, 1);
});

test("an order to end aborts the turn, and is recorded once", (t) => {
  const rig = started(t, { orders: [{ ...REFUSAL, act: "end" }] });
  assert.equal(rig.step("c1", "read", {}).block, true);
  assert.equal(rig.aborted[0], "id-1");
  assert.equal(rig.events("guard_stopped").length, 1);
});

test("a dry run records and does nothing", (t) => {
  const rig = started(t, { orders: [REFUSAL, { ...REFUSAL, act: "end" }].map((order) => ({ ...order, dry_run: true })) });
  assert.equal(rig.step("c1", "exec", LOOPING), undefined);
  assert.deepEqual(rig.aborted, []);
  assert.deepEqual(rig.events("guard_blocked", "guard_stopped").map((event) => event.details.dry_run), [true, true]);
});

test("a stopped run takes no new turn", (t) => {
  const rig = started(t, { stopped: "Over budget." });
  assert.match(rig.hook("before_agent_run", {}, { runId: "turn-2" }).message, /Over budget/);
});

test("orders that are stale, damaged or of a newer format are no orders", (t) => {
  const spoilers = [
    (path) => utimesSync(path, 1, 1),
    (path) => writeFileSync(path, "{"),
    (path) => writeFileSync(path, JSON.stringify({ schema_version: 2, stopped: "Stop." })),
  ];
  for (const spoil of spoilers) {
    const rig = started(t, { stopped: "Stop." });
    spoil(join(rig.folder, "control.json"));
    assert.equal(rig.step("c1", "exec", LOOPING), undefined);
    assert.deepEqual(rig.aborted, []);
  }
});

/** A stand-in for Critiqor that gives every question the same answer. */
async function objecting(t, answer) {
  const rig = new Rig(t);
  const socket = join(rig.folder, "hooks.sock");
  const server = createServer({ allowHalfOpen: true }, (line) => line.resume().on("end", () => answer && line.end(answer)));
  await new Promise((listening) => server.listen(socket, listening));
  t.after(() => server.close());
  process.env.CRITIQOR_HOOK_SECONDS = answer ? "120" : "0.05";
  rig.hook("before_agent_run");
  rig.order({ socket });
  return rig;
}

const SENT_BACK = JSON.stringify({ act: "send_back", reason: "[Critiqor] They failed.", details: { summary: "A test fails." } });

test("a revision that is honoured leaves no note and no reminder", async (t) => {
  const rig = await objecting(t, SENT_BACK);
  rig.reply("All tests pass.");
  assert.deepEqual(await rig.hook("before_agent_finalize"), { action: "revise", reason: "[Critiqor] They failed." });
  rig.order({});
  rig.reply("One test fails.");
  await rig.hook("agent_end", { success: true });
  assert.equal(await rig.hook("message_sending", { content: "One test fails." }), undefined);
  assert.equal(await rig.hook("before_prompt_build", {}, { runId: "turn-2" }), undefined);
  assert.deepEqual(rig.events("guard_noted"), []);
});

test("an objection that is dropped goes out with the reply once, and into the next turn only", async (t) => {
  const rig = await objecting(t, SENT_BACK);
  rig.reply("All tests pass.");
  await rig.hook("agent_end", { success: true });
  const sending = () => rig.hook("message_sending", { content: "All tests pass." });
  assert.deepEqual([await sending(), await sending()], [{ content: "All tests pass.\n\nNote from Critiqor: A test fails." }, undefined]);
  assert.match((await rig.hook("before_prompt_build", {}, { runId: "turn-2" })).prependContext, /They failed/);
  assert.equal(await rig.hook("before_prompt_build", {}, { runId: "turn-3" }), undefined);
  assert.equal(rig.events("guard_noted").length, 1);
});

test("a call runs unless Critiqor answers with an objection", async (t) => {
  for (const answer of [undefined, "{", "{}"]) assert.equal(await (await objecting(t, answer)).step("c1", "exec", {}), undefined);
  const rig = await objecting(t, JSON.stringify({ act: "refuse", reason: "No." }));
  assert.deepEqual(await rig.step("c1", "exec", {}), { block: true, blockReason: "No." });
});
