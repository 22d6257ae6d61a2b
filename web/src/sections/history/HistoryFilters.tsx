import type { HistoryPage } from "../../api/types";
import { amend, type Route, useRoute } from "../../state/route";
import { number, printable, words } from "../../text/format";
import { READINESS, STATUS } from "../../text/labels";
import { Choice, ClearFilters, SearchBox } from "../../ui/Filters";
import { ALL_TIME, PeriodChoice, usePeriod } from "../../ui/Period";

/** The parameters of the address that Run History hands to the server. */
export const HISTORY_PARAMETERS = [
  "q",
  "agent",
  "project",
  "outcome",
  "fault",
  "needs_look",
  "since",
  "until",
  "status",
  "readiness",
  "sort",
  "order",
] satisfies (keyof Route)[];

export function HistoryFilters({ counts }: { counts?: HistoryPage["counts"] }) {
  const { needs_look } = useRoute();
  const facet = (name: "agent" | "project" | "outcome" | "fault", spell = (value: string) => value) => (
    <Choice
      name={name}
      label={words(name)}
      none={`Any ${name}`}
      options={(counts?.[name] ?? []).map(({ name, runs }) => [
        name,
        `${spell(printable(name))} (${number(runs)})`,
      ])}
    />
  );
  return (
    <>
      <div class="toolbar">
        <SearchBox label="Search runs" />
        <PeriodChoice period={usePeriod(ALL_TIME)} />
        <button
          class="button"
          aria-pressed={Boolean(needs_look)}
          onClick={() => amend({ needs_look: needs_look ? undefined : "true", page: undefined })}
        >
          Needs a look
        </button>
        <ClearFilters names={HISTORY_PARAMETERS} />
      </div>
      <div class="toolbar facets">
        {facet("agent")}
        {facet("project")}
        {facet("outcome", words)}
        {facet("fault", words)}
        <Choice
          name="readiness"
          label="Readiness"
          none="Any readiness"
          options={Object.entries(READINESS).map(([value, { label }]) => [value, label])}
        />
        <Choice name="status" label="Status" none="Any status" options={Object.entries(STATUS)} />
      </div>
    </>
  );
}
