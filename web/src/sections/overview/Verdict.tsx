import type { OutcomeState } from "../../api/types";
import type { Run } from "../../state/useRun";
import { words } from "../../text/format";
import { OUTCOMES, READINESS, type Tone, verdictTone } from "../../text/labels";
import { Badge } from "../../ui/Badge";
import { Fix } from "../../ui/Fix";
import { Icon } from "../../ui/Icon";
import { EventLinks, Link } from "../../ui/Link";
import { Prose } from "../../ui/Prose";
import { ScoreRing } from "./ScoreRing";

/** A live run in which the agent has yet to act lacks evidence, but that is no cause for alarm. */
export function isWaiting({ record, diagnosis }: Run): boolean {
  return (
    record.status === "live" && diagnosis.readiness === "insufficient_evidence" && diagnosis.trust_score === 0
  );
}

function headline(state: OutcomeState, tone: Tone, live: boolean): string {
  if (state === "running" && live) return "Still at work";
  const isMarred = (state === "verified" || state === "answered") && (tone === "warn" || tone === "bad");
  return isMarred ? "Finished, but with faults" : OUTCOMES[state].headline;
}

export function Verdict({ run }: { run: Run }) {
  const { diagnosis } = run;
  const { readiness, trust_score, primary_diagnosis, root_cause } = diagnosis;
  const outcome = diagnosis.outcome?.state === "unknown" ? null : diagnosis.outcome;
  const tone = verdictTone(readiness, outcome?.state, diagnosis.failures.length);
  const live = run.record.status === "live";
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
  const tooEarlyToClear = live && !primary_diagnosis && tone !== "warn";
  return (
    <section class={`card verdict ${tone}`} aria-label="Verdict">
      <ScoreRing score={trust_score} />
      <div class="verdict-text">
        <div class="verdict-head">
          <h2>{outcome ? headline(outcome.state, tone, live) : READINESS[readiness].headline}</h2>
          {!tooEarlyToClear && <Badge tone={tone}>{words(diagnosis.readiness_text)}</Badge>}
        </div>
        {outcome && (
          <p class="lead">
            <Prose text={outcome.reason} /> <EventLinks events={outcome.evidence} />
          </p>
        )}
        <p class={primary_diagnosis || !outcome ? "lead" : "note"}>
          <Prose text={primary_diagnosis ?? diagnosis.executive_summary} />
        </p>
        {(primary_diagnosis || Boolean(outcome?.points)) && <Fix text={diagnosis.recommended_action} />}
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
