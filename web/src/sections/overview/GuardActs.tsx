import type { GuardAct } from "../../api/types";
import { counted } from "../../text/format";
import { GUARD_ACTS } from "../../text/labels";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { EventLink, Link } from "../../ui/Link";
import { Prose } from "../../ui/Prose";

const MOST_LISTED = 4;

export function GuardActs({ acts }: { acts: GuardAct[] }) {
  const all = acts.length > MOST_LISTED && (
    <Link to={{ view: "evidence", kind: "guard" }}>{counted(acts.length - MOST_LISTED, "earlier act")}</Link>
  );
  return (
    <Card title="What the guard did" action={all}>
      <ul class="entries">
        {acts.slice(-MOST_LISTED).map(({ act, event, said, dry_run, put_right }) => (
          <li key={event}>
            <strong>
              It {dry_run && "would have "}
              {GUARD_ACTS[act]}
            </strong>
            {dry_run && <Badge>Dry run</Badge>}
            {put_right === true && <Badge tone="good">The agent put it right</Badge>}
            {put_right === false && <Badge tone="bad">Not put right</Badge>}
            <p class="note">
              <Prose text={said} /> <EventLink event={event} />
            </p>
          </li>
        ))}
      </ul>
    </Card>
  );
}
