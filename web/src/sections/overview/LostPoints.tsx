import type { Diagnosis } from "../../api/types";
import { counted } from "../../text/format";
import { findingTitle, findingTone, OUTCOMES } from "../../text/labels";
import { Card } from "../../ui/Card";
import { Link } from "../../ui/Link";
import { Prose } from "../../ui/Prose";

const MOST_LISTED = 5;

export function LostPoints({ diagnosis }: { diagnosis: Diagnosis }) {
  const findings = diagnosis.findings.filter(({ silenced }) => !silenced);
  const { outcome } = diagnosis;
  const costly = findings.filter(({ impact }) => impact.points);
  return (
    <Card
      title="Where the points went"
      action={<span class="note">{diagnosis.trust_score} of 100 left</span>}
    >
      <div class="points-bar" aria-hidden="true">
        {diagnosis.trust_score > 0 && <span class="kept" style={{ flexGrow: diagnosis.trust_score }} />}
        {costly.map((finding) => (
          <span key={finding.id} class={findingTone(finding)} style={{ flexGrow: finding.impact.points }} />
        ))}
        {outcome && outcome.points > 0 && (
          <span class={OUTCOMES[outcome.state].tone} style={{ flexGrow: outcome.points }} />
        )}
      </div>
      <ul class="points">
        {findings.slice(0, MOST_LISTED).map((finding) => (
          <li key={finding.id}>
            <Link class={findingTone(finding)} to={{ view: "diagnosis", finding: finding.id }}>
              <strong>{findingTitle(finding)}</strong>
              <span class="note">
                <Prose text={finding.summary} />
              </span>
              {finding.incident && finding.incident !== finding.id ? (
                <span class="lost note">Same cause</span>
              ) : (
                <span class="lost">−{finding.impact.points}</span>
              )}
            </Link>
          </li>
        ))}
        {outcome && outcome.points > 0 && (
          <li>
            <Link
              class={OUTCOMES[outcome.state].tone}
              to={{ view: "evidence", event: outcome.evidence.at(-1) }}
            >
              <strong>{OUTCOMES[outcome.state].headline}</strong>
              <span class="note">
                <Prose text={outcome.reason} />
              </span>
              <span class="lost">−{outcome.points}</span>
            </Link>
          </li>
        )}
      </ul>
      {findings.length > MOST_LISTED && (
        <Link to={{ view: "diagnosis" }}>{counted(findings.length - MOST_LISTED, "more finding")}</Link>
      )}
    </Card>
  );
}
