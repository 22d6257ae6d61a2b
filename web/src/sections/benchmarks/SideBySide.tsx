import { server } from "../../api/server";
import type { Diagnosis } from "../../api/types";
import { useRoute } from "../../state/route";
import { useLoaded } from "../../state/useLoaded";
import { number, percent, runNumber, UNKNOWN, words } from "../../text/format";
import { faults, findingTitle } from "../../text/labels";
import { Card } from "../../ui/Card";
import { Link } from "../../ui/Link";
import { Notice } from "../../ui/Notice";
import { Prose } from "../../ui/Prose";
import { costStat } from "../cost/CostStats";
import { RunPicker } from "./RunPicker";

const MEASURES: Record<string, (run: Diagnosis) => string> = {
  Request: ({ title }) => title || UNKNOWN,
  Outcome: ({ outcome }) => words(outcome?.state ?? UNKNOWN),
  "Trust score": ({ trust_score }) => String(trust_score),
  Readiness: ({ readiness_text }) => words(readiness_text),
  Diagnosis: ({ primary_diagnosis }) => primary_diagnosis ?? "No fault seen.",
  Findings: ({ findings }) => [...new Set(faults(findings).map(findingTitle))].sort().join(", ") || "None",
  Difficulty: ({ benchmark }) => words(benchmark.difficulty_tier),
  "Tool calls": ({ metrics }) =>
    `${number(metrics.tool_calls)} (${number(metrics.failed_tool_calls)} failed)`,
  Tokens: ({ cost_analysis: { tokens } }) => (tokens ? number(tokens.total) : UNKNOWN),
  Cost: ({ cost_analysis }) => costStat(cost_analysis).value,
  Efficiency: ({ cost_analysis }) => percent(cost_analysis.cost_efficiency),
};

export function SideBySide({ diagnosis }: { diagnosis: Diagnosis }) {
  const { data: neighbour } = useLoaded(() => neighbourOf(diagnosis.run_id));
  const otherId = useRoute().compare ?? neighbour;
  const { data: other, error } = useLoaded(async () => (otherId ? server.diagnosis(otherId) : null), otherId);
  if (!otherId) return null;
  return (
    <Card title="Side by side" note="The rows that differ are marked.">
      <RunPicker runId={diagnosis.run_id} chosen={otherId} />
      {error && <Notice tone="warn" text={error.message} />}
      {other && (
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
              <Measure key={name} name={name} values={[read(diagnosis), read(other)]} />
            ))}
          </tbody>
        </table>
      )}
    </Card>
  );
}

function Measure({ name, values }: { name: string; values: string[] }) {
  const differs = values[0] !== values[1];
  return (
    <tr class={differs ? "differs" : undefined}>
      <th scope="row">
        {name}
        {differs && <span class="unseen"> (differs)</span>}
      </th>
      {values.map((value) => (
        <td>
          <Prose text={value} />
        </td>
      ))}
    </tr>
  );
}

/** The run before, or for the first run the next. */
async function neighbourOf(runId: string): Promise<string | undefined> {
  const [earlier, oldest] = await Promise.all([
    server.history({ before: runNumber(runId), limit: 5 }),
    server.history({ order: "asc", limit: 5 }),
  ]);
  return [...earlier.runs, ...oldest.runs].find(({ run_id, problem }) => run_id !== runId && !problem)
    ?.run_id;
}
