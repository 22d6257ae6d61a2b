import type { Readiness } from "../../api/types";
import type { Run } from "../../state/useRun";
import { READINESS } from "../../text/labels";
import { Badge } from "../../ui/Badge";
import { Fix } from "../../ui/Fix";
import { Icon } from "../../ui/Icon";
import { Link } from "../../ui/Link";
import { Prose } from "../../ui/Prose";
import { ScoreRing } from "./ScoreRing";

const LIVE_HEADLINES: Partial<Record<Readiness, string>> = {
  safe_to_deploy: "Still at work",
  unsafe_for_production: "This run is going wrong",
};

/** A live run in which the agent has yet to act lacks evidence, but that is no cause for alarm. */
export function isWaiting({ record, diagnosis }: Run): boolean {
  return (
    record.status === "live" && diagnosis.readiness === "insufficient_evidence" && diagnosis.trust_score === 0
  );
}

export function Verdict({ run }: { run: Run }) {
  const { readiness, trust_score, primary_diagnosis, executive_summary, recommended_action, root_cause } =
    run.diagnosis;
  const { label, headline, tone } = READINESS[readiness];
  const live = run.record.status === "live";
  const tooEarlyToClear = live && readiness === "safe_to_deploy";
  if (isWaiting(run)) {
    return (
      <section class="card verdict neutral" aria-label="Verdict">
        <ScoreRing score={null} />
        <div class="verdict-text">
          <h2>Waiting for the agent</h2>
          <p class="lead">It has not replied or called a tool yet. Findings will appear here as it works.</p>
        </div>
      </section>
    );
  }
  return (
    <section class={`card verdict ${tone}`} aria-label="Verdict">
      <ScoreRing score={trust_score} />
      <div class="verdict-text">
        <div class="verdict-head">
          <h2>{(live && LIVE_HEADLINES[readiness]) || headline}</h2>
          {!tooEarlyToClear && <Badge tone={tone}>{label}</Badge>}
        </div>
        <p class="lead">
          <Prose text={primary_diagnosis ?? executive_summary} />
        </p>
        {primary_diagnosis && <Fix text={recommended_action} />}
        {root_cause && (
          <div class="actions">
            <Link class="button primary" to={{ view: "evidence", event: root_cause.event }}>
              See the evidence <Icon name="arrow" />
            </Link>
            <Link class="button" to={{ view: "diagnosis" }}>
              All findings
            </Link>
          </div>
        )}
      </div>
    </section>
  );
}
