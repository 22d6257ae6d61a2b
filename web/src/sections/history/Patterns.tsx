import { server } from "../../api/server";
import { useLoaded } from "../../state/useLoaded";
import { printable } from "../../text/format";
import { Card } from "../../ui/Card";
import { Fix } from "../../ui/Fix";
import { Link } from "../../ui/Link";
import { Prose } from "../../ui/Prose";

const LATEST_RUNS = 6;

/** `version` changes when runs come or end. */
export function Patterns({ version }: { version: string }) {
  const { data } = useLoaded(server.patterns, null, [version]);
  if (!data?.patterns.length) return null;
  return (
    <Card title="Across runs" note="Faults that no single run shows.">
      {data.patterns.map(({ id, agent, summary, fix, runs }) => (
        <div key={id} class="pattern">
          <p>
            {agent && <strong>{printable(agent)}: </strong>}
            <Prose text={summary} />{" "}
            {runs.slice(-LATEST_RUNS).map((run_id) => (
              <Link class="event-link" to={{ run_id }}>
                {run_id}
              </Link>
            ))}
          </p>
          <Fix text={fix} />
        </div>
      ))}
    </Card>
  );
}
