import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Fold } from "../../api/types";
import { amend, useRoute } from "../../state/route";
import type { Run } from "../../state/useRun";
import { clockFor, counted } from "../../text/format";
import { faults, sessionNames, SEVERITY_TONE } from "../../text/labels";
import { Icon } from "../../ui/Icon";
import { Prose } from "../../ui/Prose";
import { RowLine } from "./RowLine";
import { useRows } from "./useRows";

export function RowList({ run, onComplete }: { run: Run; onComplete: (complete: boolean) => void }) {
  const route = useRoute();
  const { metrics, findings } = run.diagnosis;
  const scroller = useRef<HTMLDivElement>(null);
  const { data, error, list, open, filtered } = useRows(run, scroller);
  useEffect(() => data && onComplete(data.complete), [data]);
  const drawn = list.getVirtualItems().flatMap(({ index, start }) => {
    const row = data?.rows[index - data.offset];
    return row ? [{ row, start, selected: row.events.includes(route.event ?? "") }] : [];
  });

  // The list is one stop for the Tab key, and the arrow keys move within it.
  const [focused, setFocused] = useState<string>();
  const stop =
    drawn.find(({ row }) => row.id === focused) ?? drawn.find(({ selected }) => selected) ?? drawn[0];

  const tones = useMemo(() => {
    const gravestLast = faults(findings).toReversed();
    return new Map(
      gravestLast.flatMap(({ evidence, severity }) => evidence.map((id) => [id, SEVERITY_TONE[severity]])),
    );
  }, [findings]);
  const agents = useMemo(() => sessionNames(metrics.sessions), [metrics]);
  const mainSession = metrics.sessions.find(({ id }) => id)?.id;
  const clock = clockFor(metrics);

  function toggle({ id }: Fold) {
    const unfold = open.includes(id) ? open.filter((other) => other !== id) : [...open, id];
    amend({ unfold: unfold.join(",") }, { replace: true });
  }

  return (
    <section class="card row-list" aria-label="Events">
      <div ref={scroller} class="scroller" onKeyDown={moveFocus}>
        <ul class="rows" style={{ height: `${list.getTotalSize()}px` }}>
          {drawn.map(({ row, start, selected }) => {
            const fold = filtered ? null : row.fold;
            const isOpen = fold !== null && open.includes(fold.id);
            const tone = row.events.map((id) => tones.get(id)).find(Boolean);
            const classes = ["row", tone && `cited ${tone}`, isOpen && "unfolded"].filter(Boolean).join(" ");
            const tabIndex = row === stop?.row ? 0 : -1;
            return (
              <li
                key={row.id}
                class={classes}
                style={{ top: `${start}px` }}
                onFocusIn={() => setFocused(row.id)}
              >
                <RowLine
                  row={row}
                  when={clock(row.time)}
                  agent={row.session && row.session !== mainSession ? agents.get(row.session) : undefined}
                  to={{ ...route, view: "evidence", event: row.id }}
                  selected={selected}
                  tabIndex={tabIndex}
                />
                {fold?.id === row.id && (
                  <button
                    class="fold"
                    tabIndex={tabIndex}
                    aria-expanded={isOpen}
                    onClick={() => toggle(fold)}
                  >
                    <Icon name="chevron" />
                    {counted(fold.calls, "call")}
                  </button>
                )}
              </li>
            );
          })}
        </ul>
        {data?.complete && !data.total && <p class="loading">No event matches.</p>}
        {error && !data && (
          <p class="loading">
            <Prose text={error.message} />
          </p>
        )}
      </div>
      <footer class="note">
        <span role="status">
          {data && error ? (
            <Prose text={error.message} />
          ) : data?.complete ? (
            counted(data.total, "row")
          ) : (
            !error && "Reading the evidence…"
          )}
        </span>
        {!filtered && (
          <button
            class="button small quiet"
            aria-pressed={Boolean(route.progress)}
            onClick={() => amend({ progress: route.progress ? undefined : "true" }, { replace: true })}
          >
            Progress events
          </button>
        )}
        {Boolean(data?.total) && (
          <button class="button small quiet" onClick={() => list.scrollToIndex(data!.total - 1)}>
            Jump to the end
          </button>
        )}
      </footer>
    </section>
  );
}

/** Gives the keyboard to the row that is open, or else to the list's own stop. */
export function focusRowList(): void {
  const row = (selector: string) => document.querySelector<HTMLElement>(`.row-list .line${selector}`);
  (row("[aria-current=true]") ?? row("[tabindex='0']"))?.focus({ preventScroll: true });
}

function moveFocus(event: KeyboardEvent) {
  const row = (event.target as HTMLElement).closest("li");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("a")?.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest" });
}
