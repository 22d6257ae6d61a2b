import type { Diagnosis } from "../../api/types";
import { amend, useRoute } from "../../state/route";
import { findingTitle, KINDS, sessionNames } from "../../text/labels";
import { Choice, ClearFilters, SearchBox } from "../../ui/Filters";

export function EvidenceFilters({ diagnosis }: { diagnosis: Diagnosis }) {
  const { failed } = useRoute();
  const sessions = [...sessionNames(diagnosis.metrics.sessions)].filter(([id]) => id);
  const findings = diagnosis.findings.filter(({ evidence }) => evidence.length);
  return (
    <div class="toolbar">
      <SearchBox label="Search the evidence" />
      <Choice name="kind" label="Kind of event" none="All kinds" options={Object.entries(KINDS)} />
      {sessions.length > 1 && <Choice name="session" label="Agent" none="All agents" options={sessions} />}
      {findings.length > 0 && (
        <Choice
          name="finding"
          label="Cited by"
          none="Filter by finding"
          options={findings.map((finding) => [
            finding.id,
            `${findingTitle(finding)}, from ${finding.evidence[0]}`,
          ])}
        />
      )}
      <button
        class="button"
        aria-pressed={Boolean(failed)}
        onClick={() => amend({ failed: failed ? undefined : "true" })}
      >
        Failed only
      </button>
      <ClearFilters names={["q", "kind", "session", "finding", "failed"]} />
    </div>
  );
}
