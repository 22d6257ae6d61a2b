import { useState } from "preact/hooks";
import type { Share } from "../../api/types";
import { compact, dollars, printable } from "../../text/format";
import { Bars } from "../../ui/Bars";
import { Card } from "../../ui/Card";

const SHOWN_AT_FIRST = 6;

export function Split({ title, note, shares }: { title: string; note?: string; shares: Share[] }) {
  const [all, setAll] = useState(false);
  const whole = shares.reduce((sum, { tokens }) => sum + tokens, 0);
  if (!whole) return null;
  const more = shares.length > SHOWN_AT_FIRST && (
    <button class="button small quiet" onClick={() => setAll(!all)}>
      {all ? "Show fewer" : `Show all ${shares.length}`}
    </button>
  );
  return (
    <Card title={title} note={note} action={more}>
      <Bars
        whole={whole}
        bars={shares.slice(0, all ? undefined : SHOWN_AT_FIRST).map((share) => ({
          label: printable(share.name),
          amount: share.tokens,
          note: share.dollars !== null && dollars(share.dollars, share.lower_bound),
          value: `${compact(share.tokens)} tokens`,
        }))}
      />
    </Card>
  );
}
