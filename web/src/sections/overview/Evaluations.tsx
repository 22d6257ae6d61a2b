import type { Evaluation, RunRecord } from "../../api/types";
import { percent, printable, words } from "../../text/format";
import type { Tone } from "../../text/labels";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { EventLinks } from "../../ui/Link";

const TONES: Record<Evaluation["status"], Tone> = {
  passed: "good",
  failed: "bad",
  not_judged: "warn",
  not_applicable: "neutral",
};

export function Evaluations({ record }: { record: RunRecord }) {
  const isStale = (evaluator: string) => record.stale_evaluators.includes(evaluator);
  return (
    <Card
      title="Evaluations"
      note="What the evaluators made of the answers. They do not change the trust score."
    >
      <ul class="entries">
        {record.evaluations.map(({ evaluator, status, score, reason, evidence, model }) => (
          <li key={evaluator}>
            <strong>{words(printable(evaluator))}</strong>
            <Badge tone={isStale(evaluator) ? "warn" : TONES[status]}>
              {isStale(evaluator) && "Out of date · "}
              {words(status)}
              {score !== null && ` · ${percent(score)}`}
            </Badge>
            <p class="note">
              {isStale(evaluator) && (
                <>
                  The run has changed since: <code>critiqor eval {record.run_id}</code> judges it again.{" "}
                </>
              )}
              {printable(reason)} {model && `Judged by ${printable(model)}. `}
              <EventLinks events={evidence} />
            </p>
          </li>
        ))}
      </ul>
    </Card>
  );
}
