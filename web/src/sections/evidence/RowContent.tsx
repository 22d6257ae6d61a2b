import type { ComponentChildren } from "preact";
import type { Diagnosis, RowDetail } from "../../api/types";
import { clock, duration, number, printable } from "../../text/format";
import { findingTitle, findingTone, sessionNames } from "../../text/labels";
import { CopyButton } from "../../ui/CopyButton";
import { Link } from "../../ui/Link";
import { Prose } from "../../ui/Prose";
import { blocksOf, factsOf } from "./content";

const MOST_CITATIONS = 3;

interface Props {
  detail: RowDetail;
  diagnosis: Diagnosis;
  children: ComponentChildren;
}

export function RowContent({ detail: { row, events }, diagnosis, children }: Props) {
  const citing = diagnosis.findings.filter(({ evidence }) => row.events.some((id) => evidence.includes(id)));
  const took = row.duration_ms !== null && `took ${duration(row.duration_ms / 1000)}`;
  const place = [
    row.events.join(" and "),
    clock(row.time),
    diagnosis.metrics.sessions.length > 1 && sessionNames(diagnosis.metrics.sessions).get(row.session),
    took,
  ];
  const facts = [...new Map(events.flatMap(factsOf))];
  const raw = JSON.stringify(events.length > 1 ? events : events[0], null, 2);
  return (
    <>
      <p class="note">{place.filter(Boolean).join(" · ")}</p>
      {citing.slice(0, MOST_CITATIONS).map((finding) => (
        <Link class={`citation ${findingTone(finding)}`} to={{ view: "diagnosis", finding: finding.id }}>
          <strong>{findingTitle(finding)}.</strong> <Prose text={finding.summary} />
        </Link>
      ))}
      {events.flatMap((event) =>
        blocksOf(event).map(({ title, text }) => (
          <div class="block">
            <h3 class="eyebrow">{title}</h3>
            <pre class={event.type === "message" ? "speech" : undefined}>{printable(text)}</pre>
            {typeof event.size === "number" && (
              <p class="note">Cut when recorded. The whole was {number(event.size)} characters.</p>
            )}
          </div>
        )),
      )}
      {children}
      {facts.length > 0 && (
        <dl class="facts">{facts.map(([name, value]) => [<dt>{name}</dt>, <dd>{printable(value)}</dd>])}</dl>
      )}
      <details class="block">
        <summary>Raw JSON</summary>
        <pre>{printable(raw)}</pre>
        <CopyButton text={raw} label="Copy JSON" />
      </details>
    </>
  );
}
