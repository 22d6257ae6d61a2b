import { useRef } from "preact/hooks";
import { useRoute } from "../../state/route";
import type { Run } from "../../state/useRun";
import { printable } from "../../text/format";
import { findingTitle } from "../../text/labels";
import { SeverityBadge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Chain } from "../../ui/Chain";
import { Empty } from "../../ui/Empty";
import { Choice } from "../../ui/Filters";
import { Fix } from "../../ui/Fix";
import { Graph } from "./Graph";

export function Why({ run: { diagnosis } }: { run: Run }) {
  const { failures, findings, causal_graph, readiness } = diagnosis;
  // In a live run, a graver incident must not take the place of the one being read.
  const first = useRef<string | undefined>(undefined);
  first.current ??= failures[0]?.id;
  const wanted = useRoute().finding ?? first.current ?? "";
  const incident = failures.find((candidate) => candidate.findings.includes(wanted)) ?? failures[0];
  if (!incident) {
    return readiness === "insufficient_evidence" ? (
      <Empty
        icon="why"
        title="Nothing to trace"
        text="There is too little evidence to say what caused what."
      />
    ) : (
      <Empty
        icon="why"
        title="No finding to explain"
        text="When a fault is found, its causes are drawn here."
      />
    );
  }
  const leads = findings.filter(({ id, incident }) => id === incident);
  return (
    <>
      {failures.length > 1 && (
        <div class="toolbar">
          <Choice
            name="finding"
            label="Incident"
            value={incident.id}
            options={leads.map((lead, place) => [
              lead.id,
              `Incident ${place + 1} of ${leads.length}: ${findingTitle(lead)}${lead.tool ? ` (${printable(lead.tool)})` : ""}`,
            ])}
          />
        </div>
      )}
      <div class="why">
        <Card title="Causal graph" note="Causes stand above their effects. Click a box for its evidence.">
          <Graph graph={causal_graph} incident={incident.id} findings={findings} />
        </Card>
        <Card title="In plain words" action={<SeverityBadge severity={incident.severity} />}>
          <Chain links={incident.causal_chain} />
          <Fix text={incident.fix} />
        </Card>
      </div>
    </>
  );
}
