import assert from "node:assert/strict";
import { utimesSync, writeFileSync } from "node:fs";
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
