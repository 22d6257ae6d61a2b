import { useRef } from "preact/hooks";
import type { ReportedFinding } from "../../api/types";
import { useRoute } from "../../state/route";
import type { Run } from "../../state/useRun";
import { counted } from "../../text/format";
import { workingDetectors } from "../../text/labels";
import { Empty } from "../../ui/Empty";
import { Notice } from "../../ui/Notice";
import { isWaiting } from "../overview/Verdict";
import { FindingCard } from "./FindingCard";

export function Findings({ run }: { run: Run }) {
  const { metrics, outcome, executive_summary } = run.diagnosis;
  const findings = useSteadyOrder(run.diagnosis.findings);
  const { finding: wanted } = useRoute();
  if (isWaiting(run)) {
    return (
      <Empty icon="diagnosis" title="No findings yet" text="They will appear here as the agent works." />
    );
  }
  return (
    <>
      {wanted && !findings.some(({ id }) => id === wanted) && (
        <Notice text="The finding in this link is not in the diagnosis. Later events may have withdrawn it." />
      )}
      {findings.map((finding) => (
        <FindingCard key={finding.id} run={run} finding={finding} selected={finding.id === wanted} />
      ))}
      {!findings.length && (
        <Empty
          icon="check"
          tone={outcome?.state === "verified" ? "good" : "neutral"}
          title="No findings"
          text={`${outcome?.reason ?? ""} ${executive_summary} ${counted(workingDetectors(run.diagnosis), "detector")} checked the run.`}
        />
      )}
      {metrics.omitted_findings > 0 && (
        <Notice
          text={`${counted(metrics.omitted_findings, "more finding")} of the same kinds were left out.`}
        />
      )}
    </>
  );
}

/** Gravest first when the section opens. Later findings go to the end, so that nothing being read moves. */
function useSteadyOrder(findings: ReportedFinding[]): ReportedFinding[] {
  const places = useRef(new Map<string, number>()).current;
  for (const { id } of findings) if (!places.has(id)) places.set(id, places.size);
  return findings.toSorted((a, b) => places.get(a.id)! - places.get(b.id)!);
}
