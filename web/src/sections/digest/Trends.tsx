import { useState } from "preact/hooks";
import type { Rate, Trend } from "../../api/types";
import { counted, day, month, weekdayAndHour, number, percent, printable, words } from "../../text/format";
import { Card } from "../../ui/Card";
import { Chart } from "../../ui/Chart";
import { Link } from "../../ui/Link";
import { withFault } from "./Fixes";

const SHOWN_AT_FIRST = 6;
const HOUR = 3600;

const share = ({ with_fault, runs }: Rate) => `${number(with_fault)} of ${counted(runs, "run")}`;

export function Trends({ trends }: { trends: Trend[] }) {
  const [all, setAll] = useState(false);
  const more = trends.length > SHOWN_AT_FIRST && (
    <button class="button small quiet" onClick={() => setAll(!all)}>
      {all ? "Show fewer" : `Show all ${trends.length}`}
    </button>
  );
  return (
    <Card
      title="Recurring faults"
      note="The share of runs with each fault, among the agents that have had it. A fix that works brings it down."
      action={more}
    >
      <ul class="trends">
        {trends.slice(0, all ? undefined : SHOWN_AT_FIRST).map((trend) => (
          <TrendPlot key={trend.fault} trend={trend} />
        ))}
      </ul>
    </Card>
  );
}

function TrendPlot({ trend: { fault, title, rates } }: { trend: Trend }) {
  const hours = (rates[1]!.start - rates[0]!.start) / HOUR;
  const when = hours < 23 ? weekdayAndHour : hours < 24 * 31 ? day : month;
  const withRuns = rates.filter(({ runs }) => runs);
  const [latest, earlier] = withRuns.toReversed();
  return (
    <li>
      <Link to={{ view: "history", ...withFault(fault) }} title={printable(title)}>
        {words(printable(fault))}
      </Link>
      <p class="note">
        {latest && `Latest: ${share(latest)}`}
        {earlier && `; before: ${share(earlier)}`}
      </p>
      <Chart
        label={withRuns.map((rate) => `From ${when(rate.start)}: ${share(rate)}`).join(". ")}
        small
        xs={rates.map((_, place) => place)}
        ys={rates.map(({ with_fault, runs }) => (runs ? with_fault / runs : null))}
        formatX={(place) => when(rates[place]?.start ?? null)}
        formatY={percent}
      />
    </li>
  );
}
