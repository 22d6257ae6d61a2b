import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { source } from "../../api/source";
import type { Fold } from "../../api/types";
import { useRoute } from "../../state/route";
import { useLoaded } from "../../state/useLoaded";
import type { Run } from "../../state/useRun";
import { counted } from "../../text/format";
import { faults, sessionNames, SEVERITY_TONE } from "../../text/labels";
import { Icon } from "../../ui/Icon";
import { RowLine } from "./RowLine";
import { useVirtualRows } from "./useVirtualRows";

const PAGE = 100;

export function RowList({ run, onComplete }: { run: Run; onComplete: (complete: boolean) => void }) {
  const route = useRoute();
  const { q, kind, session, finding, failed, event } = route;
  const filter = { q, kind, session, finding, failed };
  const filterKey = JSON.stringify(filter);
  const filtered = Boolean(q?.trim() || kind || session || finding || failed);
  const [open, setOpen] = useState<string[]>([]);
  const [progress, setProgress] = useState(false);
  const query = { ...filter, progress, unfold: open.join(",") };

  const scroller = useRef<HTMLDivElement>(null);
  const [offset, setOffset] = useState(0);
  const { data, error, reload } = useLoaded(
    () => source.rows(run.id, { ...query, offset, limit: 3 * PAGE }),
    [filterKey, open, progress, offset, run.diagnosis],
  );
  const list = useVirtualRows(scroller, data?.total ?? 0);
  const items = list.getVirtualItems();
  const wantedOffset = Math.max(0, Math.floor((items[0]?.index ?? 0) / PAGE) - 1) * PAGE;
  useEffect(() => setOffset(wantedOffset), [wantedOffset]);
  useLayoutEffect(() => scroller.current?.scrollTo(0, 0), [filterKey]);
  useEffect(() => {
    if (data) onComplete(data.complete);
    if (data?.complete === false) reload();
  }, [data]);

  // A link to an event opens the fold that holds it, and scrolls to it.
  const [target, setTarget] = useState<number | null>(null);
  useEffect(() => {
    if (!event) return;
    let current = true;
    async function reveal(event: string) {
      const { fold, id, kind } = (await source.row(run.id, event)).row;
      const folds = fold && fold.id !== id && !open.includes(fold.id) ? [...open, fold.id] : open;
      const withProgress = progress || kind === "progress";
      const { located } = await source.rows(run.id, {
        ...filter,
        progress: withProgress,
        unfold: folds.join(","),
        locate: id,
        limit: 0,
      });
      if (!current) return;
      setOpen(folds);
      setProgress(withProgress);
      setTarget(located);
    }
    reveal(event).catch(() => {}); // the detail panel says what is wrong
    return () => void (current = false);
  }, [event]);
  useEffect(() => {
    if (target === null || target >= (data?.total ?? 0)) return;
    const { startIndex = 0, endIndex = 0 } = list.range ?? {};
    if (target < startIndex || target > endIndex) list.scrollToIndex(target, { align: "center" });
    setTarget(null);
  }, [target, data]);

  const tones = useMemo(() => {
    const gravestLast = faults(run.diagnosis.findings).toReversed();
    return new Map(
      gravestLast.flatMap(({ evidence, severity }) => evidence.map((id) => [id, SEVERITY_TONE[severity]])),
    );
  }, [run.diagnosis]);
  const agents = useMemo(() => sessionNames(run.diagnosis.metrics.sessions), [run.diagnosis]);
  const mainSession = run.diagnosis.metrics.sessions.find(({ id }) => id)?.id;
  const toggle = ({ id }: Fold) =>
    setOpen(open.includes(id) ? open.filter((other) => other !== id) : [...open, id]);

  return (
    <section class="card row-list" aria-label="Events">
      <div ref={scroller} class="scroller" onKeyDown={moveFocus}>
        <ul class="rows" style={{ height: `${list.getTotalSize()}px` }}>
          {items.map(({ index, start }) => {
            const row = data?.rows[index - data.offset];
            if (!row) return null;
            const fold = filtered ? null : row.fold;
            const isOpen = fold !== null && open.includes(fold.id);
            const tone = row.events.map((id) => tones.get(id)).find(Boolean);
            const classes = ["row", tone && `cited ${tone}`, isOpen && "unfolded"].filter(Boolean).join(" ");
            return (
              <li key={row.id} class={classes} style={{ top: `${start}px` }}>
                <RowLine
                  row={row}
                  agent={row.session && row.session !== mainSession ? agents.get(row.session) : undefined}
                  to={{ ...route, view: "evidence", event: row.id }}
                  selected={row.events.includes(event ?? "")}
                />
                {fold?.id === row.id && (
                  <button class="fold" aria-expanded={isOpen} onClick={() => toggle(fold)}>
                    <Icon name="chevron" />
                    {counted(fold.calls, "call")}
                  </button>
                )}
              </li>
            );
          })}
        </ul>
        {data?.complete && !data.total && <p class="loading">No event matches.</p>}
      </div>
      <footer class="note">
        <span role="status">
          {error?.message ?? (data?.complete ? counted(data.total, "row") : "Reading the evidence…")}
        </span>
        {!filtered && (
          <button class="button small quiet" aria-pressed={progress} onClick={() => setProgress(!progress)}>
            Progress events
          </button>
        )}
        {Boolean(data?.total) && (
          <button class="button small quiet" onClick={() => setTarget(data!.total - 1)}>
            Jump to the end
          </button>
        )}
      </footer>
    </section>
  );
}

function moveFocus(event: KeyboardEvent) {
  const row = (event.target as HTMLElement).closest("li");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("a")?.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest" });
}
