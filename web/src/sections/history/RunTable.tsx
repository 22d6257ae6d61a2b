import type { RunSummary } from "../../api/types";
import { amend, useRoute } from "../../state/route";
import { compact, date, dateAndTime, dayAndHour, dollars, printable, words } from "../../text/format";
import { verdictTone } from "../../text/labels";
import { Badge, OutcomeBadge, StatusBadge } from "../../ui/Badge";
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
            <th class="roomy-only">Agent, project</th>
            <Heading by="incidents" label="Faults" class="roomy-only" />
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
  const tone = run.readiness ? verdictTone(run.readiness, run.outcome, run.incidents ?? 0) : "neutral";
  const faults = run.faults.map(({ name }) => words(printable(name)));
  const [agent, project] = [printable(run.agent_name), printable(run.project ?? "")];
  const story = run.problem ?? run.primary_diagnosis ?? run.outcome_reason ?? words(run.readiness_text ?? "");
  return (
    <tr>
      <td>
        <span class={`score ${tone}`} title={words(run.readiness_text ?? "")}>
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
        <div class="run-state">
          <OutcomeBadge state={run.outcome} troubled={run.needs_look} />
          <p class="note clipped">
            <Prose text={story} />
          </p>
        </div>
        <p class="note clipped narrow-only">{[agent, project, ...faults].filter(Boolean).join(" · ")}</p>
      </td>
      <Names lines={[agent, project]} />
      <Names lines={[faults[0] ?? NONE, faults.slice(1).join(", ")]} />
      <td class="numeric optional">{run.tokens === null ? NONE : compact(run.tokens)}</td>
      <td class="numeric optional">
        {run.known_cost === null ? NONE : dollars(run.known_cost, run.cost === null)}
      </td>
      <td class="numeric optional note" title={dateAndTime(run.started_at)}>
        {run.started_at === null ? "Undated" : recently(run.started_at)}
      </td>
    </tr>
  );
}

function Names({ lines: [first, second] }: { lines: string[] }) {
  return (
    <td class="roomy-only">
      <p class="names clipped">{first}</p>
      <p class="names note clipped">{second}</p>
    </td>
  );
}

/** The year is left out while it is this one, and the hour once it is not. */
function recently(seconds: number): string {
  const isThisYear = new Date(seconds * 1000).getFullYear() === new Date().getFullYear();
  return isThisYear ? dayAndHour(seconds) : date(seconds);
}
