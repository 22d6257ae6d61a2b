// Times each hook of the plugin over a long scripted turn, and prints the milliseconds as JSON.

import { Rig, text } from "../tests/plugin/rig.mjs";

const STEPS = 5000;
const LINE = "src/orders/refund.py:41: amount = order.total - fees(order)  # see https://example.org/docs\n";
/** Of every twenty results, most are short, a few fill a screen, and one is as long as OpenClaw lets through. */
const SIZES = [...Array(14).fill(300), 2000, 2000, 2000, 8000, 8000, 32_000];

const cleanUps = [];
const rig = new Rig({ after: (cleanUp) => cleanUps.push(cleanUp) });
const times = [];
const hear = rig.observer.hear.bind(rig.observer);
rig.observer.hear = (...args) => {
  const start = performance.now();
  hear(...args);
  times.push(performance.now() - start);
};
rig.hook("before_agent_run");
for (let step = 0; step < STEPS; step++) {
  if (step % 500 === 0) rig.order({});
  const output = `${step} ${LINE.repeat(SIZES[step % SIZES.length] / LINE.length)}`;
  rig.step(`call${step}`, "exec", { command: `grep -rn amount src/${step}` }, text(output, { exitCode: 0 }));
}
cleanUps.forEach((cleanUp) => cleanUp());
console.log(JSON.stringify(times));
