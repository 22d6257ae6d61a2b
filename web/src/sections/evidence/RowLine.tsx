import type { Row } from "../../api/types";
import type { Route } from "../../state/route";
import { counted, duration, printable } from "../../text/format";
import { Icon } from "../../ui/Icon";
import { Link } from "../../ui/Link";

interface Props {
  row: Row;
  to: Route;
  when: string;
  selected?: boolean;
  tabIndex?: number;
  /** Whose row it is, unless it is the main agent's. */
  agent?: string;
  /** It stands for its whole fold, in a list that cannot open it. */
  folded?: boolean;
}

export function RowLine({ row, to, when, agent, tabIndex, selected = false, folded = false }: Props) {
  const result = row.result ?? (row.kind === "tool" ? "no result" : null);
  return (
    <Link
      class={`line kind-${row.kind}${row.failed ? " failed" : ""}`}
      to={to}
      aria-current={selected}
      tabIndex={tabIndex}
    >
      <span class="when">{when || row.id}</span>
      <Icon name={row.kind} />
      {agent && <span class="agent">{agent}</span>}
      <span class="label clipped">{printable(row.label)}</span>
      <span class="text clipped">{printable(row.text)}</span>
      {row.failed && <span class="unseen">failed</span>}
      {result !== null && <span class="result clipped">→ {printable(result)}</span>}
      {folded && row.fold && <span class="fold">{counted(row.fold.calls, "call")}</span>}
      {row.fold?.id !== row.id && (
        <span class="took">{row.duration_ms !== null && duration(row.duration_ms / 1000)}</span>
      )}
    </Link>
  );
}
