import { server } from "../../api/server";
import { useLoaded } from "../../state/useLoaded";
import { runNumber } from "../../text/format";
import { Card } from "../../ui/Card";
import { Chart } from "../../ui/Chart";

const RUNS_DRAWN = 20;

export function ScoreTrend({ runId }: { runId: string }) {
  const before = runNumber(runId) + 1;
  const { data } = useLoaded(() => server.history({ before, status: "finalized", limit: RUNS_DRAWN }));
  const runs =
    data?.runs.filter(({ readiness }) => readiness && readiness !== "insufficient_evidence").toReversed() ??
    [];
  if (runs.length < 2) return null;
  const note = `The last ${runs.length} judged runs, up to this one.`;
  return (
    <Card title="Trust score by run" note={note}>
      <Chart
        label={note}
        xs={runs.map((_, place) => place)}
        ys={runs.map(({ trust_score }) => trust_score)}
        top={100}
        formatX={(place) => runs[place]?.run_id ?? ""}
        formatY={String}
      />
    </Card>
  );
}
