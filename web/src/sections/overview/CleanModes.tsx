import type { DetectorStatus } from "../../api/types";
import { counted } from "../../text/format";
import { MODES } from "../../text/labels";
import { Card } from "../../ui/Card";
import { Icon } from "../../ui/Icon";

/** For a run with no findings: what it was searched for. */
export function CleanModes({ detectors }: { detectors: DetectorStatus[] }) {
  const working = detectors.filter(({ error }) => !error).length;
  return (
    <Card title="No sign of" note={`${counted(working, "detector")} read the evidence.`}>
      <ul class="clean-modes">
        {Object.values(MODES)
          .filter(Boolean)
          .map((mode) => (
            <li key={mode}>
              <Icon name="check" />
              {mode}
            </li>
          ))}
      </ul>
    </Card>
  );
}
