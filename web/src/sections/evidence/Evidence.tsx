import { useState } from "preact/hooks";
import { report } from "../../api/source";
import { useRoute } from "../../state/route";
import type { Run } from "../../state/useRun";
import { counted } from "../../text/format";
import { Empty } from "../../ui/Empty";
import { Notice } from "../../ui/Notice";
import { DetailPanel } from "./DetailPanel";
import { EvidenceFilters } from "./EvidenceFilters";
import { Lanes } from "./Lanes";
import { RowList } from "./RowList";

export function Evidence({ run }: { run: Run }) {
  const { event, finding } = useRoute();
  const [complete, setComplete] = useState(false);
  if (!run.diagnosis.metrics.events) {
    const text =
      run.record.status === "live"
        ? "They will appear here as the agent works."
        : "Nothing was recorded in this run.";
    return <Empty icon="evidence" title="No events" text={text} />;
  }
  return (
    <>
      {report && report.omitted_rows > 0 && (
        <Notice
          text={`To keep this file small, ${counted(report.omitted_rows, "row")} that no finding cites were left out.`}
        />
      )}
      <Lanes run={run} complete={complete} />
      <EvidenceFilters diagnosis={run.diagnosis} />
      {finding && (
        <p class="note">
          What the finding cites, and every call of a loop. Of any other long series it cites a sample: the
          first and the last.
        </p>
      )}
      <div class={event ? "evidence with-detail" : "evidence"}>
        <RowList run={run} onComplete={setComplete} />
        {event && <DetailPanel run={run} event={event} />}
      </div>
    </>
  );
}
