import type { Digest, Spent } from "../../api/types";
import { compact, counted, dollars, number } from "../../text/format";
import { type Stat, Stats } from "../../ui/Stats";

const GUARD_COUNTS: Record<string, string> = {
  sent_back: "sent back",
  put_right: "put right",
  refused: "refused",
  asked: "put to you",
  stopped: "stopped",
  noted: "objected to",
  dry_run: "in dry runs",
};

const price = ({ calls, dollars: amount, unpriced_calls }: Spent) =>
  dollars(calls ? amount : null, unpriced_calls > 0);

export function Totals({
  digest: { runs, live, need_a_look, spend, spend_before, guard },
}: {
  digest: Digest;
}) {
  const before =
    spend_before.dollars === null || !spend_before.calls
      ? ""
      : `; ${price(spend_before)} in the period before`;
  return (
    <Stats
      stats={[
        { label: "Runs", value: number(runs), note: live > 0 && `${number(live)} live` },
        { label: "Need a look", value: number(need_a_look), note: `of ${counted(runs, "run")}` },
        {
          label: "Spend",
          value: price(spend),
          note: spend.calls ? `${compact(spend.tokens)} tokens${before}` : `no token counts${before}`,
        },
        guardStat(guard),
      ]}
    />
  );
}

function guardStat(guard: Digest["guard"]): Stat {
  const { put_right: _, dry_run: __, ...acts } = guard;
  const parts = Object.entries(GUARD_COUNTS).flatMap(([name, text]) =>
    guard[name] ? `${number(guard[name])} ${text}` : [],
  );
  return {
    label: "Guard stepped in",
    value: number(Object.values(acts).reduce((sum, count) => sum + count, 0)),
    note: parts.join(", "),
  };
}
