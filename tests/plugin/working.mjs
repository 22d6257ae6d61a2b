// Stands in for OpenClaw around the real plugin: makes as many calls as each line of input says, and answers it.

import { createInterface } from "node:readline";
import { runFolder, spool } from "../../clawhub/critiqor-openclaw/src/evidence.js";
import { Rig, text } from "./rig.mjs";

const { CRITIQOR_RUN, OPENCLAW_STATE_DIR } = process.env;
const destination = CRITIQOR_RUN ? runFolder(CRITIQOR_RUN) : spool(`${OPENCLAW_STATE_DIR}/critiqor/spool`);
const rig = new Rig({ after: (cleanup) => process.on("exit", cleanup) }, () => destination);
let made = 0;
rig.observer.start("0");
rig.hook("before_agent_run");
for await (const calls of createInterface(process.stdin)) {
  for (const last = made + Number(calls); made < last; made++) rig.step(`c${made}`, "read", { path: `${made}.py` }, text("Text"));
  console.log(`Process ${process.pid} worked.`);
}
