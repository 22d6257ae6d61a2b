import { amend, type Route, useRoute } from "../state/route";

type Span = Pick<Route, "since" | "until">;

const ALL = "9999w";
const PRESETS: Record<string, Span> = {
  "Last 24 hours": { since: "24h" },
  Today: { since: "today" },
  Yesterday: { since: "yesterday", until: "today" },
  "Last 7 days": { since: "7d" },
  "Last 30 days": { since: "30d" },
  "All time": { since: ALL },
};
const OTHER = "Other dates…";
const WEEK_MS = 7 * 86_400_000;

export const ALL_TIME = PRESETS["All time"]!;
export const LAST_DAY = PRESETS["Last 24 hours"]!;

/** The period in the address, or else `usual`. */
export function usePeriod(usual: Span): Span {
  const { since, until } = useRoute();
  return since || until ? { since: since ?? ALL, until } : usual;
}

export function PeriodChoice({ period: { since, until } }: { period: Span }) {
  const preset = Object.entries(PRESETS).find(
    ([, span]) => span.since === since && span.until === until,
  )?.[0];
  const choose = (span: Span) => amend({ since: undefined, until: undefined, page: undefined, ...span });
  const weekAgo = new Date(Date.now() - WEEK_MS).toISOString().slice(0, 10);
  const date = (name: keyof Span, label: string, value?: string) => (
    <label class="field date">
      {label}
      <input
        type="date"
        value={value}
        onChange={({ currentTarget }) =>
          currentTarget.validity.valid && choose({ since, until, [name]: currentTarget.value })
        }
        min="1971-01-01"
        max="2999-12-31"
      />
    </label>
  );
  return (
    <>
      <select
        aria-label="Period"
        value={preset ?? OTHER}
        onChange={({ currentTarget }) => choose(PRESETS[currentTarget.value] ?? { since: weekAgo })}
      >
        {[...Object.keys(PRESETS), OTHER].map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      {!preset && date("since", "From", since)}
      {!preset && date("until", "Before", until)}
    </>
  );
}
