import { useEffect, useRef } from "preact/hooks";
import { report } from "../../api/source";
import type { ReportedFinding } from "../../api/types";
import type { Run } from "../../state/useRun";
import { counted, printable } from "../../text/format";
import { findingTitle, isEvidenceGap, MODES } from "../../text/labels";
import { Badge, SeverityBadge } from "../../ui/Badge";
import { Fix } from "../../ui/Fix";
import { EventLinks, Link } from "../../ui/Link";
import { Prose } from "../../ui/Prose";
import { SilenceButton, UndoButton } from "./SilenceButton";

interface Props {
  run: Run;
  finding: ReportedFinding;
  selected: boolean;
}

export function FindingCard({ run, finding, selected }: Props) {
  const { id, silenced, evidence } = finding;
  const card = useRef<HTMLElement>(null);
  useEffect(() => void (selected && card.current?.scrollIntoView({ block: "nearest" })), [selected]);

  return (
    <article
      ref={card}
      class={selected ? "card finding selected" : "card finding"}
      aria-label={findingTitle(finding)}
    >
      <header>
        {silenced ? <Badge>Silenced</Badge> : <SeverityBadge severity={finding.severity} />}
        <h2>
          <Link to={{ view: "diagnosis", finding: id }}>{findingTitle(finding)}</Link>
        </h2>
        {run.diagnosis.root_cause?.finding === id && <Badge tone="accent">Primary</Badge>}
        <span class="note mode">{MODES[finding.mode]}</span>
      </header>
      <p class={silenced ? "note" : "lead"}>
        <Prose text={finding.summary} />
      </p>
      <dl class="facts">
        <dt>Impact</dt>
        <dd>
          <Impact run={run} finding={finding} />
        </dd>
        {evidence.length > 0 && <dt>Evidence</dt>}
        {evidence.length > 0 && (
          <dd class="links">
            <EventLinks events={evidence} />
            {evidence.length > 1 && <Link to={{ view: "evidence", finding: id }}>List its evidence</Link>}
          </dd>
        )}
      </dl>
      {!silenced && <Fix text={finding.fix} />}
      {!silenced && !isEvidenceGap(finding) && (
        <div class="actions">
          <Link class="button" to={{ view: "why", finding: id }}>
            Why it happened
          </Link>
          {!report && <SilenceButton run={run} finding={finding} />}
        </div>
      )}
      {silenced && !report && (
        <div class="actions">
          <UndoButton run={run} finding={finding} />
        </div>
      )}
    </article>
  );
}

function Impact({ run, finding: { id, impact, incident, silenced } }: Omit<Props, "selected">) {
  if (silenced) return <>No points. Marked as intended: {printable(silenced)}</>;
  const lead = incident !== id && run.diagnosis.findings.find((other) => other.id === incident);
  return (
    <>
      {lead ? (
        <>
          Counted once, with the{" "}
          <Link to={{ view: "diagnosis", finding: lead.id }}>{findingTitle(lead).toLowerCase()}</Link> that it
          shares a cause with.
        </>
      ) : (
        `${counted(impact.points, "point")} off the trust score.`
      )}{" "}
      {impact.description}
    </>
  );
}
