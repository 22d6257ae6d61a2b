import type { CostAnalysis } from "../../api/types";
import { compact, dollars, number, percent, UNKNOWN } from "../../text/format";
import { type Stat, Stats } from "../../ui/Stats";

export function costStat({
  tokens,
  total_cost,
  known_cost,
  extra_cost,
  extra_cost_is_lower_bound,
}: CostAnalysis): Stat {
  if (known_cost === null) {
    return { label: "Cost", value: UNKNOWN, note: tokens ? "the model has no price" : "no token counts" };
  }
  const notes = [
    extra_cost && `${dollars(extra_cost, extra_cost_is_lower_bound)} wasted`,
    total_cost === null && "some calls have no price",
  ];
  return {
    label: "Cost",
    value: dollars(known_cost, total_cost === null),
    note: notes.filter(Boolean).join("; "),
  };
}

export function CostStats({ cost }: { cost: CostAnalysis }) {
  const { tokens } = cost;
  return (
    <Stats
      stats={[
        costStat(cost),
        {
          label: "Tokens",
          value: tokens ? compact(tokens.total) : UNKNOWN,
          note: tokens && `${compact(tokens.output)} of them output`,
        },
        {
          label: "Efficiency",
          value: percent(cost.cost_efficiency),
          note: tokens && `${compact(cost.wasted_tokens)} tokens wasted`,
        },
        {
          label: "Cache hit rate",
          value: percent(cost.cache_hit_rate),
          note: tokens?.cache_read == null ? "not reported" : `${compact(tokens.cache_read)} tokens read`,
        },
        {
          label: "Duplicate calls",
          value: number(cost.duplicate_calls),
          note: `${percent(cost.redundancy_score)} redundancy`,
        },
      ]}
    />
  );
}
