import type { Diagnosis } from "../../api/types";
import { counted } from "../../text/format";
import { findingTitle, SEVERITY_TONE } from "../../text/labels";
import { Card } from "../../ui/Card";
import { Link } from "../../ui/Link";
import { Prose } from "../../ui/Prose";

const MOST_LISTED = 5;

export function LostPoints({ diagnosis }: { diagnosis: Diagnosis }) {
  const costly = diagnosis.findings.filter(({ impact }) => impact.points);
  return (
    <Card
      title="Where the points went"
      action={<span class="note">{diagnosis.trust_score} of 100 left</span>}
    >
      <div class="points-bar" aria-hidden="true">
        {diagnosis.trust_score > 0 && <span class="kept" style={{ flexGrow: diagnosis.trust_score }} />}
        {costly.map(({ id, severity, impact }) => (
          <span key={id} class={SEVERITY_TONE[severity]} style={{ flexGrow: impact.points }} />
        ))}
      </div>
      <ul class="points">
        {costly.slice(0, MOST_LISTED).map((finding) => (
          <li key={finding.id}>
            <Link class={SEVERITY_TONE[finding.severity]} to={{ view: "diagnosis", finding: finding.id }}>
              <strong>{findingTitle(finding)}</strong>
              <span class="note clipped">
                <Prose text={finding.summary} />
              </span>
              <span class="lost">−{finding.impact.points}</span>
            </Link>
          </li>
        ))}
      </ul>
      {costly.length > MOST_LISTED && (
        <Link to={{ view: "diagnosis" }}>{counted(costly.length - MOST_LISTED, "more incident")}</Link>
      )}
    </Card>
  );
}
