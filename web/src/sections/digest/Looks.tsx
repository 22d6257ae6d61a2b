import type { Digest } from "../../api/types";
import type { Route } from "../../state/route";
import { dollars, number, printable } from "../../text/format";
import { OutcomeBadge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Link } from "../../ui/Link";
import { Prose } from "../../ui/Prose";

const MOST_LISTED = 6;

export function Looks({ digest: { looks, need_a_look }, history }: { digest: Digest; history: Route }) {
  const all = <Link to={{ ...history, needs_look: "true" }}>All {number(need_a_look)}</Link>;
  return (
    <Card title="Needs a look" action={need_a_look > MOST_LISTED && all}>
      <ul class="entries looks">
        {looks.slice(0, MOST_LISTED).map(({ run_id, task, agent, project, outcome, why, ...cost }) => (
          <li key={run_id}>
            <Link class="clipped" to={{ run_id }}>
              {printable(task) || run_id}
            </Link>
            <OutcomeBadge state={outcome} troubled />
            <p class="reason">
              <Prose text={why} />
            </p>
            <p class="note clipped">
              {printable(
                [run_id, agent, project, cost.dollars !== null && dollars(cost.dollars, cost.lower_bound)]
                  .filter(Boolean)
                  .join(" · "),
              )}
            </p>
          </li>
        ))}
      </ul>
    </Card>
  );
}
