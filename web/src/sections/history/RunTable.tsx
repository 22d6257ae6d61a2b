import type { RunSummary } from "../../api/types";
import { amend, useRoute } from "../../state/route";
import { compact, dateAndTime, dollars, printable } from "../../text/format";
import { READINESS } from "../../text/labels";
import { Badge, StatusBadge } from "../../ui/Badge";
import { Icon } from "../../ui/Icon";
import { Link } from "../../ui/Link";
import { Prose } from "../../ui/Prose";

const NONE = "–";

export function RunTable({ runs }: { runs: RunSummary[] }) {
  return (
    <div class="card runs">
      <table aria-label="Runs">
        <thead>
          <tr>
            <Heading by="trust_score" label="Trust" />
            <Heading by="run" label="Run" class="wide" />
            <Heading by="incidents" label="Incidents" class="numeric optional" />
            <Heading by="tokens" label="Tokens" class="numeric optional" />
            <Heading by="cost" label="Cost" class="numeric optional" />
            <Heading by="started_at" label="Started" class="numeric optional" />
          </tr>
        </thead>
        <tbody>
          {runs.map((run) => (
            <RunRow key={run.run_id} run={run} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Heading({ by, label, class: classes }: { by: string; label: string; class?: string }) {
  const { sort = "run", order = "desc" } = useRoute();
  const direction = order === "asc" ? "ascending" : "descending";
  const next = sort === by && order === "desc" ? "asc" : "desc";
  return (
    <th class={classes} aria-sort={sort === by ? direction : undefined}>
      <button onClick={() => amend({ sort: by, order: next, page: undefined })}>
        {label}
        {sort === by && <Icon name="arrow" />}
      </button>
    </th>
  );
}

function RunRow({ run }: { run: RunSummary }) {
  const readiness = run.readiness && READINESS[run.readiness];
  const outcome =
    run.problem ??
    run.primary_diagnosis ??
    (readiness ? "No fault found." : "Open it to see its diagnosis so far.");
  return (
    <tr>
      <td>
        <span class={`score ${readiness?.tone ?? "neutral"}`} title={readiness?.label}>
          {run.trust_score ?? NONE}
        </span>
      </td>
      <td class="wide">
        <div class="run-name">
          <Link class="clipped" to={{ run_id: run.run_id }}>
            <span class="note">{run.run_id}</span> {printable(run.title)}
          </Link>
          {run.problem ? (
            <Badge tone="warn">Unreadable</Badge>
          ) : (
            run.status !== "finalized" && <StatusBadge status={run.status} />
          )}
        </div>
        <p class="note clipped">
          <Prose text={outcome} />
        </p>
      </td>
      <td class="numeric optional">{run.incidents ?? NONE}</td>
      <td class="numeric optional">{run.tokens === null ? NONE : compact(run.tokens)}</td>
      <td class="numeric optional">{run.cost === null ? NONE : dollars(run.cost)}</td>
      <td class="numeric optional note">{dateAndTime(run.started_at)}</td>
    </tr>
  );
}
