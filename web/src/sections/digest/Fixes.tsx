import type { Fix as Remedy } from "../../api/types";
import type { Route } from "../../state/route";
import { counted, dollars, printable, words } from "../../text/format";
import { SeverityBadge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Fix } from "../../ui/Fix";
import { Link } from "../../ui/Link";
import { Prose } from "../../ui/Prose";

/** The filter for the runs that have a fault. One of the digest's faults is an outcome. */
export const withFault = (fault: string): Route => (fault === "unverified" ? { outcome: fault } : { fault });

export function Fixes({ fixes, history }: { fixes: Remedy[]; history: Route }) {
  return (
    <Card title="Fix first">
      <ol class="entries">
        {fixes.map(({ fault, title, severity, advice, paste, into, runs, ...cost }) => (
          <li>
            <strong>{words(printable(fault))}</strong>
            <SeverityBadge severity={severity} />
            <p class="note">
              <Prose text={title} />{" "}
              <Link to={{ ...history, ...withFault(fault) }}>{counted(runs, "run")}</Link>
              {cost.dollars !== null && `, costing ${dollars(cost.dollars, cost.lower_bound)}`}.
            </p>
            {paste ? <Fix text={paste} pasteInto={into.join(" or ")} /> : <Fix text={advice} />}
          </li>
        ))}
      </ol>
    </Card>
  );
}
