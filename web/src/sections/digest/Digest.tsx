import { server } from "../../api/server";
import type { Digest as Contents } from "../../api/types";
import type { Route } from "../../state/route";
import { useLoaded, useRepeated } from "../../state/useLoaded";
import { counted, dateAndTime } from "../../text/format";
import { Empty, Loading } from "../../ui/Empty";
import { Link } from "../../ui/Link";
import { Notice } from "../../ui/Notice";
import { ALL_TIME, LAST_DAY, PeriodChoice, usePeriod } from "../../ui/Period";
import { NoRuns } from "../history/NoRuns";
import { Fixes } from "./Fixes";
import { Looks } from "./Looks";
import { Outcomes } from "./Outcomes";
import { Totals } from "./Totals";
import { Trends } from "./Trends";

const REFRESH_SECONDS = 5;

export function Digest() {
  const period = usePeriod(LAST_DAY);
  const { data, error, reload } = useLoaded(() => server.digest(period), period);
  useRepeated(reload, REFRESH_SECONDS);
  return (
    <>
      <header class="page-head">
        <div>
          <h1>Digest</h1>
          <p class="note clipped">
            {data && (data.since ? `${dateAndTime(data.since)} to ` : "Up to ") + dateAndTime(data.until)}
          </p>
        </div>
        <PeriodChoice period={period} />
      </header>
      {error ? <Notice tone="bad" text={error.message} /> : !data && <Loading />}
      {data && <Sections digest={data} history={{ view: "history", ...period }} />}
    </>
  );
}

/** `history` is the address of the period's runs, which each link narrows. */
function Sections({ digest, history }: { digest: Contents; history: Route }) {
  const { stored_runs, runs, latest_activity, fixes, trends, problems } = digest;
  if (!stored_runs) return <NoRuns />;
  if (!runs) {
    const text = `${counted(stored_runs, "run")} in all. The latest work was on ${dateAndTime(latest_activity)}.`;
    return (
      <Empty icon="digest" title="No agent was at work in this period" text={text}>
        <Link class="button" to={{ view: "digest", ...ALL_TIME }}>
          Show all time
        </Link>
      </Empty>
    );
  }
  return (
    <>
      <Totals digest={digest} />
      <Outcomes outcomes={digest.outcomes} history={history} />
      <div class="columns">
        {digest.need_a_look > 0 && <Looks digest={digest} history={history} />}
        {fixes.length > 0 && <Fixes fixes={fixes} history={history} />}
      </div>
      {trends.length > 0 && <Trends trends={trends} />}
      {problems.length > 0 && (
        <Notice
          tone="warn"
          text={`${counted(problems.length, "run")} could not be counted in full. ${problems[0]}`}
        />
      )}
    </>
  );
}
