import { report } from "../../api/source";
import type { Run } from "../../state/useRun";
import { printable, words } from "../../text/format";
import { findingTitle } from "../../text/labels";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Link } from "../../ui/Link";
import { Prose } from "../../ui/Prose";
import { UndoButton } from "../diagnosis/SilenceButton";

/** What the verdict does not count: silenced findings, and detectors that did not run. */
export function LeftOut({ run }: { run: Run }) {
  const { findings, switched_off, detectors } = run.diagnosis;
  const silenced = findings.filter(({ silenced }) => silenced);
  const off = [
    ...switched_off.map((name) => ({ name, why: "The settings switch this detector off." })),
    ...detectors.flatMap(({ name, error }) =>
      error ? [{ name, why: `This detector broke: ${error}` }] : [],
    ),
  ];
  if (!silenced.length && !off.length) return null;
  return (
    <Card title="Left out of this verdict">
      <ul class="entries">
        {silenced.map((finding) => (
          <li key={finding.id}>
            <Link to={{ view: "diagnosis", finding: finding.id }}>{findingTitle(finding)}</Link>
            <span class="actions">
              <Badge>Silenced</Badge>
              {!report && <UndoButton run={run} finding={finding} />}
            </span>
            <p class="note">
              <Prose text={finding.summary} /> Marked as intended: {printable(finding.silenced!)}
            </p>
          </li>
        ))}
        {off.map(({ name, why }) => (
          <li key={name}>
            <strong>{words(printable(name))}</strong>
            <Badge tone="warn">Switched off</Badge>
            <p class="note">{printable(why)}</p>
          </li>
        ))}
      </ul>
    </Card>
  );
}
