import type { Diagnosis, Mode } from "../../api/types";
import { counted } from "../../text/format";
import { MODES, workingDetectors } from "../../text/labels";
import { Card } from "../../ui/Card";
import { Icon } from "../../ui/Icon";

/** No evidence is not health: a mode gets its tick only if the run holds the events that would show it. */
const SHOWN_BY: Record<Exclude<Mode, "other">, { type: string; lacking: string }> = {
  infinite_tool_loop: { type: "tool_call", lacking: "no tool calls" },
  ignoring_tool_outputs: { type: "tool_output", lacking: "no tool results" },
  context_pollution: { type: "message", lacking: "no messages" },
  cost_explosion: { type: "token_usage", lacking: "no token counts" },
  memory_degradation: { type: "memory_event", lacking: "no memory use" },
  skill_failure: { type: "skill_event", lacking: "no skill use" },
};

/** For a run with no findings: what it was searched for. */
export function CleanModes({ diagnosis }: { diagnosis: Diagnosis }) {
  // A detector can report any mode, so with one missing no mode is in the clear.
  const whole = !diagnosis.switched_off.length && workingDetectors(diagnosis) === diagnosis.detectors.length;
  const clear = whole ? "No sign of it" : "Checked in part: not every detector ran";
  return (
    <Card
      title="What was checked"
      note={`${counted(workingDetectors(diagnosis), "detector")} looked for known faults. That does not prove the answer right.`}
    >
      <ul class="clean-modes">
        {Object.entries(SHOWN_BY).map(([mode, { type, lacking }]) => {
          const recorded = Boolean(diagnosis.metrics.events_by_type[type]);
          return (
            <li key={mode} class={recorded && whole ? "clear" : undefined}>
              <Icon name={recorded && whole ? "check" : "dash"} />
              {MODES[mode as Mode]}
              <span class="note">{recorded ? clear : `Little to go on: ${lacking}`}</span>
            </li>
          );
        })}
      </ul>
    </Card>
  );
}
