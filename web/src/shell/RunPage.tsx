import { report } from "../api/source";
import type { Run } from "../state/useRun";
import { counted, dateAndTime, printable } from "../text/format";
import { faults } from "../text/labels";
import { Badge, StatusBadge } from "../ui/Badge";
import { Notice } from "../ui/Notice";
import { RunControls } from "./RunControls";
import { RUN_VIEWS, type RunView } from "./views";

const FILE_NAME = /(?<=^|[/\\])[^/\\]+\.\w+$/;
const LAST_FOLDER = /[^/\\]+(?=[/\\]*$)/;

export function RunPage({ run, view, problem }: { run: Run; view: RunView; problem?: string }) {
  const { Section } = RUN_VIEWS[view];
  const { title, agent, directory, source, metrics, findings } = run.diagnosis;
  const facts = [
    run.id,
    source.framework !== "generic" && source.framework,
    agent && `agent ${agent}`,
    directory?.match(LAST_FOLDER)?.[0],
    source.path?.match(FILE_NAME)?.[0],
    dateAndTime(metrics.started_at),
  ];
  return (
    <>
      <header class="page-head">
        <div>
          <h1 class="clipped" title={printable(title)}>
            {printable(title) || run.id}
          </h1>
          <p class="note clipped">{printable(facts.filter(Boolean).join("  ·  "))}</p>
        </div>
        {report ? (
          <Badge>{report.content ? "Exported report" : "Exported without prompts or outputs"}</Badge>
        ) : (
          <StatusBadge status={run.record.status} />
        )}
        <RunControls run={run} />
      </header>
      {problem && <Notice tone="bad" text={problem} />}
      {run.record.problems.map((text) => (
        <Notice tone="warn" text={text} />
      ))}
      <Section run={run} />
      <p class="unseen" aria-live="polite">
        {run.record.status === "live" && counted(faults(findings).length, "finding")}
      </p>
    </>
  );
}
