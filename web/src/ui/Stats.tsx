import { UNKNOWN } from "../text/format";

export interface Stat {
  label: string;
  value: string;
  note?: string | false | null;
}

export function Stats({ stats }: { stats: Stat[] }) {
  return (
    <dl class="stats">
      {stats.map(({ label, value, note }) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd class={value === UNKNOWN ? "value unknown" : "value"}>{value}</dd>
          <dd class="note">{note}</dd>
        </div>
      ))}
    </dl>
  );
}
