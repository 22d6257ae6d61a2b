import type { ComponentChildren } from "preact";
import type { Diagnosis, RowDetail } from "../../api/types";
import { clockFor, duration, number, printable } from "../../text/format";
import { findingTitle, findingTone, sessionNames } from "../../text/labels";
import { CopyButton } from "../../ui/CopyButton";
import { Link } from "../../ui/Link";
import { Prose } from "../../ui/Prose";

const MOST_CITATIONS = 3;

interface Props {
  detail: RowDetail;
  diagnosis: Diagnosis;
  children: ComponentChildren;
}

export function RowContent({ detail: { row, blocks, facts, raw }, diagnosis, children }: Props) {
  const citing = diagnosis.findings.filter(({ evidence }) => row.events.some((id) => evidence.includes(id)));
  const took = row.duration_ms !== null && `took ${duration(row.duration_ms / 1000)}`;
  const place = [
    row.events.join(" and "),
    clockFor(diagnosis.metrics)(row.time),
    diagnosis.metrics.sessions.length > 1 && sessionNames(diagnosis.metrics.sessions).get(row.session),
    took,
  ];
  const lines = Object.entries(facts);
  return (
    <>
      <p class="note">{place.filter(Boolean).join(" · ")}</p>
      {citing.slice(0, MOST_CITATIONS).map((finding) => (
        <Link class={`citation ${findingTone(finding)}`} to={{ view: "diagnosis", finding: finding.id }}>
          <strong>{findingTitle(finding)}.</strong> <Prose text={finding.summary} />
        </Link>
      ))}
      {blocks.map(({ title, text, speech, size }) => (
        <div class="block">
          <h3 class="eyebrow">{title}</h3>
          <pre class={speech ? "speech" : undefined}>{printable(text)}</pre>
          {size !== null && <p class="note">Cut when recorded. The whole was {number(size)} characters.</p>}
        </div>
      ))}
      {children}
      {lines.length > 0 && (
        <dl class="facts">{lines.map(([name, value]) => [<dt>{name}</dt>, <dd>{printable(value)}</dd>])}</dl>
      )}
      <details class="block">
        <summary>Raw JSON</summary>
        <pre>{printable(raw)}</pre>
        <CopyButton text={raw} label="Copy JSON" />
      </details>
    </>
  );
}
