import { useState } from "preact/hooks";
import { server } from "../../api/server";
import { useLoaded } from "../../state/useLoaded";
import { counted, printable, runNumber } from "../../text/format";
import { Choice } from "../../ui/Filters";

const RUNS_OFFERED = 50;

/** Offers the runs nearest to this one, and finds any other by a search. */
export function RunPicker({ runId, chosen }: { runId: string; chosen: string }) {
  const [q, search] = useState("");
  const before = q ? undefined : runNumber(runId) + RUNS_OFFERED / 2;
  const { data } = useLoaded(() => server.history({ q, before, limit: RUNS_OFFERED }), q);
  const runs = data?.runs.filter(({ run_id, problem }) => run_id !== runId && !problem) ?? [];
  const titles = new Map([[chosen, ""], ...runs.map(({ run_id, title }) => [run_id, title] as const)]);
  return (
    <div class="toolbar picker">
      <Choice
        name="compare"
        label="Run to compare with"
        value={chosen}
        options={[...titles].map(([id, title]) => [id, `${id} ${printable(title)}`])}
      />
      {data && data.total > RUNS_OFFERED / 2 && (
        <>
          <label class="field">
            <input
              type="search"
              aria-label="Find a run"
              placeholder="Find a run by id, task or fault"
              maxLength={500}
              onInput={(event) => search(event.currentTarget.value)}
            />
          </label>
          <span class="note" role="status">
            The list offers {runs.length} of {counted(data.total - 1, "other run")}.
          </span>
        </>
      )}
    </div>
  );
}
