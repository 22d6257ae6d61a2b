import { useEffect } from "preact/hooks";
import { server } from "../../api/server";
import { useLoaded } from "../../state/useLoaded";
import type { Run } from "../../state/useRun";
import { clockFor } from "../../text/format";
import { Card } from "../../ui/Card";
import { Link } from "../../ui/Link";
import { RowLine } from "../evidence/RowLine";

export function LatestEvents({ run }: { run: Run }) {
  const { data, reload } = useLoaded(() => server.latestRows(run.id), run.id, [run.diagnosis]);
  useEffect(() => void (data?.complete === false && reload()), [data]);
  const clock = clockFor(run.diagnosis.metrics);
  const rows = data?.rows ?? [];
  return (
    <Card title="Latest events" action={<Link to={{ view: "evidence" }}>All evidence</Link>}>
      <ul class="rows latest">
        {rows.map((row) => (
          <li key={row.id} class="row">
            <RowLine
              row={row}
              when={clock(row.time)}
              to={{ view: "evidence", event: row.id }}
              folded={Boolean(row.fold)}
            />
          </li>
        ))}
        {!rows.length && <li class="note">{data?.complete ? "None yet." : "Reading the evidence…"}</li>}
      </ul>
    </Card>
  );
}
