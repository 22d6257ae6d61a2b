import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { source } from "../../api/source";
import type { RowDetail } from "../../api/types";
import { amend, useRoute } from "../../state/route";
import { useLoaded } from "../../state/useLoaded";
import type { Run } from "../../state/useRun";
import { printable } from "../../text/format";
import { Badge } from "../../ui/Badge";
import { Loading } from "../../ui/Empty";
import { Icon } from "../../ui/Icon";
import { Link } from "../../ui/Link";
import { Notice } from "../../ui/Notice";
import { Difference } from "./Difference";
import { RowContent } from "./RowContent";
import { focusRowList } from "./RowList";

function close() {
  focusRowList();
  amend({ view: "evidence", event: undefined, against: undefined });
}

export function DetailPanel({ run, event }: { run: Run; event: string }) {
  const { against } = useRoute();
  const { data: detail, error } = useLoaded(() => source.row(run.id, event), event, [
    run.diagnosis.metrics.events,
  ]);
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const closeOnEscape = ({ key, target }: KeyboardEvent) =>
      key === "Escape" && !(target instanceof HTMLInputElement) && close();
    addEventListener("keydown", closeOnEscape);
    return () => removeEventListener("keydown", closeOnEscape);
  }, []);
  useLayoutEffect(() => {
    panel.current?.scrollTo(0, 0);
    // With one side of a diff chosen, the other is picked in the list.
    if (against === event) focusRowList();
    else if (!(document.activeElement instanceof HTMLInputElement))
      panel.current?.focus({ preventScroll: true });
  }, [event, against]);

  return (
    <section ref={panel} class="card detail" aria-label="Event detail" tabIndex={0}>
      <header>
        {detail && <Icon name={detail.row.kind} />}
        <h2 class="clipped">{printable(detail?.row.label ?? event)}</h2>
        {detail?.row.failed && <Badge tone="bad">Failed</Badge>}
        <button class="button small quiet" aria-label="Close" onClick={close}>
          <Icon name="close" />
        </button>
      </header>
      {!error && !detail && <Loading />}
      {error && !detail && <Notice tone="warn" text={error.message} />}
      {detail && against && <Difference runId={run.id} detail={detail} against={against} />}
      {detail && !against && (
        <RowContent detail={detail} diagnosis={run.diagnosis}>
          <DiffLinks detail={detail} />
        </RowContent>
      )}
    </section>
  );
}

function DiffLinks({ detail: { row, previous_call, next_call } }: { detail: RowDetail }) {
  const route = useRoute();
  return (
    <div class="actions">
      {previous_call && (
        <Link class="button small" to={{ ...route, against: previous_call }}>
          Diff with previous call
        </Link>
      )}
      {next_call && (
        <Link class="button small" to={{ ...route, event: next_call, against: row.id }}>
          Diff with next call
        </Link>
      )}
      <Link class="button small" to={{ ...route, event: row.id, against: row.id }}>
        Diff with another row
      </Link>
    </div>
  );
}
