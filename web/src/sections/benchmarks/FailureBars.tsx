import type { FailureDistribution } from "../../api/types";
import { counted, percent, printable, words } from "../../text/format";
import { Bars } from "../../ui/Bars";

export function FailureBars({ distribution }: { distribution: FailureDistribution }) {
  const bars = distribution.failures.map(({ type, runs, share_of_runs }) => ({
    label: words(printable(type)),
    amount: share_of_runs,
    note: counted(runs, "run"),
    value: percent(share_of_runs),
  }));
  return <Bars whole={1} bars={bars} />;
}
