import { report } from "../../api/source";
import type { Run } from "../../state/useRun";
import { Card } from "../../ui/Card";
import { Chain } from "../../ui/Chain";
import { Link } from "../../ui/Link";
import { Notice } from "../../ui/Notice";
import { CleanModes } from "./CleanModes";
import { Evaluations } from "./Evaluations";
import { GuardActs } from "./GuardActs";
import { LatestEvents } from "./LatestEvents";
import { LeftOut } from "./LeftOut";
import { LostPoints } from "./LostPoints";
import { Meters } from "./Meters";
import { Receipt } from "./Receipt";
import { isWaiting, Verdict } from "./Verdict";

const MOST_LINKS = 6;

export function Overview({ run }: { run: Run }) {
  const { diagnosis, record } = run;
  const chain = diagnosis.failures[0]?.causal_chain ?? [];
  // A single link only repeats the verdict, and a report without content has no words for any.
  const chainTellsMore = chain.length > 1 && report?.content !== false;
  return (
    <>
      <Verdict run={run} />
      {diagnosis.guard.length > 0 && <GuardActs acts={diagnosis.guard} />}
      {diagnosis.outcome && <Receipt receipt={diagnosis.outcome.receipt} />}
      <LeftOut run={run} />
      <Meters diagnosis={diagnosis} />
      {diagnosis.trust_score < 100 && !isWaiting(run) && (
        <div class="columns">
          <LostPoints diagnosis={diagnosis} />
          {chainTellsMore && (
            <Card title="How it came about" action={<Link to={{ view: "why" }}>Causal graph</Link>}>
              <Chain links={chain.slice(0, MOST_LINKS)} />
            </Card>
          )}
        </div>
      )}
      {record.status === "live" && <LatestEvents run={run} />}
      {!diagnosis.findings.length && <CleanModes diagnosis={diagnosis} />}
      {record.evaluations.length > 0 && <Evaluations record={record} />}
      {record.status === "open" && !report && (
        <Notice
          text={`Nothing is recording this run. \`critiqor finalize ${run.id}\` seals it and runs the last checks.`}
        />
      )}
    </>
  );
}
