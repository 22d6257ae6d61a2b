import type { Diagnosis } from "../../api/types";
import { compact, counted, duration, number, UNKNOWN } from "../../text/format";
import { Stats } from "../../ui/Stats";
import { costStat } from "../cost/CostStats";

export function Meters({ diagnosis: { metrics, cost_analysis: cost } }: { diagnosis: Diagnosis }) {
  const { started_at, ended_at, failed_tool_calls } = metrics;
  return (
    <Stats
      stats={[
        costStat(cost),
        {
          label: "Tokens",
          value: cost.tokens ? compact(cost.tokens.total) : UNKNOWN,
          note: cost.tokens && `in ${counted(metrics.model_calls, "model call")}`,
        },
        {
          label: "Tool calls",
          value: number(metrics.tool_calls),
          note: metrics.tool_calls > 0 && `${failed_tool_calls ? number(failed_tool_calls) : "none"} failed`,
        },
        {
          label: "Duration",
          value: started_at === null || ended_at === null ? UNKNOWN : duration(ended_at - started_at),
          note: counted(metrics.events, "event"),
        },
      ]}
    />
  );
}
