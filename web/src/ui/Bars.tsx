import type { ComponentChildren } from "preact";

export interface Bar {
  label: ComponentChildren;
  amount: number;
  value: string;
  note?: string | false;
}

/** `whole` is the amount that fills a bar; by default, all of them together. */
export function Bars({ bars, whole }: { bars: Bar[]; whole?: number }) {
  const full = whole ?? bars.reduce((sum, bar) => sum + bar.amount, 0);
  return (
    <ul class="bars">
      {bars.map(({ label, amount, value, note }) => (
        <li>
          <span class="clipped">{label}</span>
          <span class="note">{note}</span>
          <span class="figure">{value}</span>
          <span class="track">
            <span style={{ width: `${full && (100 * amount) / full}%` }} />
          </span>
        </li>
      ))}
    </ul>
  );
}
