import { server } from "../../api/server";
import { report } from "../../api/source";
import { useLoaded } from "../../state/useLoaded";
import type { Run } from "../../state/useRun";
import { runNumber, UNKNOWN, words } from "../../text/format";
import { Notice } from "../../ui/Notice";
import { Stats } from "../../ui/Stats";
import { IndexStanding } from "./IndexStanding";
import { ScoreTrend } from "./ScoreTrend";
import { SideBySide } from "./SideBySide";

/** Those nearest to this one, earlier and later. */
const RUNS_OFFERED = 100;

export function Benchmarks({ run }: { run: Run }) {
  const { score, difficulty_tier, percentile, trend, population } = run.diagnosis.benchmark;
  const unfinished = run.diagnosis.final ? "" : " That is done when the run is finalized.";
  return (
    <>
      <Stats
        stats={[
          { label: "Score", value: String(score), note: "of 100" },
          { label: "Difficulty", value: words(difficulty_tier), note: "by the work done" },
          {
            label: "Percentile",
            value: percentile === null ? UNKNOWN : String(percentile),
            note: percentile !== null && "among your earlier runs",
          },
          { label: "Trend", value: trend ? words(trend) : UNKNOWN, note: trend && "over your latest runs" },
        ]}
      />
      <Notice text={percentile === null ? population + unfinished : `Compared with ${population}`} />
      {!report && <OtherRuns run={run} />}
      {!report && <IndexStanding />}
    </>
  );
}

function OtherRuns({ run }: { run: Run }) {
  const before = runNumber(run.id) + RUNS_OFFERED / 2;
  const { data } = useLoaded(() => server.history({ before, limit: RUNS_OFFERED }), []);
  return (
    <>
      {run.diagnosis.benchmark.trend && <ScoreTrend runId={run.id} />}
      {data && data.total > 1 && (
        <SideBySide diagnosis={run.diagnosis} others={data.runs.filter(({ run_id }) => run_id !== run.id)} />
      )}
    </>
  );
}
