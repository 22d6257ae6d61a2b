import { server } from "../api/server";
import { useAction } from "../state/useAction";
import type { Run } from "../state/useRun";
import { Badge } from "../ui/Badge";
import { Notice } from "../ui/Notice";

export function RunControls({ run }: { run: Run }) {
  const { busy, error, perform } = useAction();
  if (run.record.control === "unavailable") return null;
  const stopped = run.record.control === "stopped";
  const change = stopped ? server.resume : server.stop;
  return (
    <>
      {stopped && <Badge tone="warn">Stopped</Badge>}
      <button
        class={stopped ? "button" : "button danger"}
        title={stopped ? "Let the agent take turns again" : "End the turn in progress, and refuse new ones"}
        onClick={() => busy || perform(() => change(run.id).then(run.reload))}
      >
        {stopped ? "Resume" : "Stop agent"}
      </button>
      {error && (
        <div class="floating">
          <Notice tone="bad" text={error} />
        </div>
      )}
    </>
  );
}
