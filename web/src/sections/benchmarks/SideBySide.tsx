import type { ComponentChildren } from "preact";
import { server } from "../../api/server";
import type { Diagnosis, RunSummary } from "../../api/types";
import { useRoute } from "../../state/route";
import { useLoaded } from "../../state/useLoaded";
import { dollars, number, percent, printable, runNumber, UNKNOWN, words } from "../../text/format";
import { faults, READINESS } from "../../text/labels";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Choice } from "../../ui/Filters";
import { Link } from "../../ui/Link";
import { Notice } from "../../ui/Notice";
import { Prose } from "../../ui/Prose";

const MEASURES: Record<string, (run: Diagnosis) => ComponentChildren> = {
  Request: ({ title }) => printable(title) || UNKNOWN,
  "Trust score": ({ trust_score }) => <strong>{trust_score}</strong>,
  Readiness: ({ readiness }) => <Badge tone={READINESS[readiness].tone}>{READINESS[readiness].label}</Badge>,
  Diagnosis: ({ primary_diagnosis }) => <Prose text={primary_diagnosis ?? "No fault found."} />,
  Findings: ({ findings }) => faults(findings).length,
  Difficulty: ({ benchmark }) => words(benchmark.difficulty_tier),
  "Tool calls": ({ metrics }) =>
    `${number(metrics.tool_calls)} (${number(metrics.failed_tool_calls)} failed)`,
  Tokens: ({ cost_analysis: { tokens } }) => (tokens ? number(tokens.total) : UNKNOWN),
  Cost: ({ cost_analysis }) => dollars(cost_analysis.total_cost),
  Efficiency: ({ cost_analysis }) => percent(cost_analysis.cost_efficiency),
};

export function SideBySide({ diagnosis, others }: { diagnosis: Diagnosis; others: RunSummary[] }) {
  const readable = others.filter(({ problem }) => !problem);
  const previous = readable.find(({ run_id }) => runNumber(run_id) < runNumber(diagnosis.run_id));
  const otherId = useRoute().compare ?? (previous ?? readable.at(-1))?.run_id;
  const { data: other, error } = useLoaded(
    async () => (otherId ? server.diagnosis(otherId) : null),
    [otherId],
  );
  if (!otherId) return null;
  const titles = new Map(readable.map(({ run_id, title }) => [run_id, printable(title)]));
  const ids = new Set([...titles.keys(), otherId]);
  const picker = (
    <Choice
      name="compare"
      label="Run to compare with"
      value={otherId}
      options={[...ids].map((id) => [id, `${id} ${titles.get(id) ?? ""}`])}
    />
  );
  return (
    <Card title="Side by side" action={picker}>
      {error && <Notice tone="warn" text={error.message} />}
      {other && !error && (
        <table class="side-by-side">
          <thead>
            <tr>
              <td />
              <th scope="col">{diagnosis.run_id} (this run)</th>
              <th scope="col">
                <Link to={{ run_id: other.run_id }}>{other.run_id}</Link>
              </th>
            </tr>
          </thead>
          <tbody>
            {Object.entries(MEASURES).map(([name, read]) => (
              <tr key={name}>
                <th scope="row">{name}</th>
                <td>{read(diagnosis)}</td>
                <td>{read(other)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Card>
  );
}
