import { report } from "../../api/source";
import type { Run } from "../../state/useRun";
import { UNKNOWN, words } from "../../text/format";
import { Notice } from "../../ui/Notice";
import { Stats } from "../../ui/Stats";
import { IndexStanding } from "./IndexStanding";
import { ScoreTrend } from "./ScoreTrend";
import { SideBySide } from "./SideBySide";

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
      {!report && trend && <ScoreTrend runId={run.id} />}
      {!report && <SideBySide diagnosis={run.diagnosis} />}
      {!report && <IndexStanding />}
    </>
  );
}
