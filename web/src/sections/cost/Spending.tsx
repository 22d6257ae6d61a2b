import { useState } from "preact/hooks";
import type { CostPoint, Diagnosis } from "../../api/types";
import { compact, dollars, duration, seqOf } from "../../text/format";
import { faults, findingTitle, SEVERITY_TONE } from "../../text/labels";
import { Card } from "../../ui/Card";
import { Chart } from "../../ui/Chart";
import { Link } from "../../ui/Link";

const MOST_MARKS = 8;

const MEASURES = {
  Dollars: { read: (point: CostPoint) => point.dollars, format: dollars, note: "Dollars spent so far." },
  Tokens: { read: (point: CostPoint) => point.tokens, format: compact, note: "Tokens used so far." },
  Context: {
    read: (point: CostPoint) => point.prompt_tokens,
    format: compact,
    note: "Prompt tokens of each model call.",
  },
};
type Measure = keyof typeof MEASURES;

export function Spending({ diagnosis }: { diagnosis: Diagnosis }) {
  const { timeline, known_cost, total_cost } = diagnosis.cost_analysis;
  const offered: Measure[] = known_cost ? ["Dollars", "Tokens", "Context"] : ["Tokens", "Context"];
  const [chosen, choose] = useState<Measure>(offered[0]!);
  const { read, format, note: meaning } = MEASURES[chosen];
  const note =
    chosen === "Dollars" && total_cost === null ? `${meaning} Calls with no price are left out.` : meaning;
  const { xs, formatX } = axis(timeline);
  const marked = faults(diagnosis.findings).slice(0, MOST_MARKS);
  const placeOf = (event = "") =>
    xs[timeline.findLastIndex((point) => seqOf(point.event) <= seqOf(event))] ?? xs[0]!;

  const switcher = (
    <div class="segments" role="group" aria-label="Measure">
      {offered.map((measure) => (
        <button key={measure} aria-pressed={measure === chosen} onClick={() => choose(measure)}>
          {measure}
        </button>
      ))}
    </div>
  );
  return (
    <Card title="Over time" note={note} action={switcher}>
      <Chart
        key={chosen}
        label={note}
        xs={xs}
        ys={timeline.map(read)}
        formatX={formatX}
        formatY={format}
        marks={marked.map(({ causal_chain, severity }) => ({
          x: placeOf(causal_chain[0]?.event),
          tone: SEVERITY_TONE[severity],
        }))}
      />
      {marked.length > 0 && (
        <ol class="marks" aria-label="Where findings begin">
          {marked.map((finding) => (
            <li key={finding.id} class={SEVERITY_TONE[finding.severity]}>
              <Link to={{ view: "diagnosis", finding: finding.id }}>{findingTitle(finding)}</Link>
            </li>
          ))}
        </ol>
      )}
    </Card>
  );
}

/** Time since the first model call, or the order of events if the evidence has no usable times. */
function axis(timeline: CostPoint[]) {
  const start = timeline[0]?.time ?? 0;
  let latest = 0;
  const elapsed = timeline.map(({ time }) => (latest = Math.max(latest, (time ?? NaN) - start)));
  if (latest > 0) return { xs: elapsed, formatX: (x: number) => (x ? duration(x) : "0") };
  return { xs: timeline.map(({ event }) => seqOf(event)), formatX: (x: number) => (x % 1 ? "" : `e${x}`) };
}
